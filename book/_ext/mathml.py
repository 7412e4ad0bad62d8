"""Render formulas as MathML when the book is built, so that its pages need no script from another host."""

from typing import Any

from docutils.nodes import SkipNode
from latex2mathml.converter import convert


def inline(writer: Any, node: Any) -> None:
    writer.body.append(convert(node.astext()))
    raise SkipNode


def block(writer: Any, node: Any) -> None:
    writer.body.append(
        f'<div style="overflow-x:auto;margin:1em 0">{convert(node.astext(), display="block")}</div>'
    )
    raise SkipNode


def setup(app: Any) -> dict[str, bool]:
    app.add_html_math_renderer("mathml", (inline, None), (block, None))
    return {"parallel_read_safe": True}
