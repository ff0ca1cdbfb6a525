"""Short digests of data, learners and losses, by which a store knows its own run.

They must stay the same from one process and one release to the next, as a pickle does
not. So they read only contents, settings that are not at their defaults, and source.
"""

import ast
import dataclasses
import functools
import hashlib
import inspect
import numbers
import sysconfig
import textwrap
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from .. import tables
from ..training.seeding import seeded_globals

_LIBRARIES = tuple(map(sysconfig.get_path, ["stdlib", "purelib", "platlib"]))
_CHANGES = {"append", "add", "update", "extend", "pop", "clear", "setdefault"}


def fingerprint(value: Any) -> str:
    """Return a digest of a setting, a function with all that it uses, or some data."""
    digest = hashlib.sha256()
    with seeded_globals(0):  # A dataset may draw when it is read, to augment.
        for piece in _pieces(value, {}):
            data = (
                piece
                if isinstance(piece, bytes)
                else piece.encode(errors="surrogatepass")
            )
            digest.update(len(data).to_bytes(8) + data)
    return digest.hexdigest()[:32]


def _pieces(value: Any, within: dict[int, Any]) -> Iterator[str | bytes]:
    """Yield what identifies `value`. `within` holds the objects that contain it."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, numbers.Number | str | bytes):
        yield repr(value)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
        yield f"{value.dtype.name}{value.shape}"
        yield np.asarray(value, value.dtype.newbyteorder("<")).tobytes()
    elif id(value) not in within:
        for part in _parts(value):
            yield from _pieces(part, within | {id(value): value})
        yield "end"


def _parts(value: Any) -> Any:
    """Return the things of which `value` is made."""
    kind = type(value).__name__
    if tables.is_frame(value):
        return [*tables.column_names(value), *tables.columns(value)]
    if isinstance(value, np.ndarray):
        return [repr(value.tolist())] if value.dtype.kind != "O" else value.flat
    if isinstance(value, Mapping):
        return [[key, value[key]] for key in sorted(value, key=str)]
    if isinstance(value, set | frozenset):
        return sorted(map(fingerprint, value))
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, FunctionType | type) and not _is_the_users(value):
        return [value.__qualname__, _closure(value)]
    if isinstance(value, FunctionType):
        return _of_function(value)
    if isinstance(value, type):
        return [
            kind,
            *(each for each in vars(value).values() if inspect.isfunction(each)),
        ]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if (
        inspect.isroutine(value)
        or inspect.ismodule(value)
        or isinstance(value, np.ufunc)
    ):
        return [value.__name__]
    if hasattr(value, "get_params"):
        return [type(value), _changed(type(value), value.get_params(deep=False))]
    if dataclasses.is_dataclass(value):
        given = {
            each.name: getattr(value, each.name) for each in dataclasses.fields(value)
        }
        return [type(value), _changed(type(value), given)]
    if hasattr(value, "detach"):  # A tensor.
        return [value.detach().cpu().double().numpy()]
    if hasattr(value, "tocoo"):
        entries = value.tocsr().tocoo()
        return [
            value.shape,
            entries.data,
            np.array([entries.row, entries.col], np.int64),
        ]
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        return [tables.cells_of(value)]
    if hasattr(value, "state_dict"):  # A network of PyTorch's.
        return [type(value), repr(value), value.state_dict()]
    if hasattr(value, "__len__") and hasattr(value, "__getitem__"):
        return (value[place] for place in range(len(value)))
    if type(value).__repr__ is not object.__repr__ and not _is_the_users(type(value)):
        return [repr(value).partition(" at 0x")[0]]
    # Ours leave out what they compile. Another's __getstate__ may leave out a setting.
    ours = type(value).__module__.startswith("stabilitylab.")
    state = value.__getstate__() if ours else object.__getstate__(value)
    return [type(value), state or getattr(value, "__dict__", None)]


def _of_function(function: FunctionType) -> list[Any]:
    """Return its source, and the settings and helpers that it reads from outside."""
    code: Any = function.__code__
    changed: set[str] = set()
    try:
        if function.__name__ != "<lambda>":  # Its source would be the whole line.
            tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
            code, changed = ast.unparse(tree), _names_changed_in(tree)
    except OSError:  # It was typed at a prompt.
        pass
    names = _names_in(function.__code__)
    used = {key: value for key, value in function.__globals__.items() if key in names}
    # What a function changes, such as a count of its calls, is no setting of it.
    read = {
        key: value
        for key, value in (used | _closure(function)).items()
        if key not in changed
    }
    return [code, function.__defaults__, function.__kwdefaults__, vars(function), read]


def _closure(function: Any) -> dict[str, Any]:
    return (
        dict(inspect.getclosurevars(function).nonlocals)
        if inspect.isfunction(function)
        else {}
    )


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _names_changed_in(tree: ast.AST) -> set[str]:
    changed = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Global | ast.Nonlocal):
            changed.update(node.names)
        elif isinstance(node, ast.Attribute | ast.Subscript):
            writes = (
                isinstance(node.ctx, ast.Store) or getattr(node, "attr", "") in _CHANGES
            )
            if writes and isinstance(node.value, ast.Name):
                changed.add(node.value.id)
    return changed


def _is_the_users(thing: Any) -> bool:
    """Say whether it is written outside any installed library, and outside ours."""
    path = getattr(inspect.getmodule(thing), "__file__", None) or ""
    is_ours = thing.__module__.partition(".")[0] in ("stabilitylab", "builtins")
    return not is_ours and not path.startswith(_LIBRARIES)


def _changed(kind: type, settings: dict[str, Any]) -> dict[str, Any]:
    """Drop the defaults, of which a later release may have more."""
    defaults = {
        key: each.default for key, each in inspect.signature(kind).parameters.items()
    }
    return {
        key: value
        for key, value in settings.items()
        if repr(value) != repr(defaults.get(key, ...))
    }
