"""The book's real data, from the sets that ship inside scikit-learn.

A stability guarantee is void if the features are fitted to the training sample.
So each function sets 50 examples apart, fits the features to those alone, and
scales every feature vector to norm 1.
"""

from dataclasses import dataclass

import numpy as np

from .common.checks import Array, Rng, generator, integer
from .data import labelled, multiclass, regression

__all__ = ["Split", "breast_cancer", "diabetes", "digits", "ten_digits"]

_HELD_OUT = 50


@dataclass(frozen=True, eq=False)
class Split:
    """Three disjoint samples with rows (x, y) and :math:`|x| = 1`.

    Attributes
    ----------
    held_out : ndarray of shape (50, columns)
        The examples to which the features were fitted.
    train, test : ndarray of shape (n, columns)
        Examples that played no part in the features.

    Examples
    --------
    >>> len(breast_cancer().population)
    519
    """

    held_out: Array
    train: Array
    test: Array

    @property
    def population(self) -> Array:
        """The training and test examples together, to draw samples from."""
        return np.vstack([self.train, self.test])


def breast_cancer(*, components: int | None = None, rng: Rng = 0) -> Split:
    """Load the Wisconsin diagnostic breast-cancer data; +1 is malignant.

    The measurements and diagnoses are the work of W. H. Wolberg, W. N. Street and
    O. L. Mangasarian. The 30 features are standardised.

    Parameters
    ----------
    components : int, optional
        Keep only this many principal components.
    rng : int or numpy.random.Generator, default 0
        Chooses the split.

    Returns
    -------
    Split
        400 examples to train and 119 to test.

    Examples
    --------
    >>> breast_cancer(components=3).train.shape
    (400, 4)
    """
    from sklearn.datasets import load_breast_cancer

    X, y = load_breast_cancer(return_X_y=True)
    return _split(labelled(X, y, positive=0), 400, components, rng, standardise=True)


def digits(*, components: int | None = None, rng: Rng = 0) -> Split:
    """Load the handwritten digits 3 (label -1) and 8 (label +1).

    They come from the optical-recognition data of E. Alpaydin and C. Kaynak. The
    64 pixels share one scale, so they are centred but not standardised.

    Parameters
    ----------
    components : int, optional
        Keep only this many principal components.
    rng : int or numpy.random.Generator, default 0
        Chooses the split.

    Returns
    -------
    Split
        250 examples to train and 57 to test.

    Examples
    --------
    >>> digits().test.shape
    (57, 65)
    """
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
    kept = np.isin(y, [3, 8])
    return _split(labelled(X[kept], y[kept]), 250, components, rng, standardise=False)


def ten_digits(*, components: int | None = None, rng: Rng = 0) -> Split:
    """Load all ten handwritten digits, labelled 0 to 9.

    They are the 1,797 images of 8 by 8 pixels that scikit-learn ships from the
    optical-recognition data of E. Alpaydin and C. Kaynak, so all splits share their
    images. The pixels are centred on the held-out examples.

    Parameters
    ----------
    components : int, optional
        Keep only this many principal components of the held-out examples.
    rng : int or numpy.random.Generator, default 0
        Chooses the split.

    Returns
    -------
    Split
        1,500 examples to train and 247 to test.

    Examples
    --------
    >>> ten_digits().train.shape
    (1500, 65)
    """
    from sklearn.datasets import load_digits

    data = multiclass(*load_digits(return_X_y=True))
    return _split(data, 1500, components, rng, standardise=False)


def diabetes(*, rng: Rng = 0) -> Split:
    """Load the diabetes data of Efron, Hastie, Johnstone and Tibshirani.

    The 10 features are standardised. The target is centred, divided by its
    largest size among the held-out examples, and clipped to [-1, 1].

    Parameters
    ----------
    rng : int or numpy.random.Generator, default 0
        Chooses the split.

    Returns
    -------
    Split
        300 examples to train and 92 to test.

    Examples
    --------
    >>> diabetes().train.shape
    (300, 11)
    """
    from sklearn.datasets import load_diabetes

    data = regression(*load_diabetes(return_X_y=True, scaled=False))
    split = _split(data, 300, None, rng, standardise=True)
    centre = split.held_out[:, -1].mean()
    scale = np.abs(split.held_out[:, -1] - centre).max()
    for part in (split.held_out, split.train, split.test):
        part[:, -1] = np.clip((part[:, -1] - centre) / scale, -1, 1)
    return split


def _split(
    data: Array, train: int, components: int | None, rng: Rng, *, standardise: bool
) -> Split:
    data = generator(rng).permutation(data)
    x = data[:, :-1] - data[:_HELD_OUT, :-1].mean(axis=0)
    if standardise:
        x /= x[:_HELD_OUT].std(axis=0)
    if components is not None:
        most = min(_HELD_OUT - 1, x.shape[1])
        components = integer("components", components, at_most=most)
        axes = np.linalg.svd(x[:_HELD_OUT], full_matrices=False)[2][:components]
        # The sign of an axis is arbitrary; fix it, so that all machines agree.
        largest = axes[np.arange(components), np.abs(axes).argmax(axis=1)]
        x = x @ axes.T * np.sign(largest)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    rows = np.column_stack([x, data[:, -1]])
    return Split(*np.split(rows, [_HELD_OUT, _HELD_OUT + train]))
