"""Turn the rows of a table into pairs: id, text_a, text_b, label, and then its other columns."""

import ast
import re
from collections.abc import Hashable, Mapping, Sequence
from datetime import date

import numpy as np
import pandas as pd

from lexnb.data.dataset import SLICES, DataInfo, Dataset, SourceRows
from lexnb.data.read.cells import joined_passages, to_answers
from lexnb.data.read.columns import (
    HOW_TO_NAME_THE_LABEL,
    IDS,
    LABELS,
    VERDICTS,
    find_roles,
    how_to_give,
)
from lexnb.data.read.labels import (
    Meanings,
    as_text,
    label_of,
    stated_meanings,
    to_labels,
    yes_and_no,
)
from lexnb.data.tasks import NLI, Task, get_task, plain
from lexnb.errors import LexnbError, some

MAX_CHARACTERS = 100_000
BYTES_LITERAL = re.compile(r"""b'.*'|b".*\"""")
HOW_TO_NAME_THE_ID = how_to_give("columns", "{'id': ...}")
HOW_TO_STATE_LABELS = how_to_give("labels", "{}")

Roles = Mapping[str, Hashable]  # the table's column for each role


def to_dataset(
    table: pd.DataFrame,
    info: DataInfo,
    columns: Mapping[str, str],
    labels: Meanings = None,
    exclude: Sequence[object] = (),
    positions: pd.Index | None = None,
) -> Dataset:
    """The labelled pairs of a table, or those at some `positions` of it.

    A fault in a row that was not asked for is no error.
    """
    task = get_task(info.task)
    roles = find_roles(table, task, columns)
    if task.head == "span" and "answers" not in roles:
        raise LexnbError(f"The span task needs an `answers` column, and {info.name} has none.")

    numbered = table.reset_index(drop=True)
    ids = as_ids(numbered[roles["id"]] if "id" in roles else numbered.index)
    asked_for = numbered if positions is None else numbered.loc[positions]
    rows = asked_for[~_is_excluded(ids, exclude, info.name)[asked_for.index]]
    if rows.empty:
        raise LexnbError(f"exclude= leaves no row of {info.name}.")

    if "label" not in columns:
        _check_rival_labels(rows, task, roles, labels)
    pairs = _to_pairs(rows, ids[rows.index].to_series(rows.index), task, roles, labels)
    labelled = pairs[pairs.label.notna()].reset_index(drop=True)
    if labelled.empty:
        if task.is_ranking:
            raise LexnbError(f"No row of {info.name} has both a right text and a wrong one.")
        raise LexnbError(
            f"No row of {info.name} has a gold label. A hidden test set cannot be scored."
        )
    if unlabelled := len(rows) - len(labelled):
        count = f"{unlabelled:,} of {len(rows):,}"
        print(f"{info.name}: left out {count} rows, which lack {task.row_needs}.")
    if catch_all := _catch_all_label(table, task, roles, labels):
        print(f"{info.name} has only two labels, so {catch_all} is read as {task.other}.")
        labelled["label"] = labelled.label.replace(catch_all, task.other)

    info = info.changed(excluded=len(asked_for) - len(rows) or None, unlabelled=unlabelled or None)
    source_rows = SourceRows(
        ids=ids,
        id_column=plain(roles["id"]) if "id" in roles else None,
        other_ids=_other_ids(numbered, roles),
        index=table.index,
        taken=rows.index.to_numpy(),
    )
    return Dataset(labelled, info, source_rows)


def as_ids(values: pd.Series | pd.Index | list) -> pd.Index:
    """Ids are compared as text, so that 7, 7.0 and " 7" are one id."""
    cells = values if isinstance(values, pd.Series) else pd.Series(list(values))
    return pd.Index(as_text(cells).str.strip())


def _other_ids(table: pd.DataFrame, roles: Roles) -> dict[str, pd.Index]:
    """The columns that are named as ids are, but were not taken for the id."""
    found = {}
    for column in table.columns:
        if plain(column) in map(plain, IDS) and column != roles.get("id"):
            found[plain(column)] = as_ids(table[column])
    return found


def _is_excluded(ids: pd.Index, exclude: Sequence[object], name: str) -> np.ndarray:
    excluded = as_ids(list(exclude))
    absent = excluded[~excluded.isin(ids)]
    if len(absent):
        raise LexnbError(
            f"exclude= has {some(absent)}, and no row of {name} has such an id. "
            f"Its ids begin {some(ids[:3])}."
        )
    return ids.isin(excluded)


def _to_pairs(
    table: pd.DataFrame, ids: pd.Series, task: Task, roles: Roles, labels: Meanings
) -> pd.DataFrame:
    """The pairs of a table. A row that has no gold label has a missing `label`."""
    if ids.duplicated().any():
        raise LexnbError(
            f"Ids must differ, and {some(ids[ids.duplicated()].unique())} come twice in "
            f"{roles['id']!r}. Rename that column to have the rows numbered, or name another "
            f"with {HOW_TO_NAME_THE_ID}."
        )
    pairs = pd.DataFrame({"id": ids})
    for position, role in enumerate(("text_a", "text_b")):
        cells = table[roles[role]]
        is_evidence = position != task.claim and not task.is_symmetric
        pairs[role] = _texts(joined_passages(cells, ids) if is_evidence else cells, ids)
    pairs["label"] = _gold_labels(table, task, roles, labels)
    if "answers" in roles:
        pairs = _with_answers(pairs, table, task, roles)
    for role in task.context:
        pairs[role] = _texts(table[roles[role]], ids)
    for role in SLICES:
        if role in roles:
            pairs[role] = as_text(table[roles[role]])

    copied = [column for role, column in roles.items() if role in pairs]
    is_other = ~table.columns.isin([*copied, *pairs.columns])
    return pd.concat([pairs, table.loc[:, is_other]], axis=1)


