"""Multivariate normal and t distributions: their subsets and conditionals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg, stats

from twofold.analytic.inputs import Array
from twofold.analytic.laws import Distribution
from twofold.names import element


@dataclass(frozen=True)
class Elliptical:
    """t_df(loc, root @ root.T), which is normal when df is infinite."""

    loc: Array
    root: Array
    df: float = np.inf

    def marginals(self, variable: str) -> dict[str, Callable[[], Distribution]]:
        family = stats.norm if np.isinf(self.df) else partial(stats.t, self.df)
        scales = np.linalg.norm(self.root, axis=1)
        return {element(variable, [i]): partial(family, loc, scales[i]) for i, loc in enumerate(self.loc)}

    def select(self, keep: Sequence[int], given: Mapping[int, float]) -> "Elliptical":
        """The entries `keep`, given the values of some others (BDA3, equation 3.14)."""
        order, k = [*given, *keep], len(given)
        root, loc = lower_root(self.root[order].T), self.loc[order]
        z = linalg.solve_triangular(root[:k, :k], np.array([*given.values()]) - loc[:k], lower=True)
        widening = 1.0 if np.isinf(self.df) else np.sqrt((self.df + z @ z) / (self.df + k))
        return Elliptical(loc[k:] + root[k:, :k] @ z, widening * root[k:, k:], self.df + k)

    def frozen(self) -> Distribution:
        if np.isinf(self.df):
            return stats.multivariate_normal(self.loc, stats.Covariance.from_cholesky(self.root))
        return _MultivariateT(self)


class _MultivariateT(type(stats.multivariate_t())):  # type: ignore[misc]
    """SciPy's multivariate t, whose own density takes entries in very different units as singular."""

    def __init__(self, source: Elliptical) -> None:
        super().__init__(source.loc, source.root @ source.root.T, source.df, allow_singular=True)
        self._root = source.root

    def logpdf(self, x: Array) -> Array:
        z = (np.asarray(x) - self.loc) @ linalg.solve_triangular(self._root, np.eye(self.dim), lower=True).T
        return stats.multivariate_t.logpdf(z, np.zeros(self.dim), df=self.df) - np.log(np.diag(self._root)).sum()


def lower_root(rows: Array) -> Array:
    """The Cholesky factor of rows.T @ rows, without squaring its condition number."""
    lower = np.linalg.qr(rows, mode="r").T
    return lower * np.where(np.diag(lower) < 0, -1, 1)
