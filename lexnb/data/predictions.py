"""Predictions from a file, a function or probabilities, as one table in the pairs' order."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lexnb.data.columns import IDS, as_text, find, to_labels
from lexnb.data.files import read_table
from lexnb.data.tasks import ANSWERABILITY, Task, get_task
from lexnb.errors import LexnbError, some

# The official HANS format heads its column of predictions `gold_label`.
PREDICTIONS = ["prediction", "predictions", "pred", "predicted", "predicted_label", "prediction_text"]
PREDICTIONS += ["label", "gold_label"]


def _is_header(row: Sequence[Any]) -> bool:
    return find(row, IDS) is not None and find(row, PREDICTIONS) is not None


def read_predictions(source: Any) -> pd.Series:
    """Predictions as text, indexed by id."""
    if isinstance(source, Mapping):
        source = pd.DataFrame({"id": list(source), "prediction": list(source.values())})
    table = read_table(source, _is_header)
    header = list(table.columns)
    if not _is_header(header):
        raise LexnbError(f"Predictions need the columns id and prediction, and these have {some(header, 10)}.")
    ids = as_text(table[find(header, IDS)]).str.strip()
    if ids.duplicated().any():
        raise LexnbError(f"These ids are predicted twice: {some(ids[ids.duplicated()].unique())}. Keep one of each.")
    return as_text(table[find(header, PREDICTIONS)]).set_axis(ids)


def are_answers(predictions: pd.Series) -> bool:
    """Whether these are answers to questions, as in SQuAD's format, and not labels."""
    return bool(predictions.map(ANSWERABILITY.label).isna().mean() > 0.5)


def join(predictions: pd.Series, pairs: pd.DataFrame, labels: Any) -> pd.DataFrame:
    """One prediction for each pair, in the pairs' order. For spans a prediction is the answer's text, or nothing."""
    task = get_task(pairs.attrs["task"])
    if (missing := ~pairs.id.isin(predictions.index)).any():
        raise LexnbError(
            f"{missing.sum():,} of {len(pairs):,} pairs have no prediction: {some(pairs.id[missing])}. "
            f"Predictions are joined on id, and theirs begin {some(predictions.index[:3])}."
        )
    values = predictions.loc[pairs.id].reset_index(drop=True)
    return _from_text(values, pairs, task, labels)


def _from_text(values: pd.Series, pairs: pd.DataFrame, task: Task, labels: Any) -> pd.DataFrame:
    if task.head == "span":
        start = pd.Series([p.find(a) if a else -1 for p, a in zip(pairs.text_b, values, strict=True)], dtype="Int32")
        start = start.where(start >= 0)
        answered = (values.str.strip() != "").map({True: task.suggested, False: task.other})
        return pd.DataFrame({"prediction": answered, "answer": values, "start": start, "end": start + values.str.len()})
    names = to_labels(values, task, labels)
    if names.isna().any():
        raise LexnbError(f"The predictions for {some(pairs.id[names.isna()])} are blank. Every pair needs one.")
    return names.to_frame("prediction")


def decide(probabilities: np.ndarray, labels: list[str], task: Task) -> pd.DataFrame:
    """The likeliest label, its probability, and the probability of each of the task's labels that the model has."""
    if not np.isfinite(probabilities).all():
        raise LexnbError("The model's outputs are not finite numbers. Have its weights diverged?")
    each = {f"p{task.labels.index(name)}": probabilities[:, i] for i, name in enumerate(labels) if name in task.labels}
    names = pd.array(np.array(labels)[probabilities.argmax(axis=1)], dtype="str")
    return pd.DataFrame({"prediction": names, "confidence": probabilities.max(axis=1)} | each)


def call(function: Callable[..., Any], pairs: pd.DataFrame, task: Task, labels: list[str] | None) -> pd.DataFrame:
    """Ask a user's function. For each pair it gives a label, an answer, one probability, or one for each label."""
    said = function(list(zip(pairs.text_a, pairs.text_b, strict=True)))
    said = said.tolist() if hasattr(said, "tolist") else list(said)
    if len(said) != len(pairs):
        raise LexnbError(f"The function was given {len(pairs):,} pairs and returned {len(said):,} predictions.")
    if task.head == "span" or not isinstance(said[0], float | np.floating | list | tuple | np.ndarray | Mapping):
        return _from_text(as_text(pd.Series(said, dtype=object)), pairs, task, labels)
    table = pd.DataFrame(said)
    if isinstance(said[0], Mapping):
        labels = list(table.columns)
    elif table.shape[1] == 1:
        table, labels = pd.concat([1 - table, table], axis=1), labels or [task.other, task.suggested]
    if labels is None or len(labels) != table.shape[1]:
        raise LexnbError(f"The function gives {table.shape[1]} numbers a pair. Name them, in order, with labels=.")
    probabilities = table.to_numpy(float)
    if (probabilities < 0).any() or not np.allclose(probabilities.sum(axis=1), 1, atol=0.02):
        raise LexnbError("The function's numbers are not probabilities. Apply a softmax or a sigmoid to them.")
    return decide(probabilities, to_labels(pd.Series(labels), task, None).tolist(), task)
