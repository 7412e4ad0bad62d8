"""One step of training, in two ways, and the trial that tells whether a run may take the faster.

The plain step works out gradients in pieces, clips them at 1, and gives them to AdamW.

The graphed step does the same as one CUDA graph, for BERT, RoBERTa and ELECTRA. At a batch of 32,
a GPU waits for Python. A graph replays the whole step in one launch, but only at fixed shapes. So
a packed batch is rounded up with a filler sequence that no loss reads, and each rounded size gets
a graph of its own.
"""

import copy
import math
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lexnb.models.batching import is_out_of_memory
from lexnb.models.classifiers import Chooser, label_losses
from lexnb.models.devices import autocast
from lexnb.models.fast import encoder as fast
from lexnb.models.fast.layers import FlashAttention, project_together
from lexnb.models.heads import Encoded, Head
from lexnb.models.pretrained import first_line
from lexnb.models.spans import SpanReader, span_losses

MAX_GRADIENT_NORM = 1.0

Loss = Callable[[Encoded, np.ndarray], Tensor]  # summed over some rows


def adamw(module: nn.Module, learning_rate: float) -> torch.optim.AdamW:
    """The paper's optimiser, for every weight that is not frozen."""
    weights = [weight for weight in module.parameters() if weight.requires_grad]
    return torch.optim.AdamW(weights, lr=learning_rate, weight_decay=0.0, fused=True)


@dataclass
class PlainStep:
    """It runs on any device, with any model and any loss."""

    head: Head
    encoded: Encoded
    optimizer: torch.optim.AdamW
    keeping_gradients: tuple[Tensor, ...] = ()  # these weights' are zeroed, and the others' freed

    name = "plain"

    def gradients(self, rows: np.ndarray, loss: Loss) -> Tensor:
        """Work out the batch's gradients, and return its mean loss. No weight changes yet."""
        return self.head.budget.fit(lambda: self._in_pieces(rows, loss))

    def _in_pieces(self, rows: np.ndarray, loss: Loss) -> Tensor:
        device = self.head.model.device
        self._clear_gradients()
        total = torch.zeros((), device=device)
        longest_first = rows[np.argsort(-self.encoded.tokens.lengths[rows], kind="stable")]
        for piece in self.head.pieces(self.encoded, longest_first):
            with autocast(device, self.head.precision):
                share = loss(self.encoded, piece) / len(rows)
            share.backward()
            total += share.detach()
        return total

    def _clear_gradients(self) -> None:
        kept = {weight: weight.grad for weight in self.keeping_gradients}
        self.optimizer.zero_grad(set_to_none=True)
        for weight, gradient in kept.items():
            weight.grad = torch.zeros_like(weight) if gradient is None else gradient.zero_()

    def update(self) -> None:
        weights = self.optimizer.param_groups[0]["params"]
        all_at_once = self.head.model.device.type != "mps"  # MPS has no foreach kernels
        nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM, foreach=all_at_once)
        self.optimizer.step()

    def __call__(self, rows: np.ndarray) -> Tensor:
        loss = self.gradients(rows, self.head.loss)
        self.update()
        return loss


# The graphed step

# Batches are rounded up to a multiple of one of these, which makes 10 to 20 graphs.
SHORT_ROUNDING = 64
LONG_ROUNDING = 256

Work = Callable[[], None]


class Shape(NamedTuple):
    rows: int
    tokens: int  # with the filler


