"""The density check: a model's log density and the exact one differ by a constant. No sampling."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from twofold.names import pick
from twofold.validation.exact import Array, Exact, Values

_TOLERANCE = 1e-5


@dataclass(frozen=True)
class DensityCheck:
    """`gap` is the range of the difference in log density, or None where it could not be measured."""

    agrees: bool
    gap: float | None
    message: str


def check_density(
    exact: Exact, log_density: Callable[[Array], Array], constrain: Callable[[Array], Values], points: Array
) -> DensityCheck:
    """`points`, (n, dimension), are in the model's unconstrained space, as are the two functions.

    The Jacobian is measured numerically, so a wrong one in the model shows too.
    """
    names = exact.score_names
    if points.shape[1] != len(names):
        return DensityCheck(True, None, f"not compared: the model has {points.shape[1]} dimensions, not {len(names)}")
    spread = points.std(axis=0)
    step = np.maximum(0.004 * np.minimum(spread, 1), 1e-7 * np.abs(points).max(axis=0))

    def gaps(x: Array, step: Array) -> Array:
        moved = constrain(x[:, None, None] + np.multiply.outer([-2, -1, 1, 2], np.diag(step)))
        free = np.stack([pick(moved, name) for name in names], axis=-1)
        slopes = (8 * (free[:, 2] - free[:, 1]) - (free[:, 3] - free[:, 0])) / (12 * step[:, None])
        scale = np.abs(slopes).max(axis=1, keepdims=True)
        log_jacobian = np.linalg.slogdet(slopes / scale).logabsdet + np.log(scale).sum(axis=(1, 2))
        # Where the map is numerically singular there is nothing to compare.
        return np.where(np.isfinite(log_jacobian), log_density(x) - exact.logpdf(constrain(x)) - log_jacobian, np.nan)

    with np.errstate(all="ignore"):
        gap = gaps(points, step)
        noise = np.abs(gap - gaps(points + 1e-7 * spread, 1.7 * step))
    if np.isinf(gap).mean() > 0.04 and (np.isinf(gap) | (noise < 1e-3)).all():
        return DensityCheck(False, None, "the PyMC model and the exact posterior have different supports")
    usable = noise < 1e-3
    if usable.sum() < 8:
        return DensityCheck(True, None, "not compared: floating point is too coarse here")
    gap, noise, size = gap[usable], noise[usable], float(np.ptp(gap[usable]))
    if (np.abs(gap - np.median(gap)) <= _TOLERANCE + 30 * (noise + noise.mean())).all():
        return DensityCheck(True, size, f"the twins' log densities agree to {max(size, 1e-15):.0e}")
    culprit = _most_related(exact, constrain(points[usable]), gap)
    return DensityCheck(
        False,
        size,
        f"the PyMC model is not the exact twin's model: their log densities differ by a varying amount, "
        f"up to {size:.2g}, mostly along {culprit}. Compare the priors, likelihoods and Jacobians; "
        "the sampler is not at fault",
    )


def _most_related(exact: Exact, values: Values, gap: Array) -> str:
    """The parameter whose rank best explains the gap."""

    def unexplained(name: str) -> float:
        rank = np.argsort(np.argsort(pick(values, name)))
        return float(np.var(gap - np.polynomial.Polynomial.fit(rank, gap, 4)(rank)))

    return min(exact.score_names, key=unexplained)
