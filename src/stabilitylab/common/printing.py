"""A result in words: one outline, set as plain text or as HTML."""

import math
import textwrap
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

_WIDTH = 79

Line = tuple[str, str]


class Section(NamedTuple):
    """A heading and its lines. A notebook shows a folded one only on a click."""

    heading: str
    lines: list[Line]
    folded: bool = False


class Outline(NamedTuple):
    """A title, any alarms, and sections, of which the empty ones are left out."""

    title: str
    sections: list[Section]
    alarms: Sequence[str] = ()

    def as_text(self) -> str:
        """Return the outline as wrapped lines."""
        lines = [self.title, *(f"ALARM: {alarm}" for alarm in self.alarms)]
        for heading, rows, _ in filter(lambda each: each.lines, self.sections):
            lines += ["", heading, *(f"  {name}: {text}" for name, text in rows)]
        return "\n".join(
            textwrap.fill(
                line, _WIDTH, subsequent_indent=" " * 6, break_on_hyphens=False
            )
            for line in lines
        )

    def as_html(self) -> str:
        """Return lists, which wrap on a narrow screen where a table won't."""
        parts = [f"<p><strong>{escape(self.title)}</strong></p>"]
        parts += [
            f'<p role="alert"><strong>ALARM: {escape(alarm)}</strong></p>'
            for alarm in self.alarms
        ]
        for heading, rows, folded in filter(lambda each: each.lines, self.sections):
            items = "".join(f"<li>{escape(a)}: {escape(b)}</li>" for a, b in rows)
            parts.append(
                f'<details style="margin: 0.3em 0"{"" if folded else " open"}>'
                f'<summary style="display: list-item"><strong>{escape(heading)}'
                f'</strong></summary><ul style="margin: 0">{items}</ul></details>'
            )
        return as_block("".join(parts))


_CELL = 'style="padding: 0.2em 0.6em; text-align: left"'


def as_block(html: str) -> str:
    """Wrap some HTML so that long names break, and a $ in one starts no formula."""
    plain = "tex2jax_ignore mathjax_ignore"
    return f'<div class="{plain}" style="overflow-wrap: anywhere">{html}</div>'


def as_paragraphs(paragraphs: Sequence[str], *, html: bool = False) -> str:
    """Return wrapped text, or HTML."""
    if html:
        return "".join(f"<p>{escape(each)}</p>" for each in paragraphs)
    return "\n".join(
        textwrap.fill(each, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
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


def listed(words: Sequence[str]) -> str:
    """Return "a", "a and b" or "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def scientific(log10: float) -> str:
    """Write ``10**log10`` to three figures, even beyond floating point."""
    if abs(log10) < 300 or math.isinf(log10):
        return f"{10**log10:.3g}"
    exponent = math.floor(log10)
    mantissa, carry = f"{10 ** (log10 - exponent):.2e}".split("e")
    return f"{mantissa}e{exponent + int(carry):+d}"
