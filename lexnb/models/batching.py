"""Token sequences without padding, and how they are cut into pieces that fit a device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from lexnb.errors import LexnbError
from lexnb.models.devices import keep_freed_memory
from lexnb.models.threads import share_the_processor

T = TypeVar("T")

# A CPU gains nothing from more, and running out of its memory kills the process without an error.
CPU_TOKENS = 2048
GPU_TOKENS = 16384


@dataclass
class Tokens:
    """Sequences laid end to end. Row i is `ids[starts[i] : starts[i] + lengths[i]]`."""

    ids: np.ndarray
    types: np.ndarray  # each token's segment: the first text or the second
    lengths: np.ndarray

    def __post_init__(self) -> None:
        self.starts = np.cumsum(self.lengths) - self.lengths

    def __len__(self) -> int:
        return len(self.lengths)

    @classmethod
    def of(
        cls, ids: Sequence[Sequence[int]], types: Sequence[Sequence[int]] | None = None
    ) -> "Tokens":
        """From a tokenizer's lists."""
        flat_ids = np.fromiter(chain.from_iterable(ids), np.int32)
        flat_types = np.zeros(len(flat_ids), np.int8)
        if types:
            flat_types = np.fromiter(chain.from_iterable(types), np.int8)
        return cls(flat_ids, flat_types, np.fromiter(map(len, ids), np.int64))

    @classmethod
    def join(cls, parts: Sequence["Tokens"]) -> "Tokens":
        return cls(
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.types for part in parts]),
            np.concatenate([part.lengths for part in parts]),
        )

    def positions(self) -> np.ndarray:
        """Each token's place in its own sequence."""
        return np.arange(len(self.ids)) - np.repeat(self.starts, self.lengths)

    def count(self, token: int) -> np.ndarray:
        """How often each sequence has a token."""
        return np.add.reduceat(self.ids == token, self.starts, dtype=np.int64)

    def index(self, rows: np.ndarray) -> np.ndarray:
        """Where the tokens of these rows are in `ids`."""
        lengths = self.lengths[rows]
        new_starts = np.cumsum(lengths) - lengths
        return np.arange(lengths.sum()) + np.repeat(self.starts[rows] - new_starts, lengths)

    def take(self, rows: np.ndarray) -> "Tokens":
        index = self.index(rows)
        return Tokens(self.ids[index], self.types[index], self.lengths[rows])

    def in_order(self, rows: np.ndarray) -> np.ndarray:
        """Longest first, then by content, so that batches do not depend on the rows' order."""
        # A cheap hash of each sequence, which differs if the same tokens change places.
        content = np.add.reduceat(self.ids * (self.positions() + 1) ** 2, self.starts)
        return rows[np.lexsort((content[rows], -self.lengths[rows]))]

    def padded(
        self, tokenizer: PreTrainedTokenizerBase, device: torch.device
    ) -> dict[str, torch.Tensor]:
        """The inputs of a plain transformers model."""
        real = np.arange(self.lengths.max()) < self.lengths[:, None]
        if tokenizer.padding_side == "left":
            real = real[:, ::-1]
        ids = np.full(real.shape, tokenizer.pad_token_id or 0)
        ids[real] = self.ids
        inputs = {"input_ids": ids, "attention_mask": real.astype(np.int64)}
        if "token_type_ids" in tokenizer.model_input_names:
            types = np.full(real.shape, tokenizer.pad_token_type_id)
            types[real] = self.types
            inputs["token_type_ids"] = types
        return {name: torch.as_tensor(array, device=device) for name, array in inputs.items()}


def pieces(rows: np.ndarray, lengths: np.ndarray, budget: int, slack: float) -> list[np.ndarray]:
    """Cut rows that come longest first into pieces of at most `budget` tokens, or of one row.

    No row is shorter than the first of its piece by more than the share `slack`.
    """
    lengths = lengths[rows]
    ends = np.cumsum(lengths)
    negated = -lengths.astype(float)  # searchsorted needs them to ascend
    cut = []
    first = 0
    while first < len(rows):
        start = ends[first] - lengths[first]
        stop_for_budget = np.searchsorted(ends, start + budget, side="right")
        least_share = 1 - slack  # with a slack of 0.3, a row needs 70% of the first one's length
        shortest_allowed = lengths[first] * least_share
        stop_for_slack = np.searchsorted(negated, -shortest_allowed, side="right")
        stop = max(first + 1, int(min(stop_for_budget, stop_for_slack)))
        cut.append(rows[first:stop])
        first = stop
    return cut


def is_out_of_memory(error: Exception) -> bool:
    """The CPU, MPS and some CUDA libraries say so only in the message of a RuntimeError."""
    is_named = isinstance(error, torch.OutOfMemoryError | MemoryError)
    return is_named or "out of memory" in str(error) or "can't allocate memory" in str(error)


class Budget:
    """How many tokens go through a model at once. It halves whenever memory runs out."""

    def __init__(self, device: torch.device) -> None:
        self.tokens = GPU_TOKENS
        if device.type == "cpu":
            self.tokens = CPU_TOKENS
            keep_freed_memory()
            share_the_processor()

    def fit(self, work: Callable[[], T]) -> T:
        """Do work that cuts its batch by `tokens`, again and again until it fits."""
        while True:
            try:
                return work()
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
            if self.tokens == 1:
                raise LexnbError(
                    "One text at a time does not fit this device. "
                    "Lower max_length, or use device=cpu."
                )
            self.tokens //= 2
            torch.cuda.empty_cache()
