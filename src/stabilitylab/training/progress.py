"""A progress bar that appears only once work has proved to be long."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

_QUIET_SECONDS = 2.0


class Progress:
    """Counts finished work. Its bar is made late, as a notebook pays for each one."""

    def __init__(self, **options: Any) -> None:
        self._options, self._done, self._began = options, 0, time.monotonic()

    @cached_property
    def _bar(self) -> Any:
        from tqdm.auto import tqdm

        # None shows it in a terminal or a notebook, and not in a log.
        hidden = "STABILITYLAB_BOOK" in os.environ or sys.stderr is None or None
        return tqdm(initial=self._done, leave=False, disable=hidden, **self._options)

    def advance(self, finished: int = 1, *, under_way: float = 0) -> None:
        """Count more work as `finished`, and show that with the work `under_way`."""
        self._done += finished
        if time.monotonic() >= self._began + _QUIET_SECONDS:
            shown = min(self._done + int(under_way), self._options["total"])
            self._bar.update(max(shown - self._bar.n, 0))


current: ContextVar[Progress | None] = ContextVar("progress", default=None)
"""The work that is being counted in this thread. A worker has none."""


@contextmanager
def progress(total: int, label: str, unit: str) -> Iterator[Progress]:
    """Count `total` units of work, and remove the bar however the work ends."""
    token = current.set(counter := Progress(total=total, desc=label, unit=f" {unit}"))
    try:
        yield counter
    finally:
        current.reset(token)
        if "_bar" in vars(counter):
            counter._bar.close()
