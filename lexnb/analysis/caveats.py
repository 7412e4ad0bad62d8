"""What limits a score. A report says each caveat in full, and a table says it briefly."""

from dataclasses import dataclass

from lexnb.analysis import readings
from lexnb.analysis.intervals import FEWEST_TEMPLATES
from lexnb.analysis.names import listed
from lexnb.analysis.readings import Reading
from lexnb.data.dataset import DataInfo, DataRecord
from lexnb.data.tasks import get_task
from lexnb.store.records import Control, Scores

FEW_PAIRS = 100
ABOVE_CHANCE = (readings.LEANS, readings.OVER_CORRECTS, readings.ROBUST, readings.WEAK)


@dataclass(frozen=True)
class Caveat:
    brief: str
    full: str


def caveats(
    data: DataRecord, scores: Scores, control: Control | None, reading: Reading
) -> list[Caveat]:
    return on_the_scores(data, scores) + _on_the_reading(control, reading)


def on_the_scores(data: DataRecord, scores: Scores) -> list[Caveat]:
    found = on_the_data(data)
    if get_task(data.task).has_heur:
        found = _on_the_sides(data, scores) + found
    if scores.unreadable:
        full = (
            f"Warning: {scores.unreadable:,} of {scores.pairs:,} answers could not be read as a "
            "label, and are scored as wrong."
        )
        found.insert(0, Caveat(f"{scores.unreadable:,} unreadable answers", full))
    return found


def briefly(found: list[Caveat], notes: list[str]) -> list[str]:
    """Caveats and a report's notes, as a table's note lists them."""
    return [caveat.brief for caveat in found if caveat.brief] + [note.rstrip(".") for note in notes]


def each_once(notes_of: dict[str, list[str]]) -> list[str]:
    """Several systems' notes, each once, with the systems that it is about unless that is all."""
    names_of: dict[str, list[str]] = {}
    for name, notes in notes_of.items():
        for note in dict.fromkeys(notes):
            names_of.setdefault(note, []).append(str(name))
    said = []
    for note, names in names_of.items():
        is_of_all = len(names) == len(notes_of)
        said.append(note if is_of_all else f"{listed(names)}: {note}")
    return said


def _on_the_sides(data: DataRecord, scores: Scores) -> list[Caveat]:
    found = []
    counted = scores.n_consistent + scores.n_inconsistent
    fewest = min(scores.n_consistent, scores.n_inconsistent)
    if data.threshold:
        full = (
            f"{counted:,} of {data.size:,} pairs have overlap of at least {data.threshold}, "
            "and only those count toward HEUR."
        )
        found.append(Caveat(f"{counted:,} pairs count", full))
    if 0 < fewest < FEW_PAIRS:
        full = f"Warning: a side has only {fewest} pairs. Under {FEW_PAIRS}, HEUR is rough."
        found.append(Caveat(f"only {fewest} on one side", full))
    if scores.templates is not None and scores.templates < FEWEST_TEMPLATES:
        full = (
            f"There are too few templates for an interval over them: a side has "
            f"{scores.templates}, and {FEWEST_TEMPLATES} are needed. The interval over pairs "
            "holds for these templates only."
        )
        found.append(Caveat("too few templates", full))
    if data.unspaced and get_task(data.task).has_questions:
        full = (
            f"{data.unspaced:,} pairs are written without spaces. Content overlap is for English, "
            "so it is not measured for such questions."
        )
        found.append(Caveat("overlap not measured for all", full))
    elif data.unspaced:
        full = (
            f"{data.unspaced:,} pairs are written without spaces, so their overlap is measured by "
            "character."
        )
        found.append(Caveat("overlap by character", full))
    return found


def on_the_data(data: DataRecord) -> list[Caveat]:
    found = []
    if data.seen_in_training:
        full = f"Warning: {data.seen_in_training:,} of these pairs are also in the training data."
        found.append(Caveat(f"{data.seen_in_training:,} pairs also in training", full))
    if data.unreviewed:
        full = (
            f"Warning: {data.unreviewed:,} of these pairs were made by rules, and nobody has "
            "reviewed them. Some of their labels may be wrong."
        )
        found.append(Caveat(f"{data.unreviewed:,} pairs not reviewed", full))
    return found + on_the_rows(data, data.size)


def on_the_rows(data: DataInfo, size: int) -> list[Caveat]:
    """How these rows fall short of the whole data set."""
    found = []
    if data.excluded:
        full = f"{data.excluded:,} rows were left out by their ids."
        found.append(Caveat(f"{data.excluded:,} rows excluded", full))
    if data.selection:
        full = f"These are not all of the pairs: they were chosen by {data.selection}."
        found.append(Caveat(f"chosen by {data.selection}", full))
    if data.sampled_from:
        full = f"This is a sample of {size:,} from {data.sampled_from:,}."
        found.append(Caveat(f"a sample from {data.sampled_from:,}", full))
    if data.partial:
        full = f"This copy of the data is partial: {data.partial}."
        found.append(Caveat("partial data", full))
    if data.unlabelled:
        lacked = get_task(data.task).row_needs
        full = f"{data.unlabelled:,} rows were left out, because they lack {lacked}."
        found.append(Caveat(f"{data.unlabelled:,} unlabelled rows left out", full))
    return found


def _on_the_reading(control: Control | None, reading: Reading) -> list[Caveat]:
    found = []
    if control is None and reading.name in (readings.LEANS, readings.OVER_CORRECTS):
        full = (
            "There is no control: the model's answers to ordinary pairs are not known. "
            "A bias toward one answer would look the same."
        )
        found.append(Caveat("no control", full))
    if reading.name in ABOVE_CHANCE and readings.can_do_task(control) is False:
        full = "Warning: it is above chance on these pairs, but not clearly so on ordinary ones."
        found.append(Caveat("weak on the control", full))
    if reading.uncertain:
        doubt = "on more pairs or templates, this model could get another reading"
        if reading.name == readings.CANNOT:
            doubt = "the control is too small to tell a weak model from a lucky coin"
        full = f"The reading is uncertain: {doubt}."
        found.append(Caveat("", full))  # a table marks the reading itself
    return found


def on_training(train: list[DataRecord]) -> list[Caveat]:
    found = []
    for data in train:
        if data.partial and not data.sampled_from:  # a sample's size already says that
            full = f"The training copy of {data.name} is partial: {data.partial}."
            found.append(Caveat("partial training data", full))
    return found
