"""The kinds of value that parameters take, and how they are checked, coerced and recorded."""

import os
import re
from pathlib import PureWindowsPath
from typing import Annotated, Any, ClassVar, Literal, Self

import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from lexnb.data.files import HUB_ID, SUFFIXES
from lexnb.data.pairs import load
from lexnb.errors import LexnbError, unknown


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


def _label_names(value: Any) -> Any:
    """A list in the order of the outputs, which `{0: ..., 1: ...}` also is; or a mapping from words to labels."""
    if not isinstance(value := _parsed(value), dict):
        return _listed(value)
    names, numbers = {str(key): name for key, name in value.items()}, list(map(str, range(len(value))))
    return [names[number] for number in numbers] if set(names) == set(numbers) else names


LabelNames = Annotated[list[str] | dict[str, str] | None, BeforeValidator(_label_names)]
Parsed, Listed = BeforeValidator(_parsed), BeforeValidator(_listed)
Text = Annotated[str, BeforeValidator(lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value)]
Whole = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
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
    exclude: list[str | int] | None = None
    columns: dict[str, str] | None = None
    labels: dict[str | int, str] | list[str] | None = None
    originals: bool | None = None
    size: Count | None = None
    seed: Seed | None = None
    counter_examples: Share | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        if isinstance(value := _parsed(value), list):
            raise LexnbError(f"Expected one data set, and got the list {value!r:.60}. Give each mixture its own block.")
        for name in value.keys() - cls.model_fields.keys() if isinstance(value, dict) else ():
            raise unknown("option of a data set", name, cls.model_fields)
        return value if isinstance(value, dict | Data) else {"data": value}

    def is_probes(self) -> bool:
        return isinstance(self.data, str) and self.data == "probes"

    def load(self, task: str | None, split: str = "validation") -> pd.DataFrame:
        options: dict[str, Any] = {"usual_split": split, "task": task}
        pairs = load(**options | {key: value for key, value in self if value is not None and key != "name"})
        if self.name or self.split not in (None, split):
            pairs.attrs["name"] = self.name or f"{pairs.attrs['name']}/{pairs.attrs['split']}"
        return pairs
