"""What a diagnosis returns."""

import json
import os
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from textwrap import indent
from typing import Any

import pandas as pd

from lexnb.analysis import advice, readings
from lexnb.analysis.caveats import briefly, caveats
from lexnb.analysis.examples import to_stored
from lexnb.analysis.scores import CONSISTENT, INCONSISTENT, or_nan, score_examples
from lexnb.analysis.table import Table
from lexnb.data.dataset import SLICES, DataRecord, fingerprint
from lexnb.data.tasks import get_task
from lexnb.errors import LexnbError, unknown
from lexnb.paths import SUFFIXES, expand, write_text
from lexnb.store.plans import Plan
from lexnb.store.records import Control, RunRecord, Summary, digest
from lexnb.values import Params

SLICE_SCORES = [
    *("pairs", "accuracy", "n_consistent", "n_inconsistent"),
    *("consistent", "inconsistent", "heur", "balanced_accuracy", "overall"),
]


class _When(Params):
    seed: int | None
    stage: float | None


@dataclass(repr=False, eq=False)
class Report:
    """One model on one data set. Scores are in points, 0 to 100.

    Attributes:
        consistent: accuracy on the pairs whose label is the one that overlap suggests.
        inconsistent: accuracy on the pairs where overlap misleads.
        heur: the first minus the second.
        balanced_accuracy: their mean, which counts only the high-overlap pairs.
        accuracy: on all the pairs, also those below the threshold.
        overall: balanced accuracy on all the pairs, whatever their overlap: the mean of the
            accuracies on the suggested label and on the others, merged.
            For triplets it is `accuracy`.
        overall_interval: 95% for that.
        interval: 95% for HEUR, over pairs.
        auc: the chance that a pair with the suggested label outscores one without, between the
            two sides. No cut-off moves it, and 50 is chance. It is None without scores, and so is
            its 95% `auc_interval`.
        log_odds: whether `examples.score` is in log-odds.
        cutoff: from where the model gave the suggested label, on the scale of `cutoff=`: a
            probability if `log_odds`, and otherwise a score.
        window: how many sentences of the evidence were read at a time, if `window=` was given.
        unreadable: how many answers were no label. They are scored as wrong.
        reading: what the scores say, such as `leans on overlap`; `explanation` is a sentence on it.
        uncertain: whether an interval leaves room for another reading.
        control: the model's `accuracy` on ordinary pairs, where it is known. 50 is chance.
        can_do_task: whether that is clearly above chance, or None with no control.
        examples: the pairs, with `prediction`, `correct` and `consistent` (missing below the
            threshold).
        constant: whether the model gave one answer to all that it was shown, here and elsewhere.
        notes: what happened in scoring, such as pairs that were cut.
    """

    examples: pd.DataFrame
    model: str
    dataset: DataRecord
    control: Control | None = None
    constant: bool = False
    notes: list[str] = field(default_factory=list)
    seed: int | None = None
    stage: float | None = None
    # If the user gave no name, `model` is our guess at one, and this tells its namesakes apart.
    identity: str | None = None
    cutoff: float | None = None
    log_odds: bool = False
    window: int | None = None

    def __post_init__(self) -> None:
        self.task = self.dataset.task
        self.scores = score_examples(self.examples, get_task(self.task))
        self.accuracy = self.scores.accuracy
        self.overall = or_nan(self.scores.overall)
        self.overall_interval = (or_nan(self.scores.overall_low), or_nan(self.scores.overall_high))
        self.consistent = or_nan(self.scores.consistent)
        self.inconsistent = or_nan(self.scores.inconsistent)
        self.heur = or_nan(self.scores.heur)
        self.balanced_accuracy = or_nan(self.scores.balanced_accuracy)
        self.interval = (or_nan(self.scores.heur_low), or_nan(self.scores.heur_high))
        self.n_consistent = self.scores.n_consistent
        self.n_inconsistent = self.scores.n_inconsistent
        self.exact_match = self.scores.exact_match
        self.f1 = self.scores.f1
        self.auc = self.scores.auc
        self.unreadable = self.scores.unreadable

        self._reading = readings.read(self.scores, self.control, self.dataset)
        self.reading = self._reading.name
        self.uncertain = self._reading.uncertain
        self.explanation = readings.explain(self.reading, self.scores)
        self.can_do_task = readings.can_do_task(self.control)

    @property
    def data(self) -> dict[str, Any]:
        """The data set's name, size, fingerprint and threshold."""
        return self.dataset.as_dict()

    @property
    def template_interval(self) -> tuple[float, float] | None:
        """95% for HEUR over templates, where the pairs come from six or more a side."""
        if self.scores.template_low is None or self.scores.template_high is None:
            return None
        return self.scores.template_low, self.scores.template_high

    @property
    def auc_interval(self) -> tuple[float, float] | None:
        """95% for the AUC, over templates too where there are six or more a side."""
        if self.scores.auc_low is None or self.scores.auc_high is None:
            return None
        return self.scores.auc_low, self.scores.auc_high

    @property
    def warnings(self) -> list[str]:
        """The notes, and what limits these scores, such as few pairs, a sample or partial data."""
        limits = caveats(self.dataset, self.scores, self.control, self._reading)
        return [*self.notes, *(caveat.full for caveat in limits)]

    @property
    def brief_warnings(self) -> list[str]:
        """The warnings in a few words each, for a table."""
        return briefly(caveats(self.dataset, self.scores, self.control, self._reading), self.notes)

    @property
    def kinds(self) -> Table:
        """Accuracy on four kinds of pair, with many shared words or few, and either label."""
        return advice.kinds(self.examples, self.dataset)

    @property
    def errors(self) -> str:
        """The two errors in the task's words, such as false claims accepted and true ones rejected."""
        return advice.errors(self.examples, get_task(self.task))

    @property
    def verdict(self) -> str:
        """The reading, the two errors and the step to try next, in plain sentences."""
        if not get_task(self.task).has_heur:
            return self.errors
        step = advice.next_step(
            self.examples, self.dataset, self.reading, self.log_odds, self.window
        )
        return f"{self.explanation} {self.errors} {step}".strip()

    @property
    def title(self) -> str:
        model = self.model
        if self.seed is not None:
            model += f", seed {self.seed}"
        if self.stage is not None:
            model += f", epoch {self.stage:g}"
        return f"{model} on {self.dataset.name}: {self._reading}"

    def by(self, column: str) -> pd.DataFrame:
        """The scores for each value of a column of `examples`, such as `subcase`."""
        if column not in self.examples:
            raise unknown("column", column, self.examples.columns)
        names = SLICE_SCORES if self.f1 is None else [*SLICE_SCORES, "exact_match", "f1"]
        without_templates = self.examples.assign(template="")  # a slice has no interval
        rows = {}
        for value, examples in without_templates.groupby(self.examples[column], dropna=False):
            scores = score_examples(examples, get_task(self.task))
            rows[value] = [or_nan(getattr(scores, name)) for name in names]
        return pd.DataFrame.from_dict(rows, "index", columns=names).rename_axis(column)

    def save(
        self,
        out: str | os.PathLike[str],
        model: str | None = None,
        seed: int | None = None,
        stage: float | None = None,
    ) -> Path:
        """Record this report as a run, so that it reaches the tables. Returns the run's folder.

        Args:
            out: the results folder.
            model: a name. Reports that you give one name share a median over their seeds, and of
                two with the same seed, stage and data set, the later counts. With no name here or
                in `diagnose`, different models are kept apart even if their files are called alike.
            seed: the seed that the model was trained with.
            stage: how long it was trained, in epochs.

        Example:
            >>> report.save("runs", model="ours", seed=1, stage=3)
        """
        name = str(model or self.model)
        when = _When.check(
            seed=self.seed if seed is None else seed, stage=self.stage if stage is None else stage
        )
        seed, stage = when.seed, when.stage
        setting = {"model": name, "task": self.task}
        if self.identity and not model:
            setting["subject"] = self.identity
        answers = fingerprint(self.examples, ["id", "prediction", "confidence", "start", "end"])
        outputs = [digest([self.data, stage, answers, fingerprint(self.examples, SLICES)])]
        record = RunRecord(
            kind="report", model=name, task=self.task, seed=seed, evaluate=[self.dataset]
        )
        plan = Plan(expand(out), record, {**setting, "seed": seed}, outputs, setting)
        with plan.claim():
            self.finish(plan, stage)
        return plan.folder

    def summary(self, stage: float | None) -> Summary:
        return Summary(
            **dict(self.scores),
            data=self.dataset.name,
            stage=stage,
            constant=self.constant,
            control=self.control,
            cutoff=self.cutoff,
            log_odds=self.log_odds,
            window=self.window,
        )

    def finish(self, plan: Plan, stage: float | None = None, **details: object) -> None:
        """Complete a planned run with this report."""
        plan.finish(
            to_stored(self.examples, self.dataset, stage),
            summary=[self.summary(stage)],
            notes=self.notes,
            **details,
        )

    def write_predictions(self, path: str | os.PathLike[str]) -> None:
        """Write the predictions in the official HANS format (CSV) or, for spans, SQuAD's (JSON).

        Those formats have answers and no scores. `save` keeps both.
        """
        if expand(path).is_dir():
            raise LexnbError(f"{path} is a folder. Give the name of the file to write.")
        task, examples = get_task(self.task), self.examples
        endings = [".json"] if task.head == "span" else [".csv", ".txt", ".tsv"]
        ending = expand(path).suffix.lower()
        if ending in (*SUFFIXES, ".gz") and ending not in endings:
            raise LexnbError(f"lexnb does not write {ending} here. End the name in {endings[0]}.")
        if task.head == "span":
            write_text(expand(path), json.dumps(self._answers_by_id()))
            return
        labels = examples.prediction
        if (examples.label == task.other).any():  # the data has two labels, so these must too
            others = [label for label in task.labels if label != task.suggested]
            labels = labels.mask(labels.isin(others), task.other)
        table = pd.DataFrame({"pairID": examples.id, "gold_label": labels})
        write_text(expand(path), table.to_csv(index=False))

    def _answers_by_id(self) -> dict[str, str]:
        examples = self.examples
        if "answer" not in examples:
            raise LexnbError(
                "Writing answers needs the passages. Open the run with report(text=...)."
            )
        is_lost = (examples.answer == "") & (examples.prediction != get_task(self.task).other)
        if is_lost.any():
            raise LexnbError(
                f"{is_lost.sum():,} answers are no part of their passage, and their text was not "
                "kept. In the file they would look like refusals. Write it from a diagnosis that "
                "is made afresh, without out=."
            )
        return dict(zip(examples.id, examples.answer, strict=True))

    def _lines(self) -> list[tuple[str, str, str]]:
        """Each score's name, its value, and what it is."""
        task = get_task(self.task)
        lines: list[tuple[str, float | None, str]] = []
        on_all = f"accuracy on all {self.scores.pairs:,} pairs"
        if self._shows_kinds:
            what = f"{_within(*self.overall_interval)}; balanced {on_all}"
            lines.append(("Overall", self.overall, what))
        if self._shows_kinds or task.context:
            lines.append(("Accuracy", self.accuracy, f"plain {on_all}"))

        agrees, misleads = self._sides_in_words()
        intervals = f"{_within(*self.interval)} over pairs"
        if self.template_interval:
            intervals += "; {:z.1f} to {:z.1f} over templates".format(*self.template_interval)
        lines += [
            ("Consistent", self.consistent, f"accuracy on {self.n_consistent:,} pairs: {agrees}"),
            (
                "Inconsistent",
                self.inconsistent,
                f"accuracy on {self.n_inconsistent:,} pairs: {misleads}",
            ),
            ("HEUR", self.heur, intervals),
        ]
        name, what = "Balanced accuracy", "the mean of the two accuracies"
        if self._shows_kinds:  # Overall is a balanced accuracy too
            name = "Low overlap" if self.dataset.low_overlap else "High overlap"
            what = f"balanced accuracy on those {self.n_consistent + self.n_inconsistent:,} pairs"
        lines.append((name, self.balanced_accuracy, what))
        if self.auc_interval:
            what = f"{_within(*self.auc_interval)}; 50 is chance, at any cut-off"
            lines.append(("AUC", self.auc, what))
        if self.control and task.has_heur:
            what = f"balanced accuracy on {self.control.name}; 50 is chance"
            lines.append(("Control", self.control.accuracy, what))
        lines.append(("Exact match", self.exact_match, "of the answer's text"))
        lines.append(("F1", self.f1, "of the answer's words"))
        return [(name, f"{value:z.1f}", what) for name, value, what in lines if pd.notna(value)]

    def _sides_in_words(self) -> tuple[str, str]:
        task = get_task(self.task)
        if task.context:
            return advice.RIVAL_SIDES[CONSISTENT], advice.RIVAL_SIDES[INCONSISTENT]
        if self.dataset.low_overlap:
            return task.other, task.suggested
        return task.suggested, task.other

    @property
    def _shows_kinds(self) -> bool:
        return not advice.has_two_kinds(self.dataset) and not get_task(self.task).context

    def __repr__(self) -> str:
        lines = [f"  {name:<18}{value:>6}  {what}" for name, value, what in self._lines()]
        if self._shows_kinds:
            lines += ["", indent(repr(self.kinds), "  "), ""]
        return "\n".join([self.title, *lines, self.verdict, *self.warnings])

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><td style="text-align:left">{name}</td>'
            f'<td style="text-align:right"><b>{value}</b></td>'
            f'<td style="text-align:left">{escape(what)}</td></tr>'
            for name, value, what in self._lines()
        )
        kinds = self.kinds._repr_html_() if self._shows_kinds else ""
        warnings = "".join(f"<li>{escape(warning)}</li>" for warning in self.warnings)
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><b>{escape(self.title)}.</b> {escape(self.verdict)}</p>"
            f'<table class="dataframe" style="margin-bottom:1em">{rows}</table>'
            f"{kinds}<ul>{warnings}</ul></div>"
        )


def _within(low: float, high: float) -> str:
    return f"95%: {low:z.1f} to {high:z.1f}"
