"""The tests that other suites use, on each parameter's marginal, joined by Bonferroni's rule."""

from collections.abc import Callable
from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from scipy import special

from twofold.analytic.posterior import Posterior
from twofold.names import pick, split
from twofold.validation.exact import Array, Values


def _plain_ks(x: Array, marginal: Any, ess: float | None = None) -> float:
    distance = np.abs(marginal.cdf(np.sort(x, axis=None)) - (np.arange(x.size) + 0.5) / x.size).max() + 0.5 / x.size
    return special.kolmogorov(np.sqrt(ess or x.size) * distance)


def _thinned_ks(x: Array, marginal: Any) -> float:
    return _plain_ks(x[:, ::10], marginal)


def _ks_with_ess(x: Array, marginal: Any) -> float:
    return _plain_ks(x, marginal, array_stats.ess(x))


def _moments(x: Array, marginal: Any) -> float:
    mean, variance = marginal.stats()
    if not np.isfinite(variance):
        return 1.0
    z = (x - mean) / np.sqrt(variance)
    return 4 * min(special.ndtr(-abs(error.mean()) / array_stats.mcse(error)) for error in (z, z**2 - 1))


STOCK: dict[str, Callable[[Array, Any], float]] = {
    "plain KS": _plain_ks,
    "thinned KS": _thinned_ks,
    "KS with ESS": _ks_with_ess,
    "z-tests": _moments,
}


def stock_p_value(test: str, exact: Posterior, draws: Values) -> float:
    names = [name for name in exact.quantities if split(name)[0] in draws]
    with np.errstate(all="ignore"):
        return len(names) * float(np.nanmin([1, *(STOCK[test](pick(draws, n), exact.marginal(n)) for n in names)]))
