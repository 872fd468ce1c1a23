"""The normal model in PyMC (BDA3, sections 3.2 and 3.3)."""

import numpy as np
import pymc as pm

from twofold.models.scaling import Around, Array, Tensor, as_data


def known_variance(*, y: Array, sigma: float) -> pm.Model:
    """yᵢ ~ N(μ, σ²), with a flat prior on μ."""
    with pm.Model() as model:
        mu = pm.Flat("mu", transform=_near_mean(y, sigma))
        _observe(y, mu, pm.Data("sigma", sigma) ** 2)
    return model


def known_mean(*, y: Array, mu: float) -> pm.Model:
    """yᵢ ~ N(μ, σ²), with p(σ²) ∝ 1/σ²."""
    with pm.Model() as model:
        sigma2 = pm.HalfFlat("sigma2", transform=_near_variance(y, np.abs(y - mu).mean()))
        pm.Potential("prior", -pm.math.log(sigma2))
        _observe(y, pm.Data("mu", mu), sigma2)
    return model


def noninformative(*, y: Array) -> pm.Model:
    """yᵢ ~ N(μ, σ²), with p(μ, σ²) ∝ 1/σ²."""
    with pm.Model() as model:
        mu = pm.Flat("mu", transform=_near_mean(y, y.std()))
        sigma2 = pm.HalfFlat("sigma2", transform=_near_variance(y, y.std()))
        pm.Potential("prior", -pm.math.log(sigma2))
        _observe(y, mu, sigma2)
    return model


def conjugate(*, y: Array, mu0: float, kappa0: float, nu0: float, sigma0: float) -> pm.Model:
    """yᵢ ~ N(μ, σ²), with μ | σ² ~ N(μ₀, σ²/κ₀) and σ² ~ Inv-χ²(ν₀, σ₀²)."""
    spread = np.hypot(y.std(), sigma0)
    with pm.Model() as model:
        mu0, kappa0, nu0, sigma0 = as_data(mu0=mu0, kappa0=kappa0, nu0=nu0, sigma0=sigma0)
        sigma2 = pm.InverseGamma("sigma2", nu0 / 2, nu0 * sigma0**2 / 2, transform=_near_variance(y, spread))
        mu = pm.Normal("mu", mu0, pm.math.sqrt(sigma2 / kappa0), transform=_near_mean(y, spread))
        _observe(y, mu, sigma2)
    return model


def semiconjugate(*, y: Array, mu0: float, tau0: float, nu0: float, sigma0: float) -> pm.Model:
    """yᵢ ~ N(μ, σ²), with μ ~ N(μ₀, τ₀²) and, independently, σ² ~ Inv-χ²(ν₀, σ₀²)."""
    spread = np.hypot(y.std(), sigma0)
    with pm.Model() as model:
        mu0, tau0, nu0, sigma0 = as_data(mu0=mu0, tau0=tau0, nu0=nu0, sigma0=sigma0)
        mu = pm.Normal("mu", mu0, tau0, transform=_near_mean(y, spread))
        sigma2 = pm.InverseGamma("sigma2", nu0 / 2, nu0 * sigma0**2 / 2, transform=_near_variance(y, spread))
        _observe(y, mu, sigma2)
    return model


def _observe(y: Array, mu: Tensor, sigma2: Tensor) -> None:
    """The likelihood through its sufficient statistics, so that its cost does not grow with n."""
    n, ybar, squares = as_data(n=len(y), ybar=y.mean(), squares=len(y) * y.var())
    pm.Potential("likelihood", -n / 2 * pm.math.log(sigma2) - (squares + n * (ybar - mu) ** 2) / (2 * sigma2))


def _near_mean(y: Array, spread: float) -> Around:
    return Around(y.mean(), spread / np.sqrt(len(y)))


def _near_variance(y: Array, spread: float) -> Around:
    return Around(2 * np.log(spread), np.sqrt(2 / len(y)))
