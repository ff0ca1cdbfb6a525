"""Treat a page as a student does: copy its visible cells, and change their numbers."""

import ast
import copy
import re

from running import code_cells, namespace, run

from tools.examples import global_names
from tools.solutions import has_tag, within_solutions


def taught_cells(notebook):
    """Return the code cells that are no part of a solution."""
    outside = [cell for cell, inside in within_solutions(notebook.cells) if not inside]
    return [cell for cell in outside if cell.cell_type == "code"]


def visible_cells(notebook):
    return [cell for cell in taught_cells(notebook) if not has_tag(cell, "hide-input")]


def folded_names_that_visible_cells_need(notebook):
    folded, needed = set(), set()
    for cell in taught_cells(notebook):
        made, read = global_names(cell.source)
        if has_tag(cell, "hide-input"):
            folded |= made
        else:
            folded -= made
            needed |= folded & read
    return needed


def is_literal(node):
    """Say whether `node` is a number or a list of them, perhaps in `np.array`."""
    match node:
        case ast.Constant(value=value):
            return type(value) in (int, float)
        case ast.UnaryOp(operand=inner):
            return is_literal(inner)
        case ast.List(elts=parts) | ast.Tuple(elts=parts):
            return bool(parts) and all(map(is_literal, parts))
        case ast.Call(func=ast.Attribute(attr="array"), args=[inner]):
            return is_literal(inner)
    return False


def parameters(tree):
    """Yield the name and the node of each literal that the top of a cell names."""
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Tuple(elts=targets)], ast.Tuple(elts=values)):
                named = zip(map(ast.unparse, targets), values, strict=True)
            case ast.Assign([ast.Name()], ast.Dict(keys=keys, values=values)):
                named = zip((getattr(key, "value", "") for key in keys), values)  # noqa: B905
            case ast.Assign([ast.Name(id=name)], value):
                named = [(name, value)]
            case _:
                continue
        yield from ((str(name), value) for name, value in named if is_literal(value))


def variations(source):
    """Yield a parameter's name, its new value, and the cell with that value."""
    tree = ast.parse(source)
    for place, (name, _) in enumerate(parameters(tree)):
        for factor in 0.5, 2:
            edited = copy.deepcopy(tree)
            _, literal = list(parameters(edited))[place]
            for node in ast.walk(literal):
                if isinstance(node, ast.Constant):
                    whole = isinstance(node.value, int)
                    node.value *= factor
                    node.value = int(-(-node.value // 1)) if whole else node.value
            if ast.dump(edited) != ast.dump(tree):
                yield name, ast.unparse(literal), ast.unparse(edited)


def names_in(source, context):
    nodes = list(ast.walk(ast.parse(source)))
    found = {n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is context}
    if context is ast.Store:
        found |= {n.name for n in nodes if isinstance(n, ast.FunctionDef)}
    return found


def raw_errors(notebook):
    """Yield each edit that ends in anything but a result or a line that names it.

    To save time, a later cell runs again only if it reads something that changed.
    """
    cells, visible = taught_cells(notebook), visible_cells(notebook)
    with namespace() as names:
        states = [dict(names)]
        for cell in cells:
            run(cell.source, names)
            states.append(dict(names))

        def run_from(first, source):
            names.clear()
            names.update(states[first])
            run(source, names)
            changed = names_in(source, ast.Store)
            for place in range(first + 1, len(cells)):
                later, (old, new) = cells[place].source, states[place : place + 2]
                if changed & names_in(later, ast.Load):
                    run(later, names)
                    changed |= names_in(later, ast.Store)
                else:
                    names.update({k: v for k, v in new.items() if old.get(k) is not v})

        for first, cell in enumerate(cells):
            for name, value, source in (
                variations(cell.source) if cell in visible else ()
            ):
                try:
                    run_from(first, source)
                except Exception as error:
                    if not names_the_parameter(error, name, code_cells(notebook)):
                        yield f"{name} = {value}", error


def names_the_parameter(error, name, cells):
    """Say whether `error` is one line about `name`, or an argument made from it."""
    words = {name, name.removesuffix("s")}
    for node in (node for cell in cells for node in ast.walk(ast.parse(cell.source))):
        is_argument = isinstance(node, ast.keyword) and node.arg
        if is_argument and name in names_in(ast.unparse(node.value), ast.Load):
            words.add(node.arg)
    is_one_line = isinstance(error, ValueError) and "\n" not in str(error)
    return is_one_line and bool(words & set(re.findall(r"\w+", str(error))))
