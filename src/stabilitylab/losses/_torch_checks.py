"""Find what would keep an example from having a loss of its own under PyTorch."""

import copy
from collections.abc import Callable
from typing import Any

from ._framework import optional_module

_Agree = Callable[[Any, Any], bool]
_OWN_LOOP = (
    "Call eval() on it to freeze it, use torch.nn.LayerNorm or torch.nn.GroupNorm, or "
    "measure your own training loop as a learner"
)
_FAR = 1e4


def require_separate_examples(module: Any, x: Any, agree: _Agree) -> bool:
    """Refuse a module that keeps a state or mixes a batch; say whether it draws."""
    torch, trial = optional_module("torch"), copy.deepcopy(module)

    def outputs(x: Any) -> Any:
        with torch.no_grad(), torch.random.fork_rng():  # Each trial draws the same.
            return trial(x).reshape(len(x), -1).cpu().double().numpy()

    # A state that has settled is still written to, which PyTorch counts.
    before = {name: (b.clone(), b._version) for name, b in trial.named_buffers()}
    try:
        together = outputs(x)
    except RuntimeError as error:
        raise ValueError(
            f"module must accept {x.shape[1]} features, as data has, but: {error}"
        ) from error
    for name, after in trial.named_buffers():
        value, writes = before.get(name, (after, None))
        if writes != after._version or not torch.equal(value, after):
            layer = module.get_submodule(name.rpartition(".")[0])
            raise ValueError(
                f"module must keep no state but its weights, but {layer!r} updates "
                f"{name!r} on every batch. {_OWN_LOOP}"
            )
    for row in (0, -1):
        if not agree(outputs(x[[row] * len(x)])[row], together[row]):
            raise ValueError(
                "module must treat examples one at a time, but its outputs depend on "
                f"the rest of the batch, as under batch normalisation. {_OWN_LOOP}"
            )
    # A rare mask may not show in the outputs, but it moves the generator.
    with torch.no_grad(), torch.random.fork_rng():
        state = _state(torch, x.device)
        trial(x)
        return not torch.equal(state, _state(torch, x.device))


def require_a_mean(
    loss: Callable[[Any, Any], Any], outputs: Any, y: Any, agree: _Agree, criterion: Any
) -> None:
    """Refuse a criterion whose loss on a batch is not the mean over its examples."""
    rows = outputs.reshape(len(y), 1, -1)
    each = [loss(row, y[[number]]).item() for number, row in enumerate(rows)]
    whole, mean = loss(outputs, y).item(), sum(each) / len(each)
    if agree(mean, whole):
        return
    if agree(sum(each), whole):
        cause = "it sums them: use reduction='mean', and a larger step_size"
    else:
        cause = (
            "it weighs them against each other, as class weights and ignore_index do "
            "under reduction='mean'. With reduction='none' each keeps its own weight"
        )
    raise ValueError(
        f"criterion must be the mean of the examples' own losses, but {criterion!r} "
        f"gives {whole:.5g} on a batch where that is {mean:.5g}: {cause}"
    )


def is_binary(criterion: Callable[[Any, Any], Any], like: Any) -> bool:
    """Say whether `criterion` is a loss only for targets from 0 to 1."""
    nn = optional_module("torch").nn
    if isinstance(criterion, nn.BCELoss) or (
        criterion is nn.functional.binary_cross_entropy
    ):
        return True

    def falls(target: float) -> bool:
        pairs = like.new_tensor([[-_FAR, target], [_FAR, target]])[:, :, None]
        return any(criterion(*pair).mean() < -_FAR / 2 for pair in pairs)

    try:  # Cross-entropy on logits falls without limit at any other target.
        return [falls(target) for target in (-1, 0, 1, 2)] == [True, False, False, True]
    except (RuntimeError, ValueError, IndexError):  # It takes no such outputs.
        return False


def _state(torch: Any, device: Any) -> Any:
    if device.type == "cpu":
        return torch.get_rng_state()
    return getattr(torch, device.type).get_rng_state(device)
