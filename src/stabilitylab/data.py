"""Samples: float arrays with one row per example.

A learner with ``takes_tables = True`` gets the user's own array or DataFrame instead.
Two samples are *neighbours* when they differ in at most one row.
"""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import tables
from .common.checks import Array, finite_array, integer
from .course import uniform_stability
from .tables import Table


def labelled(X: ArrayLike, y: ArrayLike, *, positive: Any = None) -> Array:
    """Make a sample for classification, with rows :math:`(x, y)` and y = ±1.

    Parameters
    ----------
    X : array_like of shape (n, features) or (n,)
        Features. Rows are matched with `y` by position.
    y : array_like of shape (n,)
        Labels, with any two values.
    positive : optional
        The label that becomes +1: by default the greater. It must be given
        when `y` holds only one class.

    Returns
    -------
    ndarray of shape (n, features + 1)

    Examples
    --------
    >>> labelled([[1, 2], [3, 4]], ["benign", "malignant"])
    array([[ 1.,  2., -1.],
           [ 3.,  4.,  1.]])
    """
    features = as_sample(X, "X")
    labels = _labels(y, len(features))
    first_rows = _first_rows(labels)
    classes = list(first_rows)[:3]
    if len(classes) > 2:
        raise ValueError(
            f"y must hold at most two classes, got {classes}, the third in row "
            f"{first_rows[classes[2]]}; for more use multiclass(X, y), and for real "
            "targets use regression(X, y)"
        )
    if positive is None:
        positive = _greater(classes)
    elif not _could_be_label(positive, classes):
        raise ValueError(f"positive must be a label like {classes}, got {positive!r}")
    return np.column_stack([features, np.where(labels == positive, 1.0, -1.0)])


def multiclass(
    X: ArrayLike, y: ArrayLike, *, classes: ArrayLike | None = None
) -> Array:
    """Make a sample for classification, with rows (x, class index).

    Parameters
    ----------
    X : array_like of shape (n, features) or (n,)
        Features. Rows are matched with `y` by position.
    y : array_like of shape (n,)
        Labels. Their distinct values are numbered 0, 1, 2, ... in sorted order.
    classes : array_like, optional
        All the labels, in the order of their numbers. Give them when `y` may lack one,
        so that a training sample and a test sample are numbered alike.

    Returns
    -------
    ndarray of shape (n, features + 1)

    Examples
    --------
    >>> multiclass([0.1, 0.2, 0.3], ["owl", "ant", "cat"])
    array([[0.1, 2. ],
           [0.2, 0. ],
           [0.3, 1. ]])
    """
    features = as_sample(X, "X")
    labels = _labels(y, len(features))
    first_rows = _first_rows(labels)
    if classes is None:
        try:
            order = sorted(first_rows)
        except TypeError:
            raise ValueError(
                "y must hold labels that can be sorted, got "
                f"{reprlib.repr([*first_rows])}: give their order with classes="
            ) from None
    else:
        order = np.asarray(classes, dtype=object).ravel().tolist()
    numbers = {label: index for index, label in enumerate(order)}
    if len(numbers) < len(order):
        raise ValueError(f"classes must be distinct, got {reprlib.repr(order)}")
    for label, row in first_rows.items():
        if label not in numbers:
            raise ValueError(
                f"y must hold only the classes {reprlib.repr(order)}, got {label!r} in "
                f"row {row}"
            )
    return np.column_stack([features, [numbers[label] for label in labels]])


def regression(X: ArrayLike, y: ArrayLike) -> Array:
    """Make a sample for regression, with rows :math:`(x, y)`.

    Parameters
    ----------
    X : array_like of shape (n, features) or (n,)
        Features. Rows are matched with `y` by position.
    y : array_like of shape (n,)
        Real targets.

    Returns
    -------
    ndarray of shape (n, features + 1)

    Examples
    --------
    >>> regression([1, 2], [0.5, 0.7])
    array([[1. , 0.5],
           [2. , 0.7]])
    """
    features = as_sample(X, "X")
    targets = _one_per_row(finite_array("y", y), len(features))
    return np.column_stack([features, targets])


def replace_one(data: ArrayLike, index: int, example: ArrayLike) -> Table:
    """Return the neighbour of `data` that has `example` in row `index`.

    Parameters
    ----------
    data : array_like of shape (n, columns) or (n,), or DataFrame
        The sample, which is left as it is.
    index : int
        The row to replace; negative values count from the end.
    example : array_like of shape (columns,)
        The new row. For a DataFrame it may name its entries, as a dict does.

    Returns
    -------
    ndarray of shape (n, columns), or DataFrame
        A DataFrame keeps its names, and each type that can hold the new value.

    Examples
    --------
    >>> replace_one([1, 2, 3], -1, 9).ravel()
    array([1., 2., 9.])
    """
    sample = as_table(data) if tables.is_frame(data) else as_sample(data)
    n, columns = sample.shape
    index = integer("index", index, at_least=-n, at_most=n - 1)
    if tables.is_frame(sample):
        row = tables.like(sample, example, "example")
        integer("the number of rows of example", len(row), at_most=1)
        return tables.with_row(sample, index, row)
    row = finite_array("example", example).ravel()
    if len(row) != columns:
        raise ValueError(
            f"example must have {columns} entries, like a row of data, got {len(row)}"
        )
    return uniform_stability.replace_one(sample, index, row)


