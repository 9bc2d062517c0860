"""One wording for three media: paragraphs and tables as plain text, Markdown or HTML. Users' text stays text."""

import html
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nightproof.errors import printable


class TextTable(NamedTuple):
    """`align` has `<` or `>` for each column."""

    align: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def without_empty_columns(self) -> "TextTable":
        """Only the columns in which some row has a cell."""
        kept = [at for at in range(len(self.header)) if any(row[at] for row in self.rows)]
        align, header = "".join(self.align[at] for at in kept), [self.header[at] for at in kept]
        return TextTable(align, header, [[row[at] for at in kept] for row in self.rows])


Block = str | TextTable
"""A paragraph is a list of lines joined by `paragraph`."""

_BREAK = "\x1e"
_MOST_NARROW = 4
"""On a phone, each row of a table with more columns is laid out as a card."""


def paragraph(*lines: str | None) -> str:
    """Join the lines that there are. A line break within one is shown, and does not break it."""
    return _BREAK.join(printable(line) for line in lines if line)


def as_text(blocks: Iterable[Block]) -> str:
    """Plain text with aligned tables."""
    return "\n\n".join(
        _aligned(block) if isinstance(block, TextTable) else "\n".join(_lines(block)) for block in blocks if block
    )


def as_markdown(blocks: Iterable[Block]) -> str:
    """GitHub's Markdown, with the first line in bold."""
    parts = []
    for number, block in enumerate(filter(None, blocks)):
        if isinstance(block, TextTable):
            rule = [":--" if side == "<" else "--:" for side in block.align]
            rows = [map(_escaped, block.header), rule, *(map(_escaped, row) for row in block.rows)]
            parts.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
        else:
            first, *rest = map(_escaped, _lines(block))
            parts.append("  \n".join([first if number else f"**{first}**", *rest]))
    return "\n\n".join(parts)


def as_html(blocks: Iterable[Block]) -> str:
    """A fragment that takes the look of the notebook around it."""
    parts = []
    for block in filter(None, blocks):
        if isinstance(block, TextTable):
            rows = [
                _html_row("th", block.header, block),
                *(_html_row("td", row, block) for row in block.rows),
            ]
            opening = "<table class=np-wide>" if len(block.header) > _MOST_NARROW else "<table>"
            parts.append(f"{opening}{''.join(rows)}</table>")
        else:
            parts.append(f"<p>{'<br>'.join(map(html.escape, _lines(block)))}</p>")
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _lines(block: str) -> list[str]:
    return list(map(printable, block.split(_BREAK)))


def _aligned(table: TextTable) -> str:
    rows = [list(map(printable, row)) for row in (table.header, *table.rows) if any(row)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(table.align, widths, strict=True)]
    return "\n".join("  " + "  ".join(map(format, row, formats)).rstrip() for row in rows)


def _escaped(text: str) -> str:
    plain = re.sub(r"[\\`*_\[\]|~$#!]|^[-+=]|(?<=^\d)[.)](?=\s)", r"\\\g<0>", html.escape(printable(text), quote=False))
    # No backslash stops GitHub from making a mention, a link or an emoji. An invisible word joiner does.
    return re.sub(r"@|:(?=[/\w])|(?i:www)(?=\.)|#(?=\d)", r"\g<0>&#8288;", plain)


def _html_row(tag: str, cells: Sequence[str], table: TextTable) -> str:
    each = []
    for cell, side, heading in zip(cells, table.align, table.header, strict=True):
        label = f' data-label="{html.escape(printable(heading))}"' if tag == "td" and len(cells) > _MOST_NARROW else ""
        alignment = "left" if side == "<" else "right"
        unbroken = ";white-space:nowrap" if re.fullmatch(r"\d{4}-\d\d-\d\d", cell) else ""
        each.append(f'<{tag}{label} style="text-align:{alignment}{unbroken}">{html.escape(printable(cell))}</{tag}>')
    return f"<tr>{''.join(each)}</tr>"
