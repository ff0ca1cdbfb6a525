"""Run a page in this process as a reader might: with edits, or with wrong answers.

The page as it is printed, with its claims, is nbval's to run.
"""

import contextlib
import itertools
import math
import sys
import warnings

import matplotlib
import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from mutating import mutants

from tools.contents import BOOK, chapters
from tools.examples import global_names
from tools.solutions import has_tag, stub, within_solutions


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


def has_checks(path):
    return any(has_tag(cell, "check") for cell in nbformat.read(path, 4).cells)


PAGES = sorted(BOOK.glob("*.ipynb"))
each_page = each(PAGES)
each_page_with_checks = each(list(filter(has_checks, PAGES)))
each_chapter = each(chapters())


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def suggested_edits(notebook):
    """Return each edit as (the cell's id, the old text, the new text)."""
    return [
        (cell.id, edit["old"], edit["new"])
        for cell in notebook.cells
        for edit in cell.metadata.get("edits", [])
    ]


@contextlib.contextmanager
def namespace():
    """Yield the variables of a reader's new notebook, where no claim raises."""
    with pytest.MonkeyPatch.context() as patch, matplotlib.rc_context():
        patch.delenv("STABILITYLAB_BOOK", raising=False)
        patch.delenv("STABILITYLAB_TEST", raising=False)
        patch.setattr(plt, "show", _show)
        plt.switch_backend("agg")
        try:
            yield {"__name__": "__main__"}
        finally:
            plt.close("all")


def _show():
    for number in plt.get_fignums():
        plt.figure(number).draw_without_rendering()
    plt.close("all")


def run(source, names):
    try:
        exec(compile(source, "<cell>", "exec"), names)
        _show()
    except Exception as error:
        error.add_note(f"in this cell:\n{source}")
        raise


def run_as_reader(notebook, edits):
    with namespace() as names:
        for cell in code_cells(notebook):
            source = cell.source
            for _, old, new in (edit for edit in edits if edit[0] == cell.id):
                source = source.replace(old, new)
            run(source, names)


def try_the_checks(notebook):
    """Try each check on a blank, on wrong answers, on mutants and on the solution.

    Answers see only what a worksheet defines, since a student may skip an exercise.
    """
    with namespace() as names:
        solution, passed = None, []
        for cell in _cells_behind_the_checks(notebook):
            if has_tag(cell, "solution"):
                solution = cell.source
            elif has_tag(cell, "check"):
                _try_wrong_answers(stub(solution, cell.source), cell, names)
                passed += _slips_that_pass(solution, cell, names)
            else:
                run(cell.source, names)
    assert not passed, "a check passed these slips:\n" + "\n".join(passed)


def _cells_behind_the_checks(notebook):
    """Return the solutions and their checks, after the cells that they depend on."""
    needed, checked, kept = set(), set(), []
    for cell, inside in reversed(list(within_solutions(notebook.cells))):
        if cell.cell_type != "code":
            continue
        made, read = global_names(cell.source)
        if has_tag(cell, "check"):
            wrong = map(global_names, cell.metadata.get("wrong_answers", []))
            checked = (read - made).union(*(used - own for own, used in wrong))
        elif has_tag(cell, "solution"):
            needed |= (checked | read) - made
        elif not inside and made & needed:
            needed = (needed | read) - made
        else:
            continue
        kept.insert(0, cell)
    return kept


def _run_aside(sources, names):
    aside = dict(names)
    for source in sources:
        run(source, aside)


def _slips_that_pass(solution, check, names):
    """Run the solution and its mutants. A check lists the slips that stay right."""
    with _lines_counted(math.inf) as lines:
        _run_aside([solution, check.source], names)
    limit, passed = 20 * next(lines), []
    for name, mutant in mutants(solution):
        with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
            with _lines_counted(limit):
                _run_aside([mutant, check.source], names)
            passed.append(name)
    wrong = set(passed) - set(check.metadata.get("still_right", []))
    return [f"{name}, in {solution.split('def ')[-1].split('(')[0]}" for name in wrong]


@contextlib.contextmanager
def _lines_counted(limit):
    """Count the lines that cells run, and end a mutant that would loop for ever."""
    lines = itertools.count()

    def count(frame, *_):
        if frame.f_code.co_filename != "<cell>":
            return None
        if next(lines) > limit:
            raise TimeoutError
        return count

    sys.settrace(count)
    try:
        yield lines
    finally:
        sys.settrace(None)


def _try_wrong_answers(blank, check, names):
    with pytest.raises(Exception) as failure:
        _run_aside([blank, check.source], names)
    assert failure.type is not NameError, f"the blank lacks a name: {failure.value}"
    for answer in check.metadata.get("wrong_answers", []):
        try:
            with np.errstate(all="ignore"):  # A wrong answer may well overflow.
                _run_aside([answer, check.source], names)
        except AssertionError as refusal:
            if str(refusal).startswith("Not yet"):
                continue
            raise
        pytest.fail(f"a check passed this wrong answer:\n{answer}")
