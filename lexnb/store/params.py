"""Each notebook's parameters. Notebooks, studies and the public functions all validate with these classes."""

import ast
import os
import re
from pathlib import PureWindowsPath
from typing import Annotated, Any, ClassVar, Literal, Self

import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from lexnb.data.files import HUB_ID, SUFFIXES
from lexnb.data.groups import THRESHOLD
from lexnb.data.pairs import load
from lexnb.data.tasks import get_task
from lexnb.errors import LexnbError, unknown

TINY = "google/bert_uncased_L-2_H-128_A-2"


def _parsed(value: Any) -> Any:
    """`papermill -p` sends everything as a string, lists and mappings too."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return YAML(typ="safe").load(value)
        except YAMLError:
            raise ValueError("it is not a well-formed list or mapping") from None
    return value


def _listed(value: Any) -> Any:
    value = _parsed(value)
    return value if value is None or isinstance(value, list | tuple) else [value]


Parsed, Listed = BeforeValidator(_parsed), BeforeValidator(_listed)
Text = Annotated[str, BeforeValidator(lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value)]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Rate = Annotated[float, Field(gt=0, le=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Precision = Literal["auto", "float32", "bfloat16"]


class Params(BaseModel):
    model_config = ConfigDict(extra="forbid", protected_namespaces=())
    lists: ClassVar[set[str]] = set()  # parameters that take a list; a list for any other is a grid in a study

    @classmethod
    def check(cls, **values: Any) -> Self:
        """Validate and coerce, or raise a LexnbError that names the parameter."""
        for name in values.keys() - cls.model_fields.keys():
            raise unknown("parameter", name, cls.model_fields)
        try:
            return cls(**values)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first.get("ctx", {}).get("error")
            if isinstance(cause, LexnbError):
                raise cause from None
            got = "" if first["type"] == "missing" else f" (got {first['input']!r:.80})"
            raise LexnbError(f"Parameter {first['loc'][0]!r}: {first['msg']}{got}.") from None

    def public(self) -> dict[str, Any]:
        """The parameters as a run records them: no paths, no data, and nothing that cannot change a result."""
        private = {"out", "scratch", "checkpoint_minutes", "device"}
        private |= {name for name in ("data", "predictions") if isinstance(getattr(self, name, None), dict | list)}
        return dict(_scrubbed(self.model_dump(exclude=private)))

    def arguments(self) -> dict[str, Any]:
        return dict(self)


def _scrubbed(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _scrubbed(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_scrubbed(item) for item in value]
    if isinstance(value, str | os.PathLike):
        text = os.fspath(value)
        is_id = HUB_ID.fullmatch(text) and not text.removesuffix(".gz").endswith(SUFFIXES)
        return text if is_id or not re.search(r"^[/~.$]|^\w:|\\|/.*[/.]", text) else PureWindowsPath(text).name
    return value if isinstance(value, int | float) else f"<{type(value).__name__}>"


class Data(Params):
    """A data set: a name or a path, or a mapping of `lexnb.load`'s arguments with a `name` to show it under."""

    data: Any
    name: str | None = None
    split: str | None = None
    limit: Count | None = None
    where: dict[str, Any] | None = None
    exclude: list[str] | None = None
    columns: dict[str, str] | None = None
    labels: dict[str | int, str] | list[str] | None = None
    originals: bool | None = None
    size: Count | None = None
    seed: Seed | None = None
    counter_examples: Share | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        value = _parsed(value)
        for name in value.keys() - cls.model_fields.keys() if isinstance(value, dict) else ():
            raise unknown("option of a data set", name, cls.model_fields)
        return value if isinstance(value, dict | Data) else {"data": value}

    def is_probes(self) -> bool:
        return isinstance(self.data, str) and self.data == "probes"

    def load(self, task: str | None, split: str = "validation") -> pd.DataFrame:
        options: dict[str, Any] = {"split": split, "task": task}
        pairs = load(**options | {key: value for key, value in self if value is not None and key != "name"})
        if self.name or self.split not in (None, split):
            pairs.attrs["name"] = self.name or f"{pairs.attrs['name']}/{pairs.attrs['split']}"
        return pairs


class Running(Params):
    out: Text = "runs"
    device: str = "auto"
    precision: Precision = "auto"
    allow_pickle: bool = False


class Finetune(Running):
    lists = {"train", "evaluate", "probe_at"}

    model: Text = TINY
    task: str = "nli"
    train: Annotated[Annotated[list[Data], Field(min_length=1)] | None, Listed] = None
    evaluate: Annotated[Annotated[list[Data], Field(min_length=1)] | None, Listed] = None
    epochs: Count = 6
    seed: Seed = 1
    learning_rate: Annotated[Rate | dict[Rate, list[Seed]], Parsed] = 2e-5
    warmup: Share = 0.06
    batch_size: Count = 32
    max_length: Annotated[int, Field(ge=16)] | None = None
    stride: Annotated[int, Field(ge=0)] = 128
    probe_at: Annotated[list[Annotated[float, Field(gt=0)]], Listed] = [0.5]
    threshold: Share = THRESHOLD
    save_model: bool = True
    scratch: Text | None = None
    checkpoint_minutes: Annotated[float, Field(gt=0)] = 15

    @model_validator(mode="after")
    def _resolve(self) -> Self:
        task = get_task(self.task)
        self.train = self.train or [Data(data=task.train)]
        self.evaluate = self.evaluate or [Data(data=task.train), Data(data=task.diagnostic)]
        self.max_length = self.max_length or task.max_length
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


class Diagnose(Running):
    lists = {"labels"}

    model: Any = None
    predictions: Any = None
    data: Data = Data(data="probes")
    task: str | None = None
    name: str | None = None
    limit: Count | None = None
    labels: Annotated[list[str] | None, Listed] = None
    threshold: Share = THRESHOLD
    max_length: Annotated[int, Field(ge=16)] | None = None
    stride: Annotated[int, Field(ge=0)] = 128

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
    rankers: Annotated[list[Text], Field(min_length=1), Listed] = [
        f"openai-community/gpt2{size}" for size in ("", "-medium", "-large")
    ]
    models: Annotated[list[Text], Field(min_length=1), Listed] = [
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
    early: Annotated[float, Field(gt=0)] = 1
    late: Annotated[float, Field(gt=0)] | None = None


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
}


def parameters(notebook: str, namespace: dict[str, Any]) -> Any:
    """Validate a notebook's `globals()`. Papermill only warns of a misspelt name; this refuses it."""
    kind = NOTEBOOKS[notebook]
    injected = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n")]
    names = {node.id for cell in injected for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Name)}
    return kind.check(**{name: namespace[name] for name in {*kind.model_fields, *names} if name in namespace})
