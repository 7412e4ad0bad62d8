"""A user's change to fine-tuning, and what identifies it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pickle import PicklingError
from typing import Any

import numpy as np
import pandas as pd

from lexnb.data.groups import describe
from lexnb.data.pairs import load, task_of
from lexnb.data.tasks import Task
from lexnb.errors import LexnbError


@dataclass
class Hook:
    """A change to how `finetune` trains a classifier. Scoring uses the model alone, as in a plain run.

    Attributes:
        name: what tables call the change.
        loss: a function from a batch to a tensor with each pair's loss. The batch has `logits` and `gold` (true where
            a label is right), with columns in the order of the task's labels; `targets`; `features`, the encoder's
            vector for each pair; `head`; and `is_extra`.
        targets: an array with a row for each training pair, such as a teacher's probabilities.
        extra: pairs of another task, from `lexnb.load`. They come in batches of their own, shuffled among the others.
        head: a function from the width of `features` to a torch module, which is trained with the model.
    """

    name: str
    loss: Callable[[Any], Any]
    targets: Any = None
    extra: pd.DataFrame | None = None
    head: Callable[[int], Any] | None = None

    def __post_init__(self) -> None:
        self.extra = None if self.extra is None else load(self.extra)
        self.targets = None if self.targets is None else np.array(self.targets, np.float32, order="C")

    def describe(self, task: Task, rows: int) -> dict[str, Any]:
        """What a run records. The hash of the code takes in the functions and values that it uses."""
        from datasets.fingerprint import Hasher

        if {task.head, task.head if self.extra is None else task_of(self.extra).head} != {"classifier"}:
            raise LexnbError("A hook and its extra pairs must be for nli, paraphrase or answerability.")
        about: dict[str, Any] = {"name": self.name} | ({} if self.extra is None else {"extra": describe(self.extra)})
        if self.targets is not None:
            if self.targets.shape[:1] != (rows,) or np.isnan(self.targets).any():
                raise LexnbError(f"The hook's targets need a row for each of {rows:,} training pairs, with no gaps.")
            about["targets"] = hashlib.sha256(self.targets.tobytes()).hexdigest()[:16]
        try:
            return about | {"code": Hasher.hash([self.loss, self.head])}
        except (TypeError, PicklingError) as error:
            raise LexnbError(f"The hook uses something that cannot be hashed to identify its run: {error}.") from None
