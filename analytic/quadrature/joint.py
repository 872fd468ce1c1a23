"""The joint law of up to three parameters, from an unnormalised log density."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import interpolate, special

from twofold.analytic.inputs import Array
from twofold.analytic.laws import Law, normal_score
from twofold.analytic.quadrature.locate import far_modes, whiten
from twofold.analytic.quadrature.nested import Density
from twofold.analytic.quadrature.tabulated import Tabulated, Warp


class Joint(Law):
    """The law of the parameters warps[i]((mixing @ x)[i]), where x has the given density.

    `mixing` is lower triangular; it lets the density be written in well-conditioned coordinates.
    `tails` are as in `Tabulated`. With `unimodal=False` the density is searched for distant modes.
    """

    def __init__(
        self,
        density: Density,
        start: Array,
        warps: Sequence[Warp],
        tails: Sequence[float | None],
        mixing: Array | None = None,
        unimodal: bool = True,
    ) -> None:
        self.shape, self.warps, self.tails = (density.dimension,), warps, tails
        self.centre, self.basis = whiten(density, start)
        self.white = density.moved(self.centre, self.basis)
        if not unimodal:
            self.white = replace(self.white, landmarks=far_modes(self.white))
        if density.dimension > 2:
            self.white = replace(self.white, peak=float(self.white.log(*np.zeros(density.dimension))))
        mixing = np.eye(density.dimension) if mixing is None else mixing
        self.loc, self.scale = mixing @ self.centre, mixing @ self.basis
        self._marginals: dict[int, Tabulated] = {}
        first = self.marginal(0)
        self.log_total = first.log_total + float(np.log(np.diag(self.basis)).sum())

    def marginal(self, index: int) -> Tabulated:
        if index not in self._marginals:
            # Rotate the whitened coordinates so that this parameter depends on the first alone.
            row = self.scale[index]
            rotation = np.linalg.qr(row[:, None], mode="complete").Q
            rotation *= np.sign(row @ rotation[:, 0])
            self._marginals[index] = Tabulated(
                self.white.moved(np.zeros(len(row)), rotation) if index else self.white,
                self.loc[index],
                float(np.linalg.norm(row)),
                self.warps[index],
                tail=self.tails[index],
                log_total=self.marginal(0).log_total if index else None,
            )
        return self._marginals[index]

    def logpdf(self, x: Array) -> Array:
        free, w = self._whitened(x)
        stretch = sum(warp.log_slope(column) for warp, column in zip(self.warps, free, strict=True))
        return self.white.log(*w) - self.marginal(0).log_total - np.log(np.diag(self.scale)).sum() - stretch

    def scores(self, x: Array) -> Array:
        w = self._whitened(x)[1].T
        return np.column_stack([step.scores(w[:, :k], w[:, k]) for k, step in enumerate(self._steps)])

    def from_scores(self, z: Array) -> Array:
        w = np.empty_like(z)
        for k, step in enumerate(self._steps):
            w[:, k] = step.from_scores(w[:, :k], z[:, k])
        free = self.loc + w @ self.scale.T
        return np.column_stack([warp.forward(free[:, k]) for k, warp in enumerate(self.warps)])

    def _whitened(self, x: Array) -> tuple[Array, Array]:
        free = np.array([warp.inverse(x[:, k]) for k, warp in enumerate(self.warps)])
        w = free - self.loc[:, None]
        for k, row in enumerate(self.scale):
            w[k] = (w[k] - row[:k] @ w[:k]) / row[k]
        return free, w

    @cached_property
    def _steps(self) -> list["_Conditional"]:
        first, direct = _First(self.white, self.marginal(0)), _Conditional(self.white)
        if self.white.dimension == 1:
            return [first]
        spline = _Spline(self.white, self.marginal(0))
        second = spline if spline.error(direct) < 100 * self.white.tolerance else direct
        return [first, second, direct][: self.white.dimension]


class _Conditional:
    """One coordinate given those before it, by a fresh integral for each draw."""

    def __init__(self, density: Density) -> None:
        self.density = density

    def scores(self, given: Array, x: Array) -> Array:
        return self._score(self._each("cdf", given, x))

    def from_scores(self, given: Array, z: Array) -> Array:
        return self._each("ppf", given, special.ndtr(z))

    def _score(self, cdf: Array) -> Array:
        return normal_score(cdf, floor=self.density.tolerance / 10)

    def _each(self, method: str, given: Array, argument: Array) -> Array:
        result = np.empty_like(argument)
        for part, slices in self.density.batches(given):
            rows = np.arange(len(slices.error))
            result[part] = getattr(slices, method)(argument[part].T, rows).T
        return result


class _First(_Conditional):
    def __init__(self, density: Density, marginal: Tabulated) -> None:
        self.density, self.table = density, marginal.table

    def _each(self, method: str, given: Array, argument: Array) -> Array:
        return getattr(self.table, method)(argument)


class _Spline(_Conditional):
    """The second coordinate given the first, interpolated between a few hundred integrals."""

    def __init__(self, density: Density, first: Tabulated) -> None:
        self.density, self.first = density, first.table
        # Knots follow the marginal's panels, which are narrow where the density changes fast.
        panels = np.arcsinh(self.first.rule()[0])
        knots = np.linspace(panels[:, 0], panels[:, -1], 28, endpoint=False).T.ravel()
        low, high = np.arcsinh(self.first.ppf(np.array([density.tolerance, 1 - density.tolerance])))
        inside = slice(max(np.searchsorted(knots, low) - 1, 0), np.searchsorted(knots, high) + 1)
        self.knots = knots[inside]
        self.slices = density.slices(np.sinh(self.knots)[:, None])
        self.rows = np.arange(len(self.knots))[:, None]
        below, median, above = self.slices.ppf(np.array([0.16, 0.5, 0.84]), self.rows).T
        spread = np.maximum((above - below) / 2, 1e-300)
        self.shape = interpolate.make_interp_spline(self.knots, np.column_stack([median, np.log(spread)]), k=5)
        self.median, self.spread = median[:, None], spread[:, None]

    def scores(self, given: Array, x: Array) -> Array:
        t, median, spread = self._frame(given)
        return self._forward(t, np.arcsinh((x - median) / spread))

    def from_scores(self, given: Array, z: Array) -> Array:
        t, median, spread = self._frame(given)
        return median + spread * np.sinh(self._backward(t, z))

    def error(self, direct: _Conditional) -> float:
        """The largest CDF error of either map, between the knots."""
        given = self.first.ppf(special.ndtr(np.linspace(-3.5, 3.5, 41)))[:, None]
        z = np.tile(np.linspace(-3.1, 3.2, 11), (len(given), 1))
        repeated = given.repeat(z.shape[1], axis=0)
        x = self.from_scores(repeated, z.ravel())
        true = special.ndtr(direct.scores(given, x.reshape(z.shape))).ravel()
        return float(np.abs(special.ndtr([z.ravel(), self.scores(repeated, x)]) - true).max())

    def _frame(self, given: Array) -> tuple[Array, Array, Array]:
        t = np.clip(np.arcsinh(given[:, 0]), self.knots[0], self.knots[-1])
        median, log_spread = self.shape(t).T
        return t, median, np.exp(log_spread)

    @cached_property
    def _forward(self) -> Callable[[Array, Array], Array]:
        grid = np.sinh(np.linspace(-3.2, 3.2, 385))
        cdf = self.slices.cdf(self.median + self.spread * np.sinh(grid), self.rows)
        return interpolate.RectBivariateSpline(self.knots, grid, self._score(cdf), kx=5, ky=5).ev

    @cached_property
    def _backward(self) -> Callable[[Array, Array], Array]:
        grid = np.linspace(-1, 1, 201) * -special.ndtri(self.density.tolerance)
        standard = (self.slices.ppf(special.ndtr(grid), self.rows) - self.median) / self.spread
        return interpolate.RectBivariateSpline(self.knots, grid, np.arcsinh(standard), kx=5, ky=5).ev
