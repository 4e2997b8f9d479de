"""MkDocs hooks that list the public names in the reference, and draw formulas without a script."""

import html
import inspect
import re
from typing import Any

from latex2mathml.converter import convert

import whyrec

# They have a page of their own.
_RUNS = ("PurchaseRun", "PhotoRun", "RunSummary")
# Only the fields that such a class's docstring lists are public, and not its methods.
_ENTRY = "::: whyrec.{name}\n    options: {{members: false, inherited_members: false}}"
_FORMULA = re.compile(r'(?s)<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>')


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Replace the two placeholder comments with an entry for each name in `whyrec/__init__.pyi`."""
    names = sorted(set(whyrec.__all__) - set(_RUNS))
    for kind, is_kind in (("functions", inspect.isfunction), ("classes", inspect.isclass)):
        entries = [_ENTRY.format(name=name) for name in names if is_kind(getattr(whyrec, name))]
        markdown = markdown.replace(f"<!-- public {kind} -->", "\n\n".join(entries))
    return markdown


def on_page_content(content: str, **_: Any) -> str:
    """Turn each LaTeX formula into MathML, which a browser draws by itself."""

    def to_mathml(formula: re.Match[str]) -> str:
        return convert(html.unescape(formula[2]), display="block" if formula[1] == "div" else "inline")

    return _FORMULA.sub(to_mathml, content)