class CudaGraphs:
    """All that the graphed step asks of CUDA itself. Its graphs share a stream and their memory."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.main_stream = torch.cuda.current_stream(device)
        self.stream = torch.cuda.Stream(device)
        self.pool = torch.cuda.graph_pool_handle()

    def warm_up(self, work: Work) -> None:
        """Really do the work, on the stream that will capture it."""
        self.stream.wait_stream(self.main_stream)
        with torch.cuda.stream(self.stream), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*capturable=True")  # it is about to be captured
            work()
        self.main_stream.wait_stream(self.stream)

    def fill(self, batch: Tensor, packed: np.ndarray) -> None:
        batch.copy_(torch.from_numpy(packed).pin_memory(), non_blocking=True)

    def capture(self, work: Work) -> Work:
        """Record the work without doing it, and return what replays it."""
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.device(self.device), torch.cuda.graph(graph, self.pool, self.stream):
                work()
        except Exception:
            self._leave_broken_capture()
            raise
        return graph.replay

    def _leave_broken_capture(self) -> None:
        """torch may leave its stream current, and its random numbers marked as being captured."""
        torch.cuda.set_stream(self.main_stream)
        generator = torch.cuda.default_generators[self.stream.device_index]
        generator.graphsafe_set_state(generator.clone_state())  # a clone has no such mark

    def release(self) -> None:
        """Wait for any warm-up that was cut short, and give the graphs' memory back."""
        self.main_stream.wait_stream(self.stream)
        with suppress(RuntimeError):  # after a broken capture, torch may refuse
            torch.cuda.empty_cache()


