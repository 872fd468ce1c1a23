"""One quantity's draws against its exact CDF: normal scores, and a KS test for Markov chains."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from twofold.validation.exact import Array
from twofold.validation.mixing import estimate

# The CDF is evaluated at no more order statistics than this, spread evenly in normal score.
_KNOTS = 4096


@dataclass(frozen=True)
class KS:
    distance: float
    ess: float
    p_value: float


class Marginal:
    """Draws (chain, draw) of one quantity. NaN marks draws for which it is not defined."""

    def __init__(self, draws: Array, cdf: Callable[[Array], Array]) -> None:
        self.draws = draws
        ordered = np.sort(draws, axis=None)
        self.count = count = int(np.searchsorted(ordered, np.nan))
        self.ranks = np.arange(count)
        if count > _KNOTS:
            reach = special.ndtri(0.5 / count)
            self.ranks = np.unique((special.ndtr(np.linspace(reach, -reach, _KNOTS)) * count).astype(int))
        self.knots = ordered[self.ranks]
        self.cdf = cdf(self.knots)

    def scores(self) -> Array:
        return np.interp(self.draws, self.knots, special.ndtri(np.clip(self.cdf, 1e-12, 1 - 1e-12)))

    def distance(self) -> float:
        gap = self.cdf - self.ranks / self.count
        return float(max(gap.max(), 1 / self.count - gap.min()))

    def indicators(self) -> list[Array]:
        """The series whose autocorrelation governs the empirical CDF."""
        levels = np.array([0.2, 0.5, 0.8])
        cuts = self.knots[np.searchsorted(self.ranks, levels * (self.count - 1))]
        if self.count == self.draws.size:
            return [self.draws <= cut for cut in cuts]
        undefined = np.isnan(self.draws)
        return [np.where(undefined, level, self.draws <= cut) for level, cut in zip(levels, cuts, strict=True)]


def ks_tests(marginals: list[Marginal], derived: list[bool]) -> list[KS]:
    """Kolmogorov-Smirnov tests, each at the lowest effective sample size of its empirical CDF."""
    means = estimate(series for marginal in marginals for series in marginal.indicators())
    slowest = means.take(3 * np.arange(len(marginals)) + means.ess.reshape(-1, 3).argmin(axis=1))
    # Fresh noise in a predictive draw would hide the slow parameters beneath it.
    slowest = slowest.no_faster_than(*(np.where(derived, 2 * field.min(), np.inf) for field in slowest[2:]))
    ess = np.minimum(slowest.ess / marginals[0].draws.size, 1) * [marginal.count for marginal in marginals]
    distance = np.array([marginal.distance() for marginal in marginals])
    p = special.kolmogorov(np.sqrt(ess) * distance)
    p = slowest.two_sided(special.ndtri(np.maximum(p / 2, 1e-300)))
    return [KS(*map(float, row)) for row in zip(distance, ess, p, strict=True)]
