"""Paragraphs and tables, set as plain text or as HTML."""

import textwrap
from collections.abc import Sequence
from html import escape

from ..common.printing import WIDTH

_CELL = 'style="padding: 0.2em 0.6em; text-align: left"'


def as_paragraphs(paragraphs: Sequence[str], *, html: bool = False) -> str:
    """Return wrapped text, or HTML."""
    if html:
        return "".join(f"<p>{escape(each)}</p>" for each in paragraphs)
    return "\n".join(
        textwrap.fill(each, WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        for each in paragraphs
    )


def as_table(
    titles: Sequence[str], rows: Sequence[Sequence[object]], caption: str
) -> str:
    """Return an HTML table, in which every cell is text."""
    head = "".join(f"<th {_CELL}>{escape(title)}</th>" for title in titles)
    body = "".join(
        f"<tr>{''.join(f'<td {_CELL}>{escape(str(cell))}</td>' for cell in row)}</tr>"
        for row in rows
    )
    return (
        f'<table class="dataframe"><caption>{escape(caption)}</caption>'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )
