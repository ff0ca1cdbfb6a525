"""Complete the API's examples, so that each runs when it is pasted by itself.

A doctest sees its module's names and those of the paragraphs above it. A reader who
copies one paragraph has neither, so the lines that supply them are put at its top.
"""

import doctest
import inspect
import symtable
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from sphinx.application import Sphinx

import stabilitylab


def complete_examples(
    app: Sphinx, kind: str, name: str, item: Any, options: Any, lines: list[str]
) -> None:
    """Rewrite the `lines` of the docstring of `item` in place."""
    module = inspect.getmodule(getattr(item, "fget", item))
    lines[:] = completed(lines, vars(module) if module else {})


def completed(lines: list[str], namespace: Mapping[str, Any]) -> Iterator[str]:
    """Yield a docstring whose examples no longer lean on `namespace` or each other."""
    earlier: list[str] = []
    for _, group in groupby(lines, key=lambda line: bool(line.strip())):
        paragraph = list(group)
        indent, prompt, _ = paragraph[0].partition(">>> ")
        if prompt and not indent.strip():
            examples = doctest.DocTestParser().get_examples("\n".join(paragraph))
            statements = [example.source for example in examples]
            for statement in _preamble(statements, earlier, namespace):
                first, *rest = statement.splitlines()
                yield f"{indent}>>> {first}"
                yield from (f"{indent}... {line}" for line in rest)
            earlier += statements
        yield from paragraph


def _preamble(
    statements: list[str], earlier: list[str], namespace: Mapping[str, Any]
) -> list[str]:
    """Choose the imports and the `earlier` statements that `statements` rest on."""
    needed: set[str] = set()
    repeated: list[str] = []
    for place, statement in reversed(list(enumerate(earlier + statements))):
        bound, read = global_names(statement)
        if place < len(earlier):
            if not bound & needed:
                continue
            repeated.insert(0, statement)
        needed = needed - bound | read
    imports = [_import(name, namespace[name]) for name in needed & namespace.keys()]
    return sorted(imports, key=lambda line: (line.startswith("from"), line)) + repeated


def global_names(statement: str) -> tuple[set[str], set[str]]:
    """Return the global names that `statement` binds, and those that it reads."""
    tables = [symtable.symtable(statement, "example", "exec")]
    bound = {each.get_name() for each in tables[0].get_symbols() if each.is_local()}
    read = set()
    for table in tables:
        tables += table.get_children()
        read |= {
            each.get_name()
            for each in table.get_symbols()
            if each.is_global() and each.is_referenced()
        }
    return bound, read


def _import(name: str, item: Any) -> str:
    """Write the import of `item` as `name`, from its public home if it has one."""
    if inspect.ismodule(item):
        alias = "" if item.__name__ == name else f" as {name}"
        return f"import {item.__name__}{alias}"
    members = [getattr(stabilitylab, each) for each in stabilitylab.__all__]
    for home in [stabilitylab, *filter(inspect.ismodule, members)]:
        if name in getattr(home, "__all__", ()) and getattr(home, name) is item:
            return f"from {home.__name__} import {name}"
    return f"from {item.__module__} import {name}"
