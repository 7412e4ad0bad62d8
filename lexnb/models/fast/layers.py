"""The two parts of a layer that the fast path writes for itself: dropout and attention.

Attention stays within each sequence of a packed batch, and has two forms. `GroupedAttention` runs
anywhere. `FlashAttention` has fixed shapes, as a CUDA graph needs.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers.models.bert.modeling_bert import BertSelfAttention

from lexnb.models.batching import Tokens, pieces

DROPOUT_LEVELS = 2**16
CPU_SLACK = 0.4  # sequences attend in groups that are padded by at most this share
CPU_SCORING_GROUP = 512  # tokens, so that a group's attention scores stay in the processor's cache
MANY_HEADS = 8


def dropout(x: Tensor, module: nn.Dropout) -> Tensor:
    """What `module(x)` does, from 16 random bits a value.

    On a CPU, torch spends longer drawing a mask than a small model spends on its matrix products.
    """
    if x.device.type != "cpu" or not module.training or not 0 < module.p < 1:
        return module(x)
    seed = int(torch.randint(2**62, ()))  # so that torch's state is all that a checkpoint needs
    words = np.random.SFC64(seed).random_raw(math.ceil(x.numel() / 4))  # 64 bits make four draws
    draws = words.view(np.uint16)[: x.numel()]
    dropped = round(module.p * DROPOUT_LEVELS)
    scale = np.float32(DROPOUT_LEVELS / (DROPOUT_LEVELS - dropped))
    return x * torch.from_numpy((draws >= dropped) * scale).view(x.shape)


def _padding_mask(is_token: np.ndarray, device: torch.device) -> Tensor | None:
    """What is added to attention's scores: 0 for a token, and minus infinity for padding."""
    if is_token.all():
        return None
    return torch.as_tensor(is_token[:, None, None], device=device).float().log()


class GroupedAttention:
    """Pads the sequences, which come longest first, into a few groups of similar length.

    A slot is a place in those padded groups, laid end to end. `filler` counts the tokens that were
    added after the last sequence, to round the batch's size.
    """

    def __init__(self, tokens: Tokens, filler: int, device: torch.device) -> None:
        on_cpu = device.type == "cpu"
        slack = CPU_SLACK if on_cpu else 1  # a GPU pays for launches, not padding
        is_scoring = not torch.is_grad_enabled()
        largest = CPU_SCORING_GROUP if on_cpu and is_scoring else len(tokens.ids)
        self.shapes: list[tuple[int, int]] = []  # each group's rows, and its longest
        self.masks: list[Tensor | None] = []
        slots_by_group = []
        for rows in pieces(np.arange(len(tokens)), tokens.lengths, largest, slack):
            longest = int(tokens.lengths[rows[0]])
            is_token = np.arange(longest) < tokens.lengths[rows, None]  # and not padding
            self.shapes.append((len(rows), longest))
            self.masks.append(_padding_mask(is_token, device))
            slots_by_group.append(is_token.ravel())
        holds_a_token = np.concatenate(slots_by_group)

        token_of_slot = holds_a_token.cumsum() - 1  # padding repeats the token before it
        slot_of_token = np.pad(np.flatnonzero(holds_a_token), (0, filler))  # filler reads slot 0
        self.token_of_slot = torch.as_tensor(token_of_slot, device=device)
        self.slot_of_token = torch.as_tensor(slot_of_token, device=device)

    def __call__(self, module: BertSelfAttention, x: Tensor) -> Tensor:
        """Attention for every token."""
        x = _cast_once(x)
        queries, keys, values = _project(module, x, x)
        mixed = self._attend(module, self._pad(queries), keys, values)
        return mixed.index_select(0, self.slot_of_token)

    def for_one_token(self, module: BertSelfAttention, x: Tensor, asking: Tensor) -> Tensor:
        """Attention for one token of each sequence, whose states are `asking`."""
        queries, keys, values = _project(module, asking, _cast_once(x))
        groups = queries[:, None].split([rows for rows, _ in self.shapes])
        return self._attend(module, list(groups), keys, values)

    def _pad(self, x: Tensor) -> list[Tensor]:
        """From [tokens, width] to each group's [rows, longest, width]."""
        slots = x.index_select(0, self.token_of_slot)
        groups = slots.split([rows * longest for rows, longest in self.shapes])
        return [group.unflatten(0, shape) for group, shape in zip(groups, self.shapes, strict=True)]

    def _attend(
        self, module: BertSelfAttention, queries: list[Tensor], keys: Tensor, values: Tensor
    ) -> Tensor:
        mixed = []
        groups = zip(queries, self._pad(keys), self._pad(values), self.masks, strict=True)
        for q, k, v, mask in groups:
            q, k, v = (_split_heads(module, part) for part in (q, k, v))
            if _trains_on_cpu(module, q):
                out = _attend_with_dropout(module, q, k, v, mask)
            elif q.device.type == "cpu" and q.dtype == torch.bfloat16:
                out = attend_plainly(q * q.shape[-1] ** -0.5, k, v, mask)
            else:
                out = F.scaled_dot_product_attention(q, k, v, mask, _dropout_rate(module))
            mixed.append(out.transpose(1, 2).flatten(2).flatten(0, 1))  # back to [slots, width]
        return torch.cat(mixed)