@cache
def fused(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """A part of a layer with its small operations compiled together, for any number of tokens."""
    compiled = torch.compile(function, fullgraph=True)

    def call(module: nn.Module, *states: Tensor) -> Tensor:
        for state in states:
            torch._dynamo.maybe_mark_dynamic(state, 0)
        return compiled(module, *states)

    return call


class GraphedStep:
    """Called with a batch's rows, it trains on them and returns their mean loss.

    A call that raises has changed no weight. After it, `close` makes way for another step.
    """

    def __init__(
        self, head: Head, encoded: Encoded, optimizer: torch.optim.AdamW, compiled: bool
    ) -> None:
        self.head = head
        self.encoded = encoded
        self.optimizer = optimizer
        self.compiled = compiled
        self.name = "CUDA graph, compiled" if compiled else "CUDA graph"
        lengths = encoded.tokens.lengths
        self.rounding = SHORT_ROUNDING if lengths.mean() < SHORT_ROUNDING else LONG_ROUNDING
        self.longest = max(int(lengths.max()), self.rounding)  # the filler is a sequence too
        self.cuda = CudaGraphs(head.model.device)
        # A graph reads and writes the same memory each time.
        self.batches: dict[Shape, Tensor] = {}
        self.last_loss = torch.zeros((), device=head.model.device)
        self.replays: dict[Shape, Work] = {}
        optimizer.zero_grad(set_to_none=True)

    def __call__(self, rows: np.ndarray) -> Tensor:
        shape = self.shape(rows)
        packed = self._pack(rows, shape)

        def work() -> None:
            self._whole_step(shape, self.batches[shape])

        if shape not in self.batches:
            # A size's first step is real and eager: it compiles, and makes AdamW's state.
            self.batches[shape] = torch.as_tensor(packed, device=self.head.model.device)
            self.cuda.warm_up(work)
        else:
            self.cuda.fill(self.batches[shape], packed)
            if shape not in self.replays:
                self.replays[shape] = self.cuda.capture(work)
            self.replays[shape]()
        return self.last_loss

    def close(self) -> None:
        self.optimizer.zero_grad(set_to_none=True)
        for weight, state in list(self.optimizer.state.items()):
            if "exp_avg_sq" not in state:  # memory ran out while AdamW was making it
                del self.optimizer.state[weight]
        self.replays.clear()
        self.batches.clear()
        self.cuda.release()

    def shape(self, rows: np.ndarray) -> Shape:
        tokens = int(self.encoded.tokens.lengths[rows].sum())
        # An exact multiple is rounded up as well, so that the filler is never empty.
        return Shape(len(rows), (tokens // self.rounding + 1) * self.rounding)

    def _pack(self, rows: np.ndarray, shape: Shape) -> np.ndarray:
        """All that changes between steps, as one array, so that it takes one copy to the device.

        In order: the ids, segments and positions; where each sequence and the filler start, and
        where the filler ends; the targets; and last, the bits of the learning rate.
        """
        tokens = self.encoded.tokens.take(rows)
        inputs = fast.pack(self.head.model, tokens, shape.tokens)
        bounds = np.append(tokens.starts, [len(tokens.ids), shape.tokens])
        rate = np.array([self.optimizer.param_groups[0]["lr"]], np.float32)
        parts = [inputs.ravel(), bounds, self.encoded.targets[rows].ravel(), rate.view(np.int32)]
        return np.concatenate(parts, dtype=np.int32, casting="unsafe")

    def _whole_step(self, shape: Shape, batch: Tensor) -> None:
        """Nothing here may wait for the device, and nothing that it allocates may outlive it."""
        # Take apart what `_pack` put together.
        inputs_end = 3 * shape.tokens
        bounds_end = inputs_end + shape.rows + 2
        inputs, bounds, targets = batch[:-1].tensor_split([inputs_end, bounds_end])
        with autocast(batch.device, self.head.precision, cache=False):
            loss = self._loss(inputs.view(3, -1), bounds, targets.view(shape.rows, -1))
        loss.backward()
        self.last_loss.copy_(loss.detach())
        self._update(rate=batch[-1].view(torch.float32))
        self.optimizer.zero_grad(set_to_none=True)

    def _loss(self, inputs: Tensor, bounds: Tensor, targets: Tensor) -> Tensor:
        model = self.head.model
        if self.compiled:
            attention = FlashAttention(bounds, self.longest, fused(project_together))
            x = fast.forward(model, inputs, attention, fused(fast.after_attention))
        else:
            x = fast.forward(model, inputs, FlashAttention(bounds, self.longest))
        starts = bounds[:-2]  # without the filler's start and end
        if not isinstance(self.head, SpanReader):
            logits = fast.label_logits(model, x.index_select(0, starts))
            return label_losses(logits.float(), targets != 0).mean()

        at = starts[:, None] + torch.arange(self.longest, device=x.device)  # [rows, longest]
        is_padding = at >= bounds[1:-1, None]
        logits = model.qa_outputs(x).float().index_select(0, at.clamp(max=len(x) - 1).flatten())
        logits = logits.view(*at.shape, 2).masked_fill(is_padding[..., None], -torch.inf)
        return span_losses(logits, targets).mean()

    def _update(self, rate: Tensor) -> None:
        """Clip and step, with the learning rate read on the device."""
        group = self.optimizer.param_groups[0]
        gradients = [weight.grad for weight in group["params"] if weight.grad is not None]
        norm = nn.utils.get_total_norm(gradients)
        too_large_by = ((norm + 1e-6) / MAX_GRADIENT_NORM).clamp(min=1)
        usual = {"lr": group["lr"], "capturable": group["capturable"]}
        group.update(lr=rate, capturable=rate.is_cuda)
        vars(self.optimizer)["grad_scale"] = too_large_by  # fused AdamW divides gradients by it
        try:
            self.optimizer.step()
        finally:  # the schedule, the checkpoints and the plain step need plain numbers
            group.update(usual)
            del vars(self.optimizer)["grad_scale"]


# Whether a run may take the graphed step. It is tried on copies of the model, on the run's device.

# Measured on an H100, with BERT-base and BERT-large.
COMPILE_SECONDS = 14
SECONDS_SAVED_A_LAYER = 70e-6  # in each step

TRIAL_RATES = [1e-5, 3e-5, 2e-5]  # for a warm-up, a capture and a replay
SAMPLE_EVERY = 17  # of a weight's values, only every 17th is compared
# The graphed step may stray from float32 this many times as far as the plain one, and a little.
TIMES_AS_FAR = 3
A_LITTLE = 0.05


class Disagreement(Exception):
    """The graphed step does not train as the plain one does."""


def wants_graph(device: torch.device) -> bool:
    """Only there does a step wait for Python."""
    return device.type == "cuda"


def has_flash_attention(head: Head) -> bool:
    """It needs an Ampere card or a later one, and a build of torch that includes it."""
    major, _ = torch.cuda.get_device_capability(head.model.device)
    return major >= 8 and torch.backends.cuda.is_flash_attention_available()


def graph_obstacle(head: Head) -> str | None:
    """Why the graphed step is not worth a trial."""
    if not head.fast:
        return "it is for BERT, RoBERTa and ELECTRA"
    if isinstance(head, Chooser):
        return "it is for labels and spans"
    if not has_flash_attention(head):
        return "there is no flash attention for this card"
    if head.model.device.type == "cuda" and head.precision != "bfloat16":
        return "flash attention needs bfloat16"
    return None


def repays_compiling(head: Head, steps: int) -> bool:
    """The layers are compiled twice: without dropout for the trial, and with it for the run."""
    saved = SECONDS_SAVED_A_LAYER * head.model.config.num_hidden_layers * steps
    return saved > 2 * COMPILE_SECONDS


def failure_in_words(error: Exception) -> str:
    """A failure of the graphed step, in a few words."""
    if isinstance(error, Disagreement):
        return str(error)
    if is_out_of_memory(error):
        return "memory ran out"
    return f"{type(error).__name__}: {first_line(error)[:120]}"


@dataclass
class Outcome:
    """What a few steps did."""

    losses: Tensor
    gradients: Tensor  # AdamW's running mean of them, after clipping
    updates: Tensor


def check_graph(graphed: GraphedStep, batches: list[np.ndarray]) -> None:
    """Raise unless a step like this one is about as close to float32 as the plain step is.

    The run's own weights, optimiser and graphs are not touched.
    """
    head, encoded = graphed.head, graphed.encoded
    batches = _of_one_shape(graphed, batches)
    exact = _plain_trial(_without_dropout(head, "float32"), encoded, batches)
    plain = _plain_trial(_without_dropout(head, head.precision), encoded, batches)
    tried = _graphed_trial(_without_dropout(head, head.precision), graphed, batches)
    for field in fields(Outcome):
        reference = getattr(exact, field.name)
        plain_error = _relative_error(getattr(plain, field.name), reference)
        graphed_error = _relative_error(getattr(tried, field.name), reference)
        if math.isnan(graphed_error) or graphed_error > TIMES_AS_FAR * plain_error + A_LITTLE:
            raise Disagreement(f"its {field.name} were off by {graphed_error:.0%} in a trial")


def _relative_error(values: Tensor, reference: Tensor) -> float:
    return float((values - reference).norm() / reference.norm().clamp(min=1e-30))


def _of_one_shape(graphed: GraphedStep, batches: list[np.ndarray]) -> list[np.ndarray]:
    """Batches that share a graph, and differ if they can: a replay must read its new inputs."""
    shapes = [graphed.shape(rows) for rows in batches]
    commonest, _ = Counter(shapes).most_common(1)[0]
    alike = [rows for rows, shape in zip(batches, shapes, strict=True) if shape == commonest]
    return [alike[step % len(alike)] for step in range(len(TRIAL_RATES))]


def _without_dropout(head: Head, precision: str) -> Head:
    """A copy to train. Two kinds of step draw different masks, so they compare only with none."""
    twin = copy.copy(head)
    twin.model = copy.deepcopy(head.model)
    twin.budget = copy.copy(head.budget)
    twin.precision = precision
    for module in twin.model.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
    return twin


def _plain_trial(head: Head, encoded: Encoded, batches: list[np.ndarray]) -> Outcome:
    optimizer = adamw(head.model, TRIAL_RATES[0])
    return _train(PlainStep(head, encoded, optimizer), optimizer, batches)


def _graphed_trial(head: Head, like: GraphedStep, batches: list[np.ndarray]) -> Outcome:
    optimizer = adamw(head.model, TRIAL_RATES[0])
    step = GraphedStep(head, like.encoded, optimizer, like.compiled)
    try:
        return _train(step, optimizer, batches)
    finally:
        step.close()


def _train(
    step: Callable[[np.ndarray], Tensor], optimizer: torch.optim.AdamW, batches: list[np.ndarray]
) -> Outcome:
    group = optimizer.param_groups[0]
    before = _sample(group["params"])
    losses = []
    for rows, rate in zip(batches, TRIAL_RATES, strict=True):
        group["lr"] = rate
        losses.append(float(step(rows)))
    states = [optimizer.state[weight] for weight in group["params"] if weight in optimizer.state]
    gradients = _sample([state["exp_avg"] for state in states])
    return Outcome(torch.tensor(losses), gradients, _sample(group["params"]) - before)


def _sample(tensors: list[Tensor]) -> Tensor:
    return torch.cat([tensor.detach().flatten()[::SAMPLE_EVERY] for tensor in tensors]).cpu()
