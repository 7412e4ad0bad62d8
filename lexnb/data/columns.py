"""Give a table the columns that lexnb works with: id, text_a, text_b and label."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from lexnb.data.tasks import Task, plain
from lexnb.errors import LexnbError, some, unknown

MAX_CHARACTERS = 100_000
TEXTS = [
    ("text_a", "text_b"),
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("question1", "question2"),
    ("question", "context"),
    ("question", "passage"),
    ("text1", "text2"),
    ("sentence_a", "sentence_b"),
    ("warrant0", "warrant1"),
]
LABELS = ["gold_label", "label", "is_duplicate", "labels", "gold", "answerable", "correctLabelW0orW1"]
IDS = ["pairID", "id", "idx", "pair_id", "uid", "index"]
SLICES = ["heuristic", "subcase", "template"]
NO_LABEL = {"", "-", "-1"}
BYTES_LITERAL = re.compile(r"""b'.*'|b".*\"""")


def find(header: Sequence[Any], names: Sequence[str]) -> Any:
    """The column that goes by the earliest of `names`, in any letter case, or None."""
    for name in names:
        found = [column for column in header if plain(column) == plain(name)]
        if len(found) > 1:
            raise LexnbError(f"Several columns could be {name!r}: {some(found)}. Rename all but one.")
        if found:
            return found[0]
    return None


def text_columns(header: Sequence[Any], named: Mapping[str, str]) -> list[Any] | None:
    names = {plain(column) for column in header}
    for usual in TEXTS:
        wanted = [named.get("text_a", usual[0]), named.get("text_b", usual[1])]
        if names >= set(map(plain, wanted)):
            return [find(header, [name]) for name in wanted]
    return None


def as_text(values: pd.Series) -> pd.Series:
    """Cells as strings. A spreadsheet's 7.0 is the 7 that was typed, and an empty cell is the empty string."""
    if values.dtype != "str":
        values = values.astype(object).map(lambda v: str(int(v)) if isinstance(v, float) and v.is_integer() else v)
        values = values.map(str, na_action="ignore")
    return values.fillna("").astype("str")


def to_labels(values: pd.Series, task: Task, mapping: Mapping[Any, str] | Sequence[str] | None) -> pd.Series:
    """Label names. Rows that have no gold label (`-`, `-1` or nothing) come back as missing."""
    pairs = mapping.items() if isinstance(mapping, Mapping) else enumerate(mapping or [])
    stated = {str(key).strip().lower(): name for key, name in pairs}
    text = as_text(values).str.strip().str.lower().str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
    names = {value: task.label(stated.get(value, value)) for value in set(text.unique()) - (NO_LABEL - set(stated))}
    strange = sorted(value for value, name in names.items() if name is None)
    if strange and all(value.isdigit() and value not in stated for value in strange):
        raise LexnbError(
            f"The labels {some(strange)} are numbers, which mean different things in different files. Say what "
            f"they mean, as in lexnb.load(data, labels={dict(enumerate(task.labels))})."
        )
    if strange:
        raise LexnbError(
            f"{some(stated.get(value, value) for value in strange)} cannot be read as labels of {task.name}, which "
            f"has {', '.join(dict.fromkeys((*task.labels, task.other)))}. Check task=, or map them with labels={{...}}."
        )
    return text.map(names).astype("str")


def _listed_answers(value: Any, passage: str) -> list[tuple[Any, Any]]:
    if isinstance(value, str) and re.match(r"""\s*(\[\s*\]\s*$|[\[{].*["']text["'])""", value, re.DOTALL):
        value = ast.literal_eval(value) if "'text'" in value else json.loads(value)
    if isinstance(value, Mapping):
        return list(zip(value["text"], value["answer_start"], strict=True))
    if pd.api.types.is_list_like(value):
        return [(a, passage.find(a)) if isinstance(a, str) else (a["text"], a["answer_start"]) for a in value]
    return [] if pd.isna(value) or value == "" else [(str(value), passage.find(str(value)))]


def to_answers(value: Any, passage: str, row: str) -> dict[str, list[Any]]:
    """One row's answers as {text, answer_start}, from the hub's layout, SQuAD's, or a cell with the answer's text."""
    try:
        found = [(text + "", int(start)) for text, start in _listed_answers(value, passage)]
    except (ValueError, TypeError, KeyError, SyntaxError, OverflowError):
        raise LexnbError(f"In row {row!r} each answer needs a text and a whole answer_start: {value!r:.80}") from None
    for text, start in found:
        if start < 0 or passage[start : start + len(text)] != text:
            raise LexnbError(f"In row {row!r} the answer {text!r} is not in the passage where it is said to be.")
    return {"text": [text for text, _ in found], "answer_start": [start for _, start in found]}


def _texts(values: pd.Series, ids: pd.Series) -> pd.Series:
    texts = as_text(values)
    if len(texts) and all(BYTES_LITERAL.fullmatch(text) for text in texts):  # as PAWS-QQP's script writes them
        texts = texts.map(lambda text: ast.literal_eval(text).decode("utf-8"))
    if (long := texts.str.len() > MAX_CHARACTERS).any():
        raise LexnbError(f"A text may have {MAX_CHARACTERS:,} characters. Shorten rows {some(ids[long])}.")
    return texts


def to_pairs(table: pd.DataFrame, task: Task, named: Mapping[str, str], labels: Any) -> pd.DataFrame:
    header = list(table.columns)
    for role, column in named.items():
        if role not in (roles := ["id", "text_a", "text_b", "label", "answers", *task.context]):
            raise unknown("key in columns=", role, roles)
        if find(header, [column]) is None:
            raise unknown("column", column, header)
    usual = {"id": IDS, "label": LABELS, "answers": ["answers", "answer"]}
    usual |= {name: [name] for name in (*SLICES, *task.context)}
    if task.probes != "questions":
        del usual["answers"]
    where = {role: find(header, [named[role]] if role in named else names) for role, names in usual.items()}
    texts = text_columns(header, named)
    if texts is None or (where["label"] is None and where.get("answers") is None):
        raise LexnbError(
            f"Cannot tell which of the columns {some(header, 12)} hold the {'label' if texts else 'two texts'}. "
            "Name them, as in lexnb.load(data, columns={'text_a': ..., 'text_b': ..., 'label': ...})."
        )
    ids = as_text(table.index.to_series() if where["id"] is None else table[where["id"]]).str.strip()
    if ids.duplicated().any():
        raise LexnbError(f"Ids must differ, and {some(ids[ids.duplicated()].unique())} come twice in {where['id']!r}.")
    pairs = pd.DataFrame({"id": ids, "text_a": _texts(table[texts[0]], ids), "text_b": _texts(table[texts[1]], ids)})
    if where.get("answers") is not None:
        answers = [to_answers(*row) for row in zip(table[where["answers"]], pairs.text_b, ids, strict=True)]
        pairs["label"] = pd.array([task.suggested if a["text"] else task.other for a in answers], dtype="str")
        pairs["answers"] = answers
    if where["label"] is not None:
        pairs["label"] = to_labels(table[where["label"]], task, labels)
    for name in task.context:
        if where[name] is None:
            raise LexnbError(f"The {task.name} task needs a {name} column. Add one, or name it with columns=.")
        pairs[name] = _texts(table[where[name]], ids)
    for name in SLICES:
        if where[name] is not None:
            pairs[name] = as_text(table[where[name]])
    used = {*texts, *where.values(), *pairs.columns}
    return pd.concat([pairs, table[[column for column in header if column not in used]]], axis=1)
