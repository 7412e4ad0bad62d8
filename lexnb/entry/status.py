"""Where a results folder stands, and what a study would do. Neither needs data or models."""

from collections import Counter
from pathlib import Path

from lexnb.analysis.published import paper_name, published
from lexnb.data.sources import SOURCES
from lexnb.entry.finetune import latest
from lexnb.errors import LexnbError
from lexnb.store.runs import completed, is_running, read_json, read_record
from lexnb.store.study import KINDS, Entry, Study

STATES = ["done", "running", "failed", "waiting", "blocked"]
BYTES_PER_SCORE, BYTES_PER_NOTEBOOK, USUAL_ROWS = 10, 2e6, 10_000


def doing(folder: Path) -> str:
    """What a run is doing, or nothing if it is not running."""
    if not is_running(folder):
        return ""
    state = read_json(folder / "progress.json")
    return f"epoch {state['summary'][-1]['stage']:g} of {state['epochs']}" if "summary" in state else "running"


def _state(folder: Path) -> tuple[str, str]:
    record = read_record(folder) or read_json(folder / "progress.json")
    scores = latest(record["summary"], record["evaluate"]) if {"summary", "evaluate"} <= set(record) else ""
    if "finished" in record:
        return "done", scores
    if now := doing(folder):
        return "running", f"{now}: {scores}" if scores else ""
    if failure := read_json(folder / "failure.json"):
        return "failed", failure["error"]
    return "waiting", "will resume from its checkpoint" if "saved_step" in record else ""


def status(out: Path) -> list[tuple[str, str, str]]:
    """The state, label and latest news of every run in or under `out`, with those that a study still has to start."""
    if not out.is_dir():
        raise LexnbError(f"There is no results folder {out}. Give the folder that `lexnb run` wrote to.")
    started = {path.parent for name in ("run", "progress", "failure", "attempt") for path in out.rglob(f"{name}.json")}
    labels, blocked = dict[Path, str](), []
    for path in sorted(out.rglob("studies/*.json")):
        for entry in read_json(path)["entries"]:
            if "blocked" in entry:
                blocked.append(("blocked", entry["label"], entry["blocked"]))
            else:
                labels[path.parent.parent / entry["folder"]] = entry["label"]
    labels |= {folder: folder.name for folder in sorted(started - set(labels))}
    found = [(_state(folder), label) for folder, label in labels.items()]
    return [(state, label, news) for (state, news), label in found] + blocked


def print_status(out: Path) -> None:
    rows = status(out)
    for state, label, news in sorted(rows, key=lambda row: STATES.index(row[0])):
        print(f"{state:<8} {label}" + (f"  |  {news}" if news else ""))
    counts = Counter(state for state, *_ in rows)
    print(", ".join(f"{counts[state]} {state}" for state in STATES))


def _disk(entry: Entry, weights: dict[str, float]) -> tuple[float, float]:
    """Roughly the bytes that a run keeps, and those that its checkpoint takes while it is replaced."""
    if entry.notebook not in ("finetune", "remedies"):
        return BYTES_PER_NOTEBOOK, 0
    params, size = entry.params, weights.get(paper_name(entry.params.model), weights["BERT base"])
    named = [(data, SOURCES.get(str(data.data))) for data in params.evaluate]
    rows = sum(data.limit or (source.files["validation"].rows if source else USUAL_ROWS) for data, source in named)
    scores = rows * (params.epochs + len(params.probe_at)) * BYTES_PER_SCORE
    return BYTES_PER_NOTEBOOK + scores + size * params.save_model, 2 * 3 * size  # weights and Adam's two moments


def print_dry_run(study: Study) -> None:
    recorded = [(record["kind"], record.get("parameters", {})) for _, record in completed(study.out)]
    recorded += [(kind, used | {"save_model": False}) for kind, used in recorded]  # a kept model does no harm
    done = {entry.number for entry in study.entries if (KINDS.get(entry.notebook), entry.params.public()) in recorded}
    done |= {entry.number for entry in study.entries if "finished" in read_json(entry.errand_folder / "progress.json")}
    for entry in study.entries:
        print(f"{entry.number:>4} {'done' if entry.number in done else 'to do':<6} {entry.label}")
    print()
    for notebook, count in Counter(entry.notebook for entry in study.entries).items():
        finished = sum(entry.notebook == notebook and entry.number in done for entry in study.entries)
        print(f"{notebook}: {count} run{'s' * (count > 1)}, {finished} done")
    print("tables: 1 run, made afresh each time")
    weights = {f"{row.family} {row.variant}": 4e6 * row.million_parameters for row in published("models").itertuples()}
    sizes = [_disk(entry, weights) for entry in study.entries if entry.number not in done] or [(0, 0)]
    print(
        f"Disk: about {sum(kept for kept, _ in sizes) / 1e9:.2f} GB more in {study.out}, and up to "
        f"{max(checkpoint for _, checkpoint in sizes) / 1e9:.1f} GB of checkpoints for each run under way. "
        "Downloads are extra; a model that the paper does not have is taken to be the size of BERT-base."
    )