def _is_not_text(cell: object) -> bool:
    return pd.api.types.is_list_like(cell) or isinstance(cell, date)


def _texts(cells: pd.Series, ids: pd.Series) -> pd.Series:
    if cells.dtype == object or pd.api.types.is_datetime64_any_dtype(cells):
        odd = cells.map(_is_not_text).astype(bool)
        if odd.any():
            raise LexnbError(
                f"{cells.name!r} must hold text, and rows {some(ids[odd])} have "
                f"{cells[odd].iloc[0]!r:.60}. Put one text in each cell; in a spreadsheet, "
                "format the column as text."
            )
    texts = as_text(cells)
    if all(BYTES_LITERAL.fullmatch(text) for text in texts):  # as PAWS-QQP's script writes them
        texts = texts.map(lambda text: ast.literal_eval(text).decode("utf-8")).astype("str")
    too_long = texts.str.len() > MAX_CHARACTERS
    if too_long.any():
        raise LexnbError(
            f"A text may have {MAX_CHARACTERS:,} characters. Shorten rows {some(ids[too_long])}."
        )
    return texts


def _gold_labels(table: pd.DataFrame, task: Task, roles: Roles, labels: Meanings) -> pd.Series:
    if "label" in roles:
        return _labels_in(table[roles["label"]], task, labels)
    if labels:
        raise LexnbError(
            "labels= says what a label column means, and this data has none. Leave it out, or "
            f"name the column with {HOW_TO_NAME_THE_LABEL}."
        )
    if "is_impossible" in roles:
        return _labels_in(table[roles["is_impossible"]].rename(task.other), task, None)
    return pd.Series(index=table.index, dtype="str")


def _labels_in(column: pd.Series, task: Task, labels: Meanings) -> pd.Series:
    meanings = yes_and_no(column.name, task) | stated_meanings(labels, task)
    return to_labels(column, task, meanings, HOW_TO_STATE_LABELS)


def _catch_all_label(table: pd.DataFrame, task: Task, roles: Roles, labels: Meanings) -> str | None:
    """In NLI data with two labels, the one that stands for all that is not entailment.

    SciTail calls it neutral, and some fact-checking sets call it refuted. A model that gives the
    third label has rightly rejected such a pair. If `labels` names all three, the data has three.
    """
    if task.other in task.labels or "label" not in roles:
        return None
    stated = stated_meanings(labels, task)
    found = {label_of(text, task, stated) for text in as_text(table[roles["label"]]).unique()}
    known = {*found, *stated.values()} - {None}
    others = known - {task.suggested}
    if task.suggested in known and len(others) == 1 and task.other not in others:
        return others.pop()
    return None


def _with_answers(
    pairs: pd.DataFrame, table: pd.DataFrame, task: Task, roles: Roles
) -> pd.DataFrame:
    """Add the gold answers. Without a label column, they also say which rows are answerable."""
    starts = pd.Series("", table.index)
    if "answer_start" in roles:
        starts = as_text(table[roles["answer_start"]]).str.strip()
    answers = to_answers(pairs, table[roles["answers"]], starts)
    implied_labels = [task.suggested if found["text"] else task.other for found in answers]
    implied = pd.Series(implied_labels, pairs.index, "str")
    labels = pairs.label if "label" in roles else pairs.label.fillna(implied)
    disagree = labels.notna() & (labels != implied)
    if task.head == "span" and disagree.any():
        raise LexnbError(
            f"In rows {some(pairs.id[disagree])} the label and the answers disagree. For spans, "
            "an answerable question needs an answer, and an unanswerable one has none. Mend "
            "those rows, or pass task='answerability'."
        )
    return pairs.assign(label=labels, answers=answers)


def _check_rival_labels(table: pd.DataFrame, task: Task, roles: Roles, labels: Meanings) -> None:
    """Beside `gold` or `human_verdict`, a column called `label` may well be a model's. We do not guess."""
    chosen = roles.get("label")
    if chosen is None or plain(chosen) == plain("gold_label"):  # that name leaves no doubt
        return
    for rival in table.columns.drop(chosen):
        name = plain(rival)
        if name not in map(plain, LABELS) and not (task is NLI and VERDICTS.fullmatch(name)):
            continue
        try:
            theirs = _labels_in(table[rival], task, labels)
        except LexnbError:
            if not name.startswith(("gold", "human")):
                continue  # it holds something else
            theirs = as_text(table[rival])  # a column so called is a rival, whatever it holds
        if not theirs.equals(_gold_labels(table, task, roles, labels)):
            raise LexnbError(
                f"The columns {chosen!r} and {rival!r} could each be the gold label, and they "
                f"differ. To say which it is, use {HOW_TO_NAME_THE_LABEL}."
            )
