"""The state in which a model is scored, and what makes any stock model faster in it.

For a while, some modules are given a cheaper way to the same result. Afterwards the model is as it
was.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
from transformers.activations import GELUActivation
from transformers.masking_utils import eager_mask

from lexnb.models.devices import autocast
from lexnb.models.fast.deberta import RelativeAttention
from lexnb.models.fast.layers import attend_plainly
from lexnb.models.pretrained import evaluating, is_stock

# The classes that are a linear module, `dense`, then `intermediate_act_fn`, and nothing else.
WIDENING = {
    "BertIntermediate",
    "RobertaIntermediate",
    "ElectraIntermediate",
    "DebertaV2Intermediate",
    "MPNetIntermediate",
}
# The classifiers that read only the first token, and whose layers are built as BERT's are.
READ_FIRST_TOKEN = {
    f"{name}ForSequenceClassification"
    for name in ("Bert", "Roberta", "XLMRoberta", "Electra", "DebertaV2")
}


@contextmanager
def scoring(model: PreTrainedModel, precision: str) -> Iterator[None]:
    """No dropout and no gradients. The weights must not change meanwhile."""
    with (
        evaluating(model),
        torch.no_grad(),
        autocast(model.device, precision),
        ExitStack() as undo,
    ):
        if is_stock(model):
            on_cpu = model.device.type == "cpu"
            if on_cpu and model.dtype == torch.float32 and onednn_works():
                _use_onednn(model, undo)
            if _reads_first_token(model):
                _finish_first_token_only(model, undo)
            if model.config.model_type == "deberta-v2":
                _use_relative_attention(model, undo)
            if model.config.model_type == "modernbert" and on_cpu and precision == "bfloat16":
                _use_plain_attention(model, undo)
        yield


# oneDNN's matrix products, for a CPU with AVX-512. They are what torch.compile would call: each
# weight is laid out once, and GELU is part of the product. torch keeps the operators private, so a
# model's own products stay where they do not work.


class Product:
    """Stands in for a linear module, and for the GELU after it, while its weights stay fixed."""

    def __init__(self, linear: nn.Linear, gelu: bool = False) -> None:
        self.linear = linear
        self.activation = "gelu" if gelu else "none"
        self.laid_out: tuple[Tensor, Tensor | None] | None = None

    def __call__(self, x: Tensor) -> Tensor:
        weight: Tensor = self.linear.weight
        bias: Tensor | None = self.linear.bias
        if torch.is_autocast_enabled("cpu"):
            x = x.bfloat16()
            weight, bias = self._in_bfloat16(rows=x.numel() // x.shape[-1])
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, self.activation, [], "none")

    def _in_bfloat16(self, rows: int) -> tuple[Tensor, Tensor | None]:
        if self.laid_out is None:
            weight = torch.ops.mkldnn._reorder_linear_weight(self.linear.weight.bfloat16(), rows)
            bias = self.linear.bias
            self.laid_out = weight, None if bias is None else bias.bfloat16()
        return self.laid_out


def onednn_works() -> bool:
    """Whether this processor and this torch get a small product right, in the current precision."""
    if torch.backends.cpu.get_cpu_capability() != "AVX512":
        return False
    linear = nn.Linear(4, 4, device="meta")  # which draws no random numbers
    linear.weight = nn.Parameter(torch.arange(16.0).view(4, 4))
    linear.bias = nn.Parameter(torch.ones(4))
    x = torch.eye(4)
    try:
        return torch.equal(Product(linear)(x), linear(x))
    except (AttributeError, RuntimeError, TypeError):
        return False


def _replace_forward(module: nn.Module, forward: Callable, undo: ExitStack) -> None:
    undo.callback(vars(module).pop, "forward", None)
    module.forward = forward


def _use_onednn(model: PreTrainedModel, undo: ExitStack) -> None:
    for module in model.modules():
        if type(module) is nn.Linear:
            _replace_forward(module, Product(module), undo)
        elif _is_linear_then_gelu(module):
            _replace_forward(module, Product(module.dense, gelu=True), undo)


def _is_linear_then_gelu(module: nn.Module) -> bool:
    is_widening = type(module).__name__ in WIDENING
    return is_widening and isinstance(module.intermediate_act_fn, GELUActivation)


# For models that do not go through the fast path. Each is changed until `undo` is closed.


def _reads_first_token(model: PreTrainedModel) -> bool:
    """Whether no other token is read after the last attention."""
    if type(model).__name__ not in READ_FIRST_TOKEN:
        return False
    return model.config.num_hidden_layers > 1  # DeBERTa's first layer may feed a convolution


def _finish_first_token_only(model: PreTrainedModel, undo: ExitStack) -> None:
    def first_token(_module: nn.Module, states: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        is_padded = states[0].ndim == 3  # the fast path's states are packed, and cut already
        return tuple(state[:, :1] for state in states) if is_padded else states

    last = model.base_model.encoder.layer[-1]
    undo.enter_context(last.attention.output.register_forward_pre_hook(first_token))


def _use_relative_attention(model: PreTrainedModel, undo: ExitStack) -> None:
    layers = model.base_model.encoder.layer
    for layer in layers:
        attention = layer.attention.self
        if attention.relative_attention and set(attention.pos_att_type) == {"c2p", "p2c"}:
            for_first_token = layer is layers[-1] and _reads_first_token(model)
            _replace_forward(attention, RelativeAttention(attention, for_first_token), undo)


def _use_plain_attention(model: PreTrainedModel, undo: ExitStack) -> None:
    def attend(
        _module: nn.Module,
        q: Tensor,
        k: Tensor,
        v: Tensor,
        mask: Tensor | None,
        scaling: float,
        **_others: object,
    ) -> tuple[Tensor, None]:
        return attend_plainly(q * scaling, k, v, mask).transpose(1, 2), None

    AttentionInterface.register("lexnb", attend)
    AttentionMaskInterface.register("lexnb", eager_mask)
    undo.callback(setattr, model.config, "_attn_implementation", model.config._attn_implementation)
    model.config._attn_implementation = "lexnb"
