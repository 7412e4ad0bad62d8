"""Each notebook's parameters. Notebooks, studies and the public functions all validate with these classes."""

import ast
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from lexnb.data.groups import THRESHOLD
from lexnb.data.tasks import get_task
from lexnb.errors import LexnbError
from lexnb.store.values import (
    Count,
    Data,
    LabelNames,
    Listed,
    Params,
    Parsed,
    Positive,
    Precision,
    Rate,
    Seed,
    Share,
    Text,
    Whole,
)

TINY = "google/bert_uncased_L-2_H-128_A-2"
SEEN = ["ln_passive", "le_passive", "ln_conjunction", "le_conjunction"]  # HANS subcases that a dose adds
UNSEEN = ["ln_subject/object_swap", "ln_preposition", "ln_relative_clause"]
UNSEEN += ["le_relative_clause", "le_around_prepositional_phrase", "le_around_relative_clause"]

Length = Annotated[int, Field(ge=16)]
DataSets = Annotated[Annotated[list[Data], Field(min_length=1)] | None, Listed]
Models = Annotated[list[Text], Field(min_length=1), Listed]
Rates = Annotated[Rate | dict[Rate, list[Seed]], Parsed]
Stages = Annotated[list[Positive], Listed]


class Running(Params):
    out: Text = "runs"
    device: str = "auto"
    precision: Precision = "auto"
    allow_pickle: bool = False

    @property
    def stated_precision(self) -> str | None:
        """Only a precision that was asked for is part of a run's identity."""
        return None if self.precision == "auto" else self.precision


class Finetune(Running):
    lists = {"train", "evaluate", "inputs", "probe_at"}

    model: Text = TINY
    task: str = "nli"
    train: DataSets = None
    evaluate: DataSets = None
    inputs: Annotated[Annotated[list[str], Field(min_length=1)] | None, Listed] = None
    epochs: Count = 6
    seed: Seed = 1
    learning_rate: Rates = 2e-5
    warmup: Share = 0.06
    batch_size: Count = 32
    max_length: Length | None = None
    stride: Whole = 128
    probe_at: Stages = [0.5]
    threshold: Share = THRESHOLD
    save_model: bool = True
    scratch: Text | None = None
    checkpoint_minutes: Positive = 15

    @model_validator(mode="after")
    def _resolve(self) -> Self:
        task = get_task(self.task)
        self.train = self.train or [Data(data=task.train)]
        self.evaluate = self.evaluate or [Data(data=task.train), Data(data=task.diagnostic)]
        self.max_length = self.max_length or task.max_length
        self.inputs = sorted(set(self.inputs or [])) if task.hidden(self.inputs) else None
        if max(self.probe_at, default=0) > self.epochs:
            raise LexnbError(f"probe_at is in epochs, and {max(self.probe_at)} is past the last, {self.epochs}.")
        self.rate()
        return self

    def rate(self) -> float:
        """This seed's learning rate. The paper pairs them: `{2e-5: [1, 2, 3], 3e-5: [4, 5, 6]}`."""
        if not isinstance(self.learning_rate, dict):
            return self.learning_rate
        rates = [rate for rate, seeds in self.learning_rate.items() if self.seed in seeds]
        if len(rates) != 1:
            raise LexnbError(f"learning_rate must list seed {self.seed} under one rate: {self.learning_rate}.")
        return rates[0]


