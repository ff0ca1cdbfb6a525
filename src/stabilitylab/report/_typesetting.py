"""A report's outline, set as plain text or as HTML."""

import textwrap
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from ..common.printing import WIDTH, as_block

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
                line, WIDTH, subsequent_indent=" " * 6, break_on_hyphens=False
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