def _split_heads(module: BertSelfAttention, x: Tensor) -> Tensor:
    """From [rows, longest, width] to [rows, heads, longest, a head's width]."""
    return x.unflatten(2, (module.num_attention_heads, -1)).transpose(1, 2)


def _trains_on_cpu(module: BertSelfAttention, x: Tensor) -> bool:
    return module.training and x.device.type == "cpu"


def _dropout_rate(module: BertSelfAttention) -> float:
    return module.dropout.p if module.training else 0.0


def _cast_once(x: Tensor) -> Tensor:
    """Autocast would cast it again for each of the three products."""
    if torch.is_autocast_enabled(x.device.type):
        return x.to(torch.get_autocast_dtype(x.device.type))
    return x


def _project(module: BertSelfAttention, asking: Tensor, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Queries from the states of the tokens that are `asking`, and keys and values from `x`."""
    dtype = x.dtype
    if _trains_on_cpu(module, x) and module.num_attention_heads < MANY_HEADS:
        dtype = torch.float32  # a bfloat16 kernel for each group's shape would not repay itself
    return module.query(asking).to(dtype), module.key(x).to(dtype), module.value(x).to(dtype)


def attend_plainly(scaled_q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Tensor:
    """On a CPU in bfloat16, two plain products take half the time of torch's fused attention."""
    scores = scaled_q @ k.mT
    if mask is not None:
        scores += mask.to(scores.dtype)
    return scores.softmax(-1) @ v


def _attend_with_dropout(
    module: BertSelfAttention, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None
) -> Tensor:
    """Scaled dot-product attention, written out so that it can use our dropout."""
    if mask is None:
        mask = torch.zeros(1)
    with torch.autocast("cpu", enabled=False):
        scores = torch.add(mask, q @ k.mT, alpha=q.shape[-1] ** -0.5)
        return dropout(scores.softmax(-1), module.dropout).to(v.dtype) @ v


def project_together(module: BertSelfAttention, x: Tensor) -> Tensor:
    """Queries, keys and values side by side, from one product."""
    x = _cast_once(x)
    parts = (module.query, module.key, module.value)
    weight = torch.cat([part.weight.to(x.dtype) for part in parts])
    return F.linear(x, weight, torch.cat([part.bias for part in parts]))


@dataclass
class FlashAttention:
    """Reads where the sequences begin from a tensor, so that one graph serves many batches."""

    bounds: Tensor  # int32: where each sequence starts, and where the last one ends
    longest: int  # no sequence is longer
    project: Callable[[BertSelfAttention, Tensor], Tensor] = project_together

    def __call__(self, module: BertSelfAttention, x: Tensor) -> Tensor:
        q, k, v = self.project(module, x).view(len(x), 3, module.num_attention_heads, -1).unbind(1)
        rate = _dropout_rate(module)
        if x.is_cuda:  # a private operator, because the public varlen_attn has no dropout
            mixed, *_ = torch.ops.aten._flash_attention_forward(
                q, k, v, self.bounds, self.bounds, self.longest, self.longest, rate, False, False
            )
            return mixed.flatten(1)
        # The same sums in one masked product, so that a CPU can test all the rest.
        sequence = torch.bucketize(torch.arange(len(x)), self.bounds, right=True)
        q, k, v = (part.transpose(0, 1) for part in (q, k, v))
        mixed = F.scaled_dot_product_attention(q, k, v, sequence[:, None] == sequence, rate)
        return mixed.transpose(0, 1).flatten(1)
