"""Faults that need no statistics: impossible values, frozen chains and copied draws."""

import numpy as np

from twofold.names import pick, split
from twofold.validation.exact import Array, Exact, Values

_FROZEN_AFTER = 200  # draws; a shorter standstill may be bad luck
_WINDOW = 8  # moves; rounded output repeats single values by chance, but never such a run


def not_finite(values: Values) -> list[str]:
    counts = {name: (~np.isfinite(draws)).sum() for name, draws in values.items()}
    return [f"{name} has {count:,} NaN or infinite values" for name, count in counts.items() if count]


def outside_support(exact: Exact, values: Values) -> list[str]:
    impossible = np.count_nonzero(exact.logpdf(values) == -np.inf)
    if not impossible:
        return []
    found = []
    for name in exact.score_names:
        (low, high), draws = exact.marginal(name).support(), pick(values, name)
        if count := np.count_nonzero((draws <= low) | (draws >= high)):
            found.append(f"{name} is outside its support ({low:g}, {high:g}) in {count:,} draws")
    constrained = [name for name, shape in exact.shapes.items() if len(shape) == 2] or list(exact.shapes)
    return found or [f"{', '.join(constrained)} is outside its support in {impossible:,} draws"]


def frozen(exact: Exact, values: Values) -> list[str]:
    found = []
    for name in exact.score_names:
        draws = pick(values, name)
        still = np.flatnonzero(np.ptp(draws, axis=1) == 0)
        if still.size and draws.shape[1] >= _FROZEN_AFTER:
            found.append(f"{name} never moves in {_chains(still)}")
    return found


def copied(exact: Exact, values: Values) -> list[str]:
    """Stretches of draws that occur twice: in two chains, at any offset, or within one."""
    draws = pick(values, exact.score_names[0])
    if len(draws) > 256:
        twins = len(draws) - len(np.unique(np.hstack([v.reshape(len(v), -1) for v in values.values()]), axis=0))
        return (
            [f"{twins:,} of the chains are copies of others"] if twins > 0.3 * len(draws) and draws.shape[1] > 1 else []
        )
    weights = np.random.default_rng(0).integers(2**62, size=_WINDOW, dtype=np.uint64) | np.uint64(1)
    moves = [chain[np.diff(chain, prepend=np.nan) != 0].view(np.uint64) for chain in draws]
    hashes = [np.convolve(m ^ (m >> np.uint64(29)), weights, "valid") if len(m) >= _WINDOW else m[:0] for m in moves]
    ordered = np.sort(np.concatenate(hashes))
    repeats = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    if not repeats.size:
        return []
    shared = [np.isin(chain, repeats) for chain in hashes]
    guilty = np.flatnonzero([found.sum() > 0.05 * len(found) for found in shared])
    if not guilty.size:
        return []
    same = np.flatnonzero((draws == draws[guilty[0]]).all(axis=1))
    return [f"{_chains(same)} are identical" if same[1:].size else f"stretches of draws repeat in {_chains(guilty)}"]


def blur(exact: Exact) -> tuple[float, str]:
    """The most probability that rounds to a single floating-point number, and its quantity."""

    def mass(name: str) -> float:
        marginal = exact.marginal(name)
        x = marginal.ppf([1e-9, 0.5, 1 - 1e-9])
        step = np.maximum(np.spacing(np.abs(x)), 1e-307)
        return float(np.nanmax(marginal.cdf(x + step) - marginal.cdf(x - step)))

    return max((mass(name), name) for name in exact.quantities if split(name)[0] in exact.shapes)


def _chains(numbers: Array) -> str:
    *others, last = map(str, numbers)
    if len(others) > 8:
        return f"{len(numbers)} chains"
    return f"chains {', '.join(others)} and {last}" if others else f"chain {last}"
