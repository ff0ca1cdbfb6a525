"""A PyTorch module as a loss. PyTorch is imported only when one is made."""

import copy
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..common.checks import Array, integer
from ._adapter import Model, as_loss
from ._framework import Framework, optional_module
from ._torch_checks import is_binary, require_a_mean, require_separate_examples
from .base import clipped_by_example

# A call lends its weights to the module for a while, so threads must take turns.
_LENDING = threading.RLock()


def from_torch(
    module: Any, criterion: Callable[[Any, Any], Any], *, classes: int | None = None
) -> Model:
    """Make a loss from a PyTorch module and a criterion, for rows (x, y).

    A copy of the module runs in its own precision and on its own device. Gradients are
    taken in the mode that it is in, so with dropout unless you have called ``eval()``,
    and models are scored in evaluation mode. Parameters that need no gradient stay as
    they are. Layers that PyTorch cannot vectorise, such as recurrent ones, are looped.

    Before first use, our loss and gradient are compared with PyTorch's own on a batch.
    Each example must have a loss of its own, which the weights decide. So a layer that
    updates a state or mixes a batch is refused, as batch normalisation in training
    mode does, and so is a criterion that is not a plain mean over the batch.

    Parameters
    ----------
    module : torch.nn.Module
        Maps a batch of flat features, of shape (k, features), to outputs.
    criterion : callable
        ``criterion(outputs, targets)``, such as ``torch.nn.CrossEntropyLoss()``. With
        one output, y is a real target, and binary cross-entropy reads the label -1 of
        `labelled` as 0. With several, y is a class index.
    classes : int, optional
        The number of outputs; by default the length of the last parameter.

    Returns
    -------
    loss
        As for `from_jax`. Its ``unflatten(weights)`` returns a new module.

    Examples
    --------
    A small convolutional network on the digits:

    >>> import stabilitylab as sl
    >>> from torch import manual_seed, nn
    >>> split, _ = sl.datasets.ten_digits(), manual_seed(0)
    >>> module = nn.Sequential(
    ...     nn.Unflatten(1, (1, 8, 8)), nn.Conv2d(1, 4, 4, stride=2), nn.Tanh(),
    ...     nn.Flatten(), nn.Linear(36, 10))
    >>> net = from_torch(module, nn.CrossEntropyLoss())
    >>> sgd = sl.SGD(net, step_size=1, steps=300, batch_size=32, initial=net.initial)
    >>> bool(net.zero_one(sgd(split.train, rng=0), split.test).mean() < 0.12)
    True
    """
    torch = optional_module("torch")
    if not isinstance(module, torch.nn.Module):
        raise ValueError(f"module must be a torch.nn.Module, got {module!r}")
    if not any(part.requires_grad for part in module.parameters()):
        raise ValueError(f"module must have parameters to train, got {module!r}")
    if not callable(criterion) or isinstance(criterion, type):
        raise ValueError(
            "criterion must be a function (outputs, targets), such as "
            f"torch.nn.CrossEntropyLoss(), got {criterion!r}"
        )
    return as_loss(_Torch(module, criterion, classes))


