"""When an exact computation is refused."""

from ..common.checks import require_fits

# Rough counts of arithmetic operations: a minute or two on one core.
_WORK_LIMIT = 1e11


class NotExactError(ValueError):
    """No exact method covers the request, or none reaches the accuracy asked for.

    The message says which, and what to do. Catch it to fall back on
    `stabilitylab.measure_stability`, which applies to every algorithm.

    Examples
    --------
    >>> import stabilitylab as sl
    >>> sgld = sl.SGLD(
    ...     sl.losses.Cosine(dim=3), step_size=0.1, steps=5, inverse_temperature=2
    ... )
    >>> try:
    ...     sl.exact.law(sgld, [[0.1, 0.2, 0.3]])
    ... except sl.exact.NotExactError as error:
    ...     print(error)
    A grid covers one or two dimensions, but the weights have 3. ...
    """


def require_room(what: str, floats: float, advice: str) -> None:
    """Refuse, before it starts, work that does not fit in memory."""
    try:
        require_fits(what, floats, advice)
    except ValueError as error:
        raise NotExactError(str(error)) from None


def require_quick(what: str, operations: float, advice: str) -> None:
    """Refuse, before it starts, work that would take many minutes."""
    if operations > _WORK_LIMIT:
        raise NotExactError(
            f"{what} needs about {operations:.1e} operations, above the limit of "
            f"{_WORK_LIMIT:.0e}: {advice}"
        )
