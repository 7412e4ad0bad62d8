"""What training and scoring need from a model, whatever it predicts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from lexnb.data.outputs import from_logits
from lexnb.data.tasks import Task
from lexnb.models.batching import Budget, Tokens, pieces
from lexnb.models.devices import choose_precision
from lexnb.models.fast import encoder as fast
from lexnb.models.fast.scoring import scoring
from lexnb.models.options import ModelOptions
from lexnb.models.pretrained import token_limit
from lexnb.progress import progress

CHUNK = 4096  # pairs tokenized at once

# The share of a row that may be padding, off the fast path. Padding changes some models' logits,
# so in scoring only the architectures that are known to mask it get any.
TRAINING_SLACK = 0.3
SCORING_SLACK = {"deberta-v2": 0.2, "modernbert": 0.1}

# After a pass in bfloat16, these pairs are scored again in float32:
CLOSE_MARGIN = 0.25  # those whose two best logits are this close,
FEWEST = 2  # at least this many of the closest,
ERROR_MULTIPLE = 4  # and those within this many times the largest error that has shown.
ENOUGH = 32  # Fewer pairs than this say little about the largest error, so the multiple is raised.


@dataclass
class Encoded:
    """Pairs as a model reads them. A pair is one row, or several if it has a long passage."""

    tokens: Tokens
    owner: np.ndarray  # each row's pair
    targets: np.ndarray  # each row's right labels, or its first, last and null positions
    truncated: int = 0  # how many pairs were cut
    # For spans: where each token starts and ends in the passage, or -1 outside it.
    offsets: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    rivals: Tokens | None = None  # for a choice: each row's second sequence


class Head(ABC):
    """A model with its tokenizer and task."""

    auto: str  # it loads as transformers.AutoModelFor<auto>

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        task: Task,
        options: ModelOptions,
    ) -> None:
        self.model = model
        self.tokenizer = tokenizer
        self.task = task
        self.labels = list(task.labels)  # the columns of its logits
        self.notes: list[str] = []  # for the report
        self.precision = choose_precision(options.precision, model.device)
        wanted = options.max_length or task.max_length
        self.max_length = min(wanted, token_limit(model.config, tokenizer))
        self.stride = options.stride
        self.fast = fast.supports(model)
        self.budget = Budget(model.device)
        self.can_batch = self.fast or getattr(model.config, "pad_token_id", None) is not None
        # A model that was trained on part of each pair says so, and is never shown the rest.
        self.inputs: list[str] | None = getattr(model.config, "lexnb_inputs", None)

    @abstractmethod
    def encode(self, pairs: pd.DataFrame) -> Encoded:
        """Tokenize the pairs, and work out their targets."""

    @abstractmethod
    def loss(self, encoded: Encoded, rows: np.ndarray) -> Tensor:
        """The summed loss of these rows."""

    @abstractmethod
    def _score_rows(self, encoded: Encoded, rows: np.ndarray) -> Tensor:
        """For each row, the labels' logits and then whatever else the head predicts."""

    def _merge(self, scored: np.ndarray, owner: np.ndarray) -> np.ndarray:
        """From the rows' scores to the pairs'."""
        return scored

    def pieces(self, encoded: Encoded, rows: np.ndarray) -> list[np.ndarray]:
        """Rows that come longest first, in the groups that go through the model together."""
        if self.fast:
            slack = 1.0  # it pads nothing
        elif self.model.training:
            slack = TRAINING_SLACK
        else:
            slack = SCORING_SLACK.get(self.model.config.model_type, 0.0)
        budget = self.budget.tokens if self.can_batch else 1
        return pieces(rows, encoded.tokens.lengths, budget, slack)

    def fits(self, pairs: pd.DataFrame) -> np.ndarray:
        """Whether each pair is read whole."""
        return np.ones(len(pairs), bool)

    def predict(self, encoded: Encoded, keeps_declined_spans: bool = False) -> pd.DataFrame:
        """Each pair's prediction, confidence, probabilities and log-odds, and a reader's span."""
        scored = self.score(encoded)
        logits, spans = np.hsplit(scored, [len(self.labels)])
        predicted = from_logits(logits, self.labels, self.task)
        if not spans.size:
            return predicted
        offsets = pd.DataFrame(spans, columns=["start", "end"]).astype("Int32")
        is_answered = predicted.prediction == self.task.suggested
        return predicted.join(offsets if keeps_declined_spans else offsets[is_answered])

    def score(self, encoded: Encoded) -> np.ndarray:
        """Each pair's logits. The best of them is the one that float32 gives, in any precision."""
        scored = self._score_pairs(encoded, np.unique(encoded.owner), self.precision)
        if self.precision == "bfloat16":
            self._rescore_close_calls(encoded, scored)
        return scored

    def _rescore_close_calls(self, encoded: Encoded, scored: np.ndarray) -> None:
        """Score again in float32 the pairs whose answer bfloat16 may have changed.

        Each round shows how far bfloat16 was off, which may bring more pairs into doubt.
        """
        logits = scored[:, : len(self.labels)]  # a view, which follows `scored`
        ranked = np.sort(logits)
        margin = ranked[:, -1] - ranked[:, -2]
        closest_first = np.argsort(margin, kind="stable")
        wanted = min(max(FEWEST, np.sum(margin <= CLOSE_MARGIN)), len(margin))
        done = 0
        largest_error = 0.0
        while done < wanted:
            again = np.sort(closest_first[done:wanted])
            rough = logits[again]  # a copy
            scored[again] = self._score_pairs(encoded, again, "float32")
            done = wanted
            # A shift of all logits alike changes no answer, so only the spread counts.
            errors = np.nan_to_num(np.ptp(rough - logits[again], axis=1))
            largest_error = max(largest_error, errors.max())
            multiple = ERROR_MULTIPLE * max(1, np.sqrt(ENOUGH / done))
            in_doubt = np.sum(margin <= multiple * largest_error)
            wanted = min(in_doubt, 2 * done)  # the next round may well lower the multiple

    def _score_pairs(self, encoded: Encoded, pairs: np.ndarray, precision: str) -> np.ndarray:
        rows = encoded.tokens.in_order(np.flatnonzero(np.isin(encoded.owner, pairs)))

        def score_all() -> np.ndarray:
            parts = []  # they stay on the device, so that it need not wait for us
            for piece in progress(self.pieces(encoded, rows), "Scoring"):
                parts.append(self._score_rows(encoded, piece))
            return torch.cat(parts).cpu().numpy()

        with scoring(self.model, precision):
            scored = self.budget.fit(score_all)
        order = np.argsort(rows)
        return self._merge(scored[order], encoded.owner[rows[order]])
