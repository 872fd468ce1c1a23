"""The difference between two entries of a Dirichlet vector."""

import numpy as np
from scipy import special, stats

from twofold.analytic.inputs import Array
from twofold.analytic.laws import Distribution
from twofold.analytic.quadrature.nested import Density
from twofold.analytic.quadrature.tabulated import EXPIT, Tabulated


def dirichlet_contrast(a: float, b: float, rest: float) -> Distribution:
    """θ₀ − θ₁, where (θ₀, θ₁, everything else) ~ Dirichlet(a, b, rest)."""
    return _Contrast(a, b, rest) if rest else stats.beta(a, b, loc=-1, scale=2)


class _Contrast(stats.rv_continuous):
    """Each sign is tabulated on its own, because the density can be infinite at 0."""

    def __init__(self, a: float, b: float, rest: float) -> None:
        super().__init__(a=-1, b=1, name="contrast")
        total = a + b + rest
        self._mean = (a - b) / total
        self._variance = (4 * a * b + (a + b) * rest) / total**2 / (total + 1)
        self._negative, self._positive = special.betainc(a, b, 0.5), special.betainc(b, a, 0.5)
        sd = np.sqrt(self._variance)
        # A side with no mass to speak of borrows the other's table.
        sides = [(b, a, self._negative), (a, b, self._positive)]
        tables = [_lead(first, second, rest, sd) for first, second, mass in sides if mass > 1e-30]
        self._below, self._above = tables[0], tables[-1]
        self.error = max(table.error for table in tables)

    def _pdf(self, x: Array) -> Array:
        size = np.maximum(np.abs(x), 1e-6 * np.sqrt(self._variance) * (x == 0))
        return np.where(x < 0, self._negative * self._below.pdf(size), self._positive * self._above.pdf(size))

    def _cdf(self, x: Array) -> Array:
        return self._negative * self._below.sf(-x) + self._positive * self._above.cdf(x)

    def _ppf(self, p: Array) -> Array:
        with np.errstate(all="ignore"):
            below, above = (
                self._below.isf(p / self._negative),
                self._above.ppf((p - self._negative) / self._positive),
            )
        return np.where(p < self._negative, -below, np.nan_to_num(above, nan=1.0))

    def _stats(self) -> tuple[float, float, None, None]:
        return self._mean, self._variance, None, None


def _lead(a: float, b: float, rest: float, sd: float) -> Tabulated:
    """θ₀ − θ₁ given that it is positive, over its logit and that of θ₁'s share of the remainder."""
    total = a + b + rest
    typical = np.clip(max((a - b) / total, sd), 1e-12, 1 - 1e-12)
    origin = np.array([special.logit(typical), np.log(2 * b / rest)])
    scales = np.minimum(2, [sd / typical / (1 - typical), np.sqrt(1 / b + 1 / rest)])

    def logs(u: Array, v: Array) -> tuple[Array, ...]:
        lead, remainder = special.log_expit(u), special.log_expit(-u)
        second = remainder + special.log_expit(v) - np.log(2)
        return np.logaddexp(lead, second), second, remainder + special.log_expit(-v), lead

    def log_joint(u: Array, v: Array) -> Array:
        first, second, others, lead = (log - at for log, at in zip(logs(u, v), logs(*origin), strict=True))
        return (a - 1) * first + b * second + rest * others + lead

    return Tabulated(Density(log_joint, 2).moved(origin, np.diag(scales)), origin[0], scales[0], EXPIT)
