"""Summaries of each quantity: exact, and of the draws by ArviZ."""

from typing import Any

import numpy as np
from scipy import special

from twofold.validation.exact import Array

LEVELS = (0.025, 0.25, 0.5, 0.75, 0.975)


def summarise_exact(marginal: Any) -> dict[str, Any]:
    """A moment that does not exist is None. `cdf_error` is 0 for a closed form."""
    with np.errstate(all="ignore"):
        mean, variance = marginal.stats()
    return {
        "mean": _number(mean),
        "sd": _number(np.sqrt(variance)),
        "quantiles": _by_level(marginal.ppf(LEVELS)),
        "cdf_error": float(getattr(marginal, "error", 0.0)),
    }


def summarise_draws(draws: Array) -> dict[str, Any]:
    """Draws (chain, draw). Those that are not finite, such as LD50 when β ≤ 0, are left out."""
    from arviz_stats.base import array_stats  # slow to import, and the verdict does not need it

    usable = np.isfinite(draws)
    if not usable.all():
        draws = draws[usable][None]
    if draws.shape[1] < 4:
        draws = draws.reshape(1, -1)
    summary: dict[str, Any] = dict.fromkeys(["mean", "sd", "ess_bulk", "r_hat", "mcse_mean"])
    if draws.size < 4:
        return summary | {"quantiles": dict.fromkeys(map(str, LEVELS))}
    with np.errstate(all="ignore"):
        mean, sd = draws.mean(), draws.std(ddof=1)
        summary |= {
            "mean": _number(mean),
            "sd": _number(sd),
            "quantiles": _by_level(np.quantile(draws, LEVELS)),
        }
        if 0 < sd < np.inf:
            # ArviZ's defaults would rank the draws three times, slowly; this is the same bulk ESS and R-hat.
            bulk, folded = _rank_scores(draws), _rank_scores(np.abs(draws - np.median(draws)))
            summary |= {
                "ess_bulk": _number(array_stats.ess(bulk, method="mean")),
                "r_hat": _number(np.max([array_stats.rhat(z, method="split") for z in (bulk, folded)])),
                # ArviZ takes draws on a tiny scale for a constant.
                "mcse_mean": _number(sd * array_stats.mcse((draws - mean) / sd)),
            }
    return summary


def _rank_scores(draws: Array) -> Array:
    order = np.argsort(draws, axis=None)
    starts = np.flatnonzero(np.diff(draws.ravel()[order], prepend=np.nan))
    ties = np.diff(starts, append=draws.size)
    scores = np.empty(draws.size)
    scores[order] = special.ndtri((starts + (ties + 1) / 2 - 3 / 8) / (draws.size + 1 / 4)).repeat(ties)
    return scores.reshape(draws.shape)


def _number(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def _by_level(quantiles: Array) -> dict[str, float | None]:
    return dict(zip(map(str, LEVELS), map(_number, quantiles), strict=True))