class _Torch(Framework):
    name = "from_torch"

    def __init__(
        self, module: Any, criterion: Callable[[Any, Any], Any], outputs: int | None
    ) -> None:
        torch = optional_module("torch")
        self._training, self._criterion = copy.deepcopy((module, criterion))
        self._scoring = copy.deepcopy(module).eval()
        trained = _trained(self._training)
        self.parameters = [_numpy(part) for part in trained]
        self.rounding = max(torch.finfo(part.dtype).eps for part in trained)
        self._like = [part.new_empty(0) for part in trained]
        # Each place that holds a trained array, once, even if a layer is used twice.
        index = {id(part): number for number, part in enumerate(trained)}
        self._places = {
            name: index[id(part)]
            for path, layer in self._training.named_modules()
            for name, part in layer.named_parameters(path, False, False)
            if part.requires_grad
        }
        last = len(np.atleast_1d(self.parameters[-1]))
        self._outputs = last if outputs is None else integer("classes", outputs)
        self.classes = self._outputs if self._outputs > 1 else None
        self._binary = not self.classes and is_binary(criterion, self._like[0])
        held = {
            "the frozen layers": len(trained) < len(list(module.parameters())),
            "the module's buffers": bool(list(module.buffers())),
        }
        self.fixed_parts = tuple(words for words, present in held.items() if present)

    def unflatten(self, weights: Array) -> Any:
        with _LENDING:
            module = copy.deepcopy(self._training)
        values = self._parts(_tensor(weights))
        for part, value in zip(_trained(module), values, strict=True):
            part.detach().copy_(value)
        return module

    def check(self, data: Array) -> None:
        labels = data[:, -1]
        signs, shares = np.abs(labels) == 1, (labels >= 0) & (labels <= 1)
        if self._binary and not (signs.all() or shares.all()):
            raise ValueError(
                "labels must be -1 and 1, or lie from 0 to 1, for binary "
                f"cross-entropy, got labels from {labels.min():g} to {labels.max():g}"
            )
        super().check(data)

    def _try_out(self, batch: Array) -> None:
        with _LENDING, optional_module("torch").random.fork_rng():
            super()._try_out(batch)

    def values(self, w: Array, z: Array) -> Array:
        def one_run(w: Any, x: Any, y: Any) -> Any:
            outputs = self._forward(self._scoring, w, x).reshape(len(x), 1, -1)
            return self._map(self._loss, outputs, y[:, None])

        return _numpy(self._for_runs(one_run, _tensor(w), *self._examples(z)))

    def scores(self, w: Array, x: Array) -> Array:
        def one_run(w: Any, x: Any) -> Any:
            return self._forward(self._scoring, w, x).reshape(len(x), -1)

        features = _tensor(x).to(self._like[0])
        return _numpy(self._for_runs(one_run, _tensor(w), features))

    def gradient(self, w: Array, z: Array, clip: float | None) -> Array:
        if clip is not None:
            return clipped_by_example(partial(self.gradient, clip=None), w, z, clip)

        def one_run(w: Any, x: Any, y: Any) -> Any:
            return self._loss(self._forward(self._training, w, x), y)

        torch, weights = optional_module("torch"), _tensor(w).requires_grad_()
        with torch.enable_grad():
            losses = self._for_runs(one_run, weights, *self._examples(z))
            return _numpy(torch.autograd.grad(losses.sum(), weights)[0])

    def _inspect(self, batch: Array) -> None:
        x, y = self._examples(batch)
        self.draws_at_random = require_separate_examples(self._training, x, self._agree)
        outputs = self._scoring(x).detach()
        if outputs.numel() != len(x) * self._outputs:
            raise ValueError(
                f"classes must be the module's {outputs.numel() // len(x)} outputs, "
                f"got {self._outputs}"
            )
        if self.classes:  # Equal losses would hide how the criterion combines them.
            ripple = np.sin(np.arange(outputs.numel())).reshape(outputs.shape)
            outputs = outputs + _tensor(ripple).to(outputs)
        require_a_mean(self._loss, outputs, y, self._agree, self._criterion)

    def _as_written(self, batch: Array) -> tuple[float, Array]:
        torch, (x, y) = optional_module("torch"), self._examples(batch)
        with torch.enable_grad(), torch.random.fork_rng():  # We draw the same again.
            slopes = torch.autograd.grad(
                self._loss(self._training(x), y),
                _trained(self._training),
                materialize_grads=True,
            )
            loss = self._loss(self._scoring(x), y).item()
        return loss, np.concatenate([_numpy(slope).ravel() for slope in slopes])

    def _forward(self, module: Any, w: Any, x: Any) -> Any:
        parts = self._parts(w)
        lent = {name: parts[number] for name, number in self._places.items()}
        call = optional_module("torch").func.functional_call
        return call(module, lent, (x,), tie_weights=False)

    def _loss(self, outputs: Any, y: Any) -> Any:
        if self.classes:
            return self._criterion(outputs.reshape(len(y), -1), y).mean()
        return self._criterion(outputs, y.reshape(outputs.shape)).mean()

    def _parts(self, w: Any) -> list[Any]:
        pieces = w.split([part.size for part in self.parameters])
        return [
            piece.reshape(part.shape).to(like)
            for piece, part, like in zip(
                pieces, self.parameters, self._like, strict=True
            )
        ]

    def _examples(self, z: Array) -> tuple[Any, Any]:
        rows, like = _tensor(z), self._like[0]
        x, y = rows[..., :-1].to(like), rows[..., -1]
        if self.classes:
            return x, y.long().to(like.device)
        return x, (y.clamp(min=0) if self._binary else y).to(like)

    def _map(self, function: Callable[..., Any], *arrays: Any) -> Any:
        torch = optional_module("torch")
        if self.vectorised:
            # A module that draws fails here and is looped over, since no one rule
            # suits both dropout and features from a seeded generator of its own.
            return torch.func.vmap(function, randomness="error")(*arrays)
        return torch.stack(list(map(function, *arrays)))

    def _for_runs(self, one_run: Callable[..., Any], w: Any, *examples: Any) -> Any:
        own = [each.expand(len(w), *each.shape[1:]) for each in examples]
        with _LENDING:
            return self._map(one_run, w, *own)


def _trained(module: Any) -> list[Any]:
    return [part for part in module.parameters() if part.requires_grad]


def _tensor(array: Array) -> Any:
    return optional_module("torch").from_numpy(np.array(array, dtype=float))


def _numpy(tensor: Any) -> Array:
    return tensor.detach().cpu().double().numpy().copy()
