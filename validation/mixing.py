"""Means of autocorrelated series, with standard errors that know their own uncertainty."""

from collections.abc import Iterable
from itertools import batched, chain
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from twofold.validation.exact import Array

_BATCHES = 1024  # over all chains: enough to estimate a variance well, few enough to be quick


class Means(NamedTuple):
    """One entry a series. `ess` is the series' own effective sample size, estimated on `df` degrees of freedom."""

    mean: Array
    variance: Array
    ess: Array
    df: Array

    def take(self, index: object) -> "Means":
        return Means._make(field[index] for field in self)  # type: ignore[call-overload]

    def no_faster_than(self, ess: Array | float, df: Array | float) -> "Means":
        return self._replace(ess=np.minimum(self.ess, ess), df=np.minimum(self.df, df))

    def standard_error(self, null_variance: float) -> Array:
        """Draws that have seen too little of the posterior understate the variance, so it has a floor."""
        return np.sqrt(np.maximum(self.variance, null_variance) / self.ess)

    def two_sided(self, z: Array) -> Array:
        """The p-value of what would be a normal score, were the effective sample size known."""
        # Few degrees of freedom are themselves overestimated: a chain cannot show a wander longer than itself.
        return 2 * special.stdtr(self.df**2 / (self.df + 15), -np.abs(z))


def estimate(series: Iterable[Array]) -> Means:
    """Each series has shape (chain, draw). Only a few are in memory at once."""
    remaining = iter(series)
    first = next(remaining)
    groups = batched(chain([first], remaining), max(1, 200_000 // first.size))
    parts = [_reduce(np.stack(group) if group[1:] else group[0][None]) for group in groups]
    mean, variance, batches = map(np.concatenate, zip(*parts, strict=True))
    width = _batch_width(*first.shape)
    long_run, df = _long_run_variance(batches)
    with np.errstate(all="ignore"):
        ess = np.where(variance > 0, first.size * variance / (width * long_run), len(first))
    # A series that only alternates would claim any precision at all.
    return Means(mean, variance, np.minimum(ess, 4 * first.size), np.where(variance > 0, df, 1))


def _batch_width(chains: int, draws: int) -> int:
    return max(1, draws // max(1, _BATCHES // chains))


def _reduce(series: Array) -> tuple[Array, Array, Array]:
    count, chains, draws = series.shape
    width = _batch_width(chains, draws)
    series = series.astype(float, copy=False)
    flat = series.reshape(count, -1)
    mean = flat.mean(axis=1)
    variance = np.vecdot(flat, flat) / flat.shape[1] - mean**2
    batches = series[..., : draws - draws % width].reshape(count, chains, -1, width) @ np.full(width, 1 / width)
    return mean, np.where(variance > 1e-12 * mean**2, variance, 0), batches


def _long_run_variance(batches: Array) -> tuple[Array, Array]:
    """Geyer's initial monotone sequence on batch means, and its degrees of freedom.

    Autocovariances are taken about the mean of all chains, so chains that disagree raise every lag.
    """
    count, chains, length = batches.shape
    total = chains * length
    centred = batches - batches.mean(axis=(1, 2), keepdims=True)
    size = fft.next_fast_len(2 * length + 2, real=True)
    spectrum = fft.rfft(centred, size)
    covariance = fft.irfft((spectrum.real**2 + spectrum.imag**2).sum(axis=1), size) / total
    pairs = covariance[:, : length + length % 2].reshape(count, -1, 2).sum(axis=2)
    pairs = np.minimum.accumulate(np.maximum(pairs, 0), axis=1)
    lags = np.clip(2 * (pairs > 0).sum(axis=1) - 1, 0, length - 1)
    window = 2 * lags + 1 - lags * (lags + 1) / length
    df = np.maximum(total / window - 1, 0.5)
    variance = np.maximum(2 * pairs.sum(axis=1) - covariance[:, 0], covariance[:, 0] / 2) * (1 + 1 / df)

    # A faint, slow drift ends Geyer's sum early, but shows between long stretches and between chains.
    # With many chains a stretch spans several, which also guards against swapped axes.
    in_sequence = centred.reshape(count, total)
    for pieces, surprise in ((min(32, total), 1e-3), (chains, 1e-4)):
        if pieces > 1:
            width = total // pieces
            coarse = width * in_sequence[:, : pieces * width].reshape(count, pieces, width).mean(axis=2).var(
                axis=1, ddof=1
            )
            drifts = coarse > variance * special.chdtri(pieces - 1, surprise) / (pieces - 1)
            variance, df = (
                np.where(drifts, coarse, variance),
                np.where(drifts, np.minimum(df, pieces - 1), df),
            )
    return variance, df
