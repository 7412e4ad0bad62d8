"""Does a model understand a pair of texts, or does it count shared words?

Each public name is imported when it is first used, so that `import lexnb` is quick and only models load torch.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "Audit": "analysis.audit",
    "Hook": "store.hook",
    "LexnbError": "errors",
    "Report": "analysis.report",
    "Run": "analysis.results",
    "audit": "analysis.audit",
    "compare": "analysis.compare",
    "content_overlap": "data.content",
    "contrast": "analysis.compare",
    "diagnose": "entry.diagnose",
    "explore": "entry.explore",
    "finetune": "entry.finetune",
    "load": "data.pairs",
    "log_likelihood": "entry.likelihood",
    "low_overlap": "data.rewrites",
    "overlap": "data.overlap",
    "overlap_only": "analysis.shortcuts",
    "parameters": "store.params",
    "pseudo_perplexity": "entry.likelihood",
    "published": "analysis.published",
    "recorded": "analysis.published",
    "results": "analysis.results",
    "runs": "analysis.results",
    "surprise": "entry.explore",
    "what_if": "entry.explore",
    "workbench": "views.workbench",
}
_MODULES = {"figures": "views.figures", "tables": "analysis.tables"}
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"lexnb.{_MODULES[name]}")
    if name not in _HOMES:
        raise AttributeError(f"module 'lexnb' has no attribute {name!r}")
    return getattr(import_module(f"lexnb.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