class Remedies(Finetune):
    train: DataSets = [Data(data="mnli", limit=3000)]
    evaluate: DataSets = [
        Data(data="mnli", limit=1000),
        Data(data="hans", name="hans_unseen", limit=1200, where={"subcase": UNSEEN}),
        Data(data="probes"),
    ]
    learning_rate: Rates = 3e-5
    probe_at: Stages = []
    save_model: bool = False
    remedy: Literal["dose", "multi_task", "distillation", "product_of_experts"] = "dose"
    dose: Whole = 100
    added: Data = Data(data="hans", where={"subcase": SEEN})
    auxiliary: Data = Data(data="paws_wiki", split="validation", limit=1000)
    teacher: Text = "FacebookAI/roberta-large-mnli"

    def plain(self) -> dict[str, Any]:
        """The arguments of `lexnb.finetune` for the run with no remedy."""
        return {name: getattr(self, name) for name in Finetune.model_fields}

    def needs(self, load: Callable[..., Any]) -> list[str]:
        """Load the data that the notebook will, so that a study fetches it first. Returns the models to fetch."""
        for data in [*(self.train or []), *[self.added] * (self.remedy == "dose")]:
            load(data, self.task, "train")
        for data in self.evaluate or []:
            load(data, self.task, "validation")
        if self.remedy == "multi_task":
            load(self.auxiliary, None, "train")
        return [self.model, *[self.teacher] * (self.remedy == "distillation")]


class Audit(Running):
    data: Data = Data(data="mnli")
    split: str = "train"
    task: str | None = None
    dev: Data | None = None
    diagnostic: Data | None = None
    model: Text | None = TINY
    limit: Count = 30_000
    epochs: Count = 2
    seed: Seed = 1
    learning_rate: Rate = 3e-4

    def probing(self, task: str) -> Data | None:
        """The diagnostic set. For NLI it is by default the whole of HANS, which has all three heuristics."""
        default = "hans_all" if get_task(task).diagnostic == "hans" else "probes"
        return (self.diagnostic or Data(data=default)) if get_task(task).has_heur else None

    def needs(self, load: Callable[..., Any]) -> list[str]:
        task = load(self.data, self.task, self.split).attrs["task"]
        for data in filter(None, (self.dev, self.probing(task))):
            load(data, task, "validation")
        return [self.model] if self.model else []


class Diagnose(Running):
    lists = {"labels"}

    model: Any = None
    predictions: Any = None
    data: Data = Data(data="probes")
    task: str | None = None
    name: str | None = None
    limit: Count | None = None
    labels: LabelNames = None
    threshold: Share = THRESHOLD
    max_length: Length | None = None
    stride: Whole = 128

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if (self.model is None) == (self.predictions is None):
            raise LexnbError("Give either model (a hub id or a folder) or predictions (a file), and not both.")
        if self.task:
            get_task(self.task)
        return self


class PseudoPerplexity(Running):
    lists = {"rankers", "models"}

    data: Any = "wikipedia"
    column: str | None = None
    split: str = "train"
    sentences: Annotated[int, Field(ge=4)] = 3000
    share: Annotated[float, Field(gt=0, le=0.5)] = 0.2
    seed: Seed = 1
    rankers: Models = [f"openai-community/gpt2{size}" for size in ("", "-medium", "-large")]
    models: Models = [
        "google-bert/bert-base-uncased",
        "google-bert/bert-large-uncased",
        "FacebookAI/roberta-base",
        "FacebookAI/roberta-large",
    ]
    variant: Literal["original", "within_word_l2r"] = "original"
    precision: Precision = "float32"


class Tables(Params):
    out: Text = "runs"
    export: Text | None = None
    early: Positive = 1
    late: Positive | None = None


class Alsqa(Params):
    data: Data = Data(data="squad_v2")
    questions: Count = 50
    output: Text = "rewrites.jsonl"
    model: Text | None = None
    rewritten: Data = Data(data="alsqa")
    out: Text = "runs"


NOTEBOOKS: dict[str, type[Params]] = {
    "diagnose": Diagnose,
    "finetune": Finetune,
    "pseudo_perplexity": PseudoPerplexity,
    "tables": Tables,
    "alsqa": Alsqa,
    "audit": Audit,
    "remedies": Remedies,
}


def parameters(notebook: str, namespace: dict[str, Any]) -> Any:
    """Validate a notebook's `globals()`. Papermill only warns of a misspelt name; this refuses it."""
    kind = NOTEBOOKS[notebook]
    injected = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n")]
    names = {node.id for cell in injected for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Name)}
    return kind.check(**{name: namespace[name] for name in {*kind.model_fields, *names} if name in namespace})
