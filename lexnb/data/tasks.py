"""The tasks. Each is one record, and the rest of the package asks the record, not its name."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from lexnb.data.content import content_overlap
from lexnb.data.overlap import pair_overlap
from lexnb.data.ranking import wrong_share
from lexnb.errors import LexnbError, unknown

UNREADABLE = "unreadable"  # stands for a prediction that is no label, and is always wrong
TIE = "tie"  # the two texts of a triplet got the same score, which is wrong too


def plain(name: object) -> str:
    """A label or a column's name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", str(name).lower())


@dataclass(frozen=True, repr=False)
class Task:
    """What the pairs of a task are, and what their labels mean.

    Attributes:
        name: nli, paraphrase, answerability, span, choice or ranking.
        fields: what `text_a` and `text_b` are, in the order that a model reads them.
        labels: the outputs of a new head. A report's `p0`, `p1` and `p2` are in this order.
        suggested: the label that high overlap suggests.
        other: all the other labels, merged.
        measure: a function from a DataFrame of pairs to the overlap of each, as a report has it.
        context: if the two texts are rival choices, the columns that each is read after.
    """

    name: str
    fields: tuple[str, str]
    labels: tuple[str, ...]
    suggested: str
    other: str
    spellings: dict[str, str]  # from plain(another way to write a label) to that label
    measure: Callable[[pd.DataFrame], np.ndarray]
    train: str  # the paper's training set
    diagnostic: str  # the paper's diagnostic set
    probes: str  # the section of probes.yaml
    claim: int = 1  # which of the two texts is judged against the other
    head: Literal["classifier", "span", "choice", "ranking"] = "classifier"
    max_length: int = 512
    is_symmetric: bool = False  # a pair is the same with its two texts exchanged
    context: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"Task({self.name!r})"

    @property
    def has_heur(self) -> bool:
        """False for a choice between two texts, in which overlap suggests no label."""
        return self.head != "choice"

    @property
    def is_ranking(self) -> bool:
        """Here overlap suggests no one label, but whichever text shares more with the query."""
        return self.head == "ranking"

    @property
    def row_needs(self) -> str:
        """A row without this is left out. For messages."""
        return "a right text or a wrong one" if self.is_ranking else "a gold label"

    @property
    def has_questions(self) -> bool:
        return self.probes == "questions"

    @property
    def parts(self) -> dict[str, str]:
        """What a model can be kept from reading, and the column of each."""
        if self.context:
            return {name: name for name in self.context}
        return {self.fields[0]: "text_a", self.fields[1]: "text_b"}

    def hidden(self, inputs: Sequence[str] | None) -> list[str]:
        """The columns that are left blank for a model that reads only `inputs`."""
        if not inputs:
            return []
        known = [*self.parts, "warrant"] if self.context else list(self.parts)
        for name in inputs:
            if name not in known:
                raise unknown(f"input of {self.name}", name, known)
        if self.head == "span":
            raise LexnbError("A model for span cannot do without the question or passage.")
        if self.context and "warrant" not in inputs:
            raise LexnbError(f"A model for {self.name} cannot do without the warrant.")
        return [column for name, column in self.parts.items() if name not in inputs]

    def label(self, text: object) -> str | None:
        """The label that `text` spells, if any."""
        for label in (*self.labels, self.other):
            if plain(label) == plain(text):
                return label
        return self.spellings.get(plain(text))

    def correct(self, gold: pd.Series, prediction: pd.Series) -> pd.Series:
        """Whether each prediction is right. Where either side has two labels, both are merged.

        A prediction that is no label, such as a tie, is wrong.
        """
        is_label = prediction.isin([*self.labels, self.other])
        either_is_merged = (gold == self.other) | (prediction == self.other)
        neither_is_suggested = (gold != self.suggested) & (prediction != self.suggested)
        return (gold == prediction) | (is_label & either_is_merged & neither_is_suggested)


def _spelt(label: str, spellings: str) -> dict[str, str]:
    return dict.fromkeys(spellings.split(), label)


NLI = Task(
    name="nli",
    fields=("premise", "hypothesis"),
    labels=("entailment", "neutral", "contradiction"),
    suggested="entailment",
    other="non-entailment",
    spellings=_spelt("entailment", "entails entailed entail supports supported faithful grounded")
    | _spelt("non-entailment", "notentailment notentailed nonentailed noentailment")
    | _spelt("non-entailment", "unsupported notsupported unfaithful notfaithful")
    | _spelt("non-entailment", "ungrounded notgrounded hallucinated hallucination")
    | _spelt("contradiction", "contradicts contradictory refutes refuted")
    | _spelt("neutral", "notenoughinfo notenoughinformation nei"),
    measure=partial(pair_overlap, task="nli"),
    train="mnli",
    diagnostic="hans",
    probes="nli",
)
PARAPHRASE = Task(
    name="paraphrase",
    fields=("first text", "second text"),
    labels=("non-paraphrase", "paraphrase"),
    suggested="paraphrase",
    other="non-paraphrase",
    spellings=_spelt("paraphrase", "1 true yes duplicate equivalent isparaphrase")
    | _spelt("non-paraphrase", "0 false no notduplicate nonduplicate notequivalent notparaphrase"),
    measure=pair_overlap,
    train="qqp",
    diagnostic="paws_qqp",
    probes="paraphrase",
    is_symmetric=True,
)
ANSWERABILITY = Task(
    name="answerability",
    fields=("question", "passage"),
    labels=("unanswerable", "answerable"),
    suggested="answerable",
    other="unanswerable",
    spellings=_spelt("answerable", "1 true yes hasanswer")
    | _spelt("unanswerable", "0 false no notanswerable noanswer"),
    measure=content_overlap,
    train="squad_v2",
    diagnostic="alsqa",
    probes="questions",
    claim=0,
)
SPAN = replace(ANSWERABILITY, name="span", head="span", max_length=384)
CHOICE = Task(
    name="choice",
    fields=("first", "second"),
    labels=("first", "second"),
    suggested="first",
    other="second",
    spellings={"0": "first", "1": "second"},
    measure=lambda pairs: np.full(len(pairs), np.nan),
    train="arct",
    diagnostic="arct_adversarial",
    probes="",
    head="choice",
    is_symmetric=True,
    context=("claim", "reason"),
)
RANKING = replace(
    CHOICE,
    name="ranking",
    measure=wrong_share,
    train="",
    diagnostic="",
    probes="ranking",
    head="ranking",
    context=("query",),
)
TASKS = {task.name: task for task in (NLI, PARAPHRASE, ANSWERABILITY, SPAN, CHOICE, RANKING)}


def get_task(name: str) -> Task:
    if name not in TASKS:
        raise unknown("task", name, TASKS)
    return TASKS[name]