def takes_tables(algorithm: Any) -> bool:
    """Say whether the algorithm is given the user's own table, and not floats."""
    return getattr(algorithm, "takes_tables", False) is True


def samples_for(algorithm: Any, **samples: Any) -> list[Table]:
    """Check the named samples, and return them in the form that `algorithm` takes.

    The first sets the columns. Those of DataFrames are matched by name.
    """
    (name, first), *others = samples.items()
    if takes_tables(algorithm):
        table = as_table(first, name)
        return [table, *(tables.like(table, each, key) for key, each in others)]
    if frames := list(filter(tables.is_frame, samples.values())):
        names = tables.column_names(frames[0])
        others = [(key, tables.aligned(each, names, key)) for key, each in others]
    checked = [as_sample(first, name)]
    for key, each in others:
        if key == "test_points":
            checked.append(as_test_points(each, checked[0].shape[1]))
        else:
            checked.append(as_sample(each, key))
    return checked


def as_table(data: Any, name: str = "data") -> Table:
    """Return a DataFrame or an array with rows and columns, whatever it holds."""
    table = data if tables.is_frame(data) else tables.as_array(data)
    if len(table.shape) == 2 and 0 not in table.shape:
        return table
    return as_sample(data, name)  # It makes a flat list a column, and refuses the rest.


def as_sample(data: ArrayLike, name: str = "data") -> Array:
    """Return `data` as a checked, read-only array of shape (n, columns)."""
    sample = finite_array(name, data)
    if sample.ndim not in (1, 2) or sample.size == 0:
        raise ValueError(
            f"{name} must be a non-empty array with one row per example, "
            f"got shape {sample.shape}"
        )
    sample = np.ascontiguousarray(sample).reshape(len(sample), -1)
    sample.flags.writeable = False
    return sample


def as_test_points(test_points: ArrayLike, columns: int) -> Array:
    """Return a sample with `columns` columns; one example may come as a flat row."""
    points = finite_array("test_points", test_points)
    if points.ndim < 2 and points.size == columns:
        points = points.reshape(1, columns)
    points = as_sample(points, "test_points")
    if points.shape[1] != columns:
        raise ValueError(
            f"test_points must have {columns} columns, like data, got {points.shape[1]}"
        )
    return points


def differing_row(data: Table, neighbour: Table) -> int | None:
    """Return the row in which two neighbours differ, or None if they are equal."""
    if data.shape != neighbour.shape:
        raise ValueError(
            f"neighbour must have the shape of data, {data.shape}, "
            f"got {neighbour.shape}"
        )
    rows = tables.differing_rows(data, neighbour)
    if len(rows) > 1:
        raise ValueError(
            "neighbour must differ from data in at most one row, "
            f"but differs in rows {reprlib.repr(rows)}"
        )
    return rows[0] if rows else None


def _one_per_row(y: np.ndarray, n: int) -> np.ndarray:
    if y.shape not in [(n,), (n, 1)]:
        raise ValueError(
            f"y must have one entry for each of the {n} rows of X, got shape {y.shape}"
        )
    return y.ravel()


def _labels(y: Any, n: int) -> np.ndarray:
    missing = np.ma.getmaskarray(y) if np.ma.isMaskedArray(y) else False
    return _one_per_row(np.where(missing, np.array(None), np.asarray(y, object)), n)


def _first_rows(labels: np.ndarray) -> dict[Any, int]:
    """Return each distinct label, with the row in which it first appears."""
    first_rows: dict[Any, int] = {}
    for row, label in enumerate(labels):
        if _is_missing(label):
            raise ValueError(
                f"y must hold a label in every row, got {label!r} in row {row}"
            )
        first_rows.setdefault(label, row)
    return first_rows


def _is_missing(label: Any) -> bool:
    try:
        hash(label)
        return bool(label != label or label in (None, "", np.inf, -np.inf))
    except TypeError:  # A list, or the missing value of pandas.
        return True


def _greater(classes: list[Any]) -> Any:
    if len(classes) == 2 and isinstance(classes[0], str) == isinstance(classes[1], str):
        return max(classes)
    raise ValueError(
        f"y holds only {classes}, which does not show which label is +1: "
        "name it with positive="
    )


def _could_be_label(positive: Any, classes: list[Any]) -> bool:
    if len(classes) == 2:
        return positive in classes
    return isinstance(positive, str) == isinstance(classes[0], str)
