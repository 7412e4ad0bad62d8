"""A data set: its pairs, and the facts about them that reports and run folders carry."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, ValidationError

from lexnb.data.tasks import Task, get_task
from lexnb.errors import LexnbError

SLICES = ["heuristic", "subcase", "template"]  # the columns that a run keeps beside its scores
KEY = "lexnb"  # where a frame's `attrs` have its `Origin`


class DataInfo(BaseModel):
    """What a data set is. It holds no text and no path, so it is safe to publish."""

    model_config = ConfigDict(frozen=True)

    name: str
    split: str
    task: str
    diagnostic: bool  # every pair counts toward HEUR, whatever its overlap
    source: str | None = None  # the named set whose own, unchanged rows these are
    options: dict[str, bool | int | float] | None = None  # what else loading that set takes
    control: bool = False  # questions as they were before they were rewritten to overlap
    low_overlap: bool = False  # the pairs share few words, which suggests the other label
    selection: str | None = None  # what the rows were chosen by, if not at random
    excluded: int | None = None  # how many rows were left out by their ids
    partial: str | None = None  # how much of the makers' set the local copy has
    sampled_from: int | None = None
    unlabelled: int | None = None  # rows left out, since they lacked a label or a triplet's text

    def changed(self, **facts: object) -> Self:
        return self.model_copy(update=facts)

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


class DataRecord(DataInfo):
    """A data set as a run records it."""

    size: int
    fingerprint: str
    threshold: float  # the overlap from which a pair counts toward HEUR
    chance: float  # the accuracy of always giving the commonest label
    unspaced: int | None = None  # how many pairs are in a script with no spaces between words
    unreviewed: int | None = None  # how many pairs were made by rules, and read by nobody
    seen_in_training: int | None = None  # how many of the pairs the model was also trained on


@dataclass(frozen=True)
class SourceRows:
    """Every row of the table that the pairs were chosen from, for joining predictions to them."""

    ids: pd.Index
    id_column: str | None  # its plain name; with none, each id is the row's position
    other_ids: dict[str, pd.Index]  # further columns that are named as ids are
    index: pd.Index  # the table's own, which pandas may have shuffled or filtered
    taken: np.ndarray  # the positions of the rows that were read; among those, no id comes twice
    is_frame: bool = False  # the user has the table as a DataFrame, index and all
    renumbered: bool = False  # an earlier `load` numbered it, and dropped an index that differed

    @property
    def numbered(self) -> bool:
        """Whether the table had no ids, so that its rows were numbered from 0."""
        return self.id_column is None


@dataclass(frozen=True)
class Dataset:
    pairs: pd.DataFrame  # id, text_a, text_b, label and the source's other columns
    info: DataInfo
    source_rows: SourceRows
    threshold: float | None = None  # once the pairs have sides, the overlap from which they count

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def task(self) -> Task:
        return get_task(self.info.task)

    def with_pairs(self, pairs: pd.DataFrame, **facts: object) -> "Dataset":
        return replace(self, pairs=pairs.reset_index(drop=True), info=self.info.changed(**facts))

    def with_info(self, **facts: object) -> "Dataset":
        return replace(self, info=self.info.changed(**facts))

    def source_positions(self) -> np.ndarray:
        """Where each pair is among the source's rows."""
        taken = self.source_rows.taken
        taken_ids = self.source_rows.ids[taken]  # the others may repeat these, in another split
        return taken[taken_ids.get_indexer(self.pairs.id)]

    def record(self, threshold: float = 0) -> DataRecord:
        commonest = self.pairs.label.value_counts(normalize=True).max()
        return DataRecord(
            **self.info.as_dict(),
            size=len(self),
            fingerprint=pairs_fingerprint(self.pairs, self.task),
            threshold=threshold,
            chance=round(100 * float(commonest), 2),
        )


def content_columns(task: Task) -> list[str]:
    """All that a task reads of a pair."""
    return ["id", "text_a", "text_b", "label", "answers", *task.context]


def pairs_fingerprint(pairs: pd.DataFrame, task: Task) -> str:
    return fingerprint(pairs, content_columns(task))


def fingerprint(table: pd.DataFrame, columns: Sequence[str]) -> str:
    """A hash of those of the columns that the table has, whatever file format it came in."""
    digest = hashlib.sha256()
    for column in columns:
        if column in table:
            for value in table[column].tolist():
                digest.update(str(value).encode("utf-8") + b"\0")
    return digest.hexdigest()[:16]


def row_hashes(table: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """A number for each row, from those of the columns that the table has."""
    texts = table.filter(columns).astype("str")
    return pd.util.hash_pandas_object(texts, index=False, categorize=False).to_numpy()


class Origin(BaseModel):
    """What a DataFrame from `load` carries in its `attrs`, so that it can be known again."""

    info: DataInfo
    rows: str  # a hash of the rows that `info` is true of, in any order
    renumbered: bool  # the ids count the rows of a table whose index said otherwise


def _hashes(pairs: pd.DataFrame, task: Task) -> np.ndarray:
    return row_hashes(pairs, content_columns(task))


def _digest(pairs: pd.DataFrame, task: Task) -> str:
    return hashlib.sha256(np.sort(_hashes(pairs, task)).tobytes()).hexdigest()[:16]


def as_frame(dataset: Dataset) -> pd.DataFrame:
    """The pairs as users get them. `attrs` has the facts twice: for them, and under KEY for us."""
    frame = dataset.pairs.copy(deep=False)
    source = dataset.source_rows
    lost_its_index = source.numbered and not source.index.equals(pd.RangeIndex(len(source.ids)))
    origin = Origin(
        info=dataset.info,
        rows=_digest(dataset.pairs, dataset.task),
        renumbered=source.renumbered or lost_its_index,
    )
    frame.attrs = dataset.info.as_dict() | {KEY: origin.model_dump()}
    return frame


def origin_of(data: object) -> Origin | None:
    if not isinstance(data, pd.DataFrame):
        return None
    try:
        return Origin.model_validate(data.attrs.get(KEY))
    except ValidationError:
        return None


def verified_info(
    origin: Origin, found: Dataset, reload: Callable[[DataInfo], Dataset]
) -> DataInfo:
    """What a DataFrame's `attrs` say of it, as far as its rows still bear that out.

    `found` has the frame's rows, and `reload` gives those of a named set to compare them with.
    """
    claimed = origin.info.changed(task=found.info.task)
    if _digest(found.pairs, found.task) == origin.rows:
        return claimed

    # The rows have changed. Still, a part of a sample is a sample, so the caveats are kept.
    unverified = found.info.changed(
        name=f"rows from {claimed.name}",
        selection=claimed.selection,
        partial=claimed.partial,
        sampled_from=claimed.sampled_from,
        unlabelled=claimed.unlabelled or found.info.unlabelled,
        excluded=found.info.excluded or claimed.excluded,
    )
    try:
        whole = reload(claimed)
    except LexnbError:  # it is not a named set, or that set is not on this machine
        return unverified
    is_in_whole = np.isin(_hashes(found.pairs, found.task), _hashes(whole.pairs, whole.task))
    if not is_in_whole.all():
        return unverified.changed(name=f"edited {claimed.name}")
    if len(found) == len(whole):
        return whole.info
    name = f"part of {claimed.name.removeprefix('part of ')}"
    return claimed.changed(name=name, selection="a filter on the DataFrame", sampled_from=None)
