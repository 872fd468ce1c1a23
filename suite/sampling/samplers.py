"""The built-in samplers. Each has the form that a user's own takes, and imports its library when called."""

import contextlib
import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from twofold.errors import import_extra, require, unknown

if TYPE_CHECKING:
    from twofold.sampling.target import Target

Sampler = Callable[..., Any]

WARM_UP = 1000


def nutpie(target: "Target", *, draws: int, chains: int, seed: int) -> dict[str, Any]:
    """nutpie's NUTS with its own defaults, on the model's compiled log density."""
    from twofold.sampling import nuts

    return nuts.sample(target, draws, chains, seed)


def _pymc(step: str | None, target: "Target", *, draws: int, chains: int, seed: int) -> Any:
    import pymc as pm

    with target.model as model, _quiet():
        free = model.replace_rvs_by_values(model.free_RVs)
        at = model.compile_fn(free, inputs=model.value_vars, on_unused_input="ignore", mode="FAST_COMPILE")
        starts = [dict(zip(model.free_RVs, at(target.as_point(x)), strict=True)) for x in target.start(chains, seed)]
        return pm.sample(
            draws,
            tune=WARM_UP,
            chains=chains,
            cores=1,
            random_seed=seed,
            initvals=starts,
            progressbar=False,
            compute_convergence_checks=False,
            **({"step": getattr(pm, step)()} if step else {"nuts_sampler": "pymc"}),
        )


def numpyro(target: "Target", *, draws: int, chains: int, seed: int) -> dict[str, Any]:
    infer, logp = import_extra("numpyro.infer", "numpyro"), target.jax_logp
    import jax

    mcmc = infer.MCMC(
        infer.NUTS(potential_fn=lambda x: -logp(x)),
        num_warmup=WARM_UP,
        num_samples=draws,
        num_chains=chains,
        chain_method="vectorized",
        progress_bar=False,
    )
    starts = target.start(chains, seed)
    mcmc.run(jax.random.key(seed), init_params=starts if chains > 1 else starts[0])
    diverging = np.asarray(mcmc.get_extra_fields(group_by_chain=True)["diverging"])
    return target.constrain(mcmc.get_samples(group_by_chain=True)) | {"diverging": diverging}


def blackjax(target: "Target", *, draws: int, chains: int, seed: int) -> dict[str, Any]:
    library, logp = import_extra("blackjax", "blackjax"), target.jax_logp
    import jax

    def chain(key: Any, start: Any) -> Any:
        warm_up_key, draw_key = jax.random.split(key)
        (state, settings), _ = library.window_adaptation(library.nuts, logp).run(warm_up_key, start, WARM_UP)
        kernel = library.nuts(logp, **settings)

        def step(state: Any, key: Any) -> Any:
            state, info = kernel.step(key, state)
            return state, (state.position, info.is_divergent)

        return jax.lax.scan(step, state, jax.random.split(draw_key, draws))[1]

    keys = jax.random.split(jax.random.key(seed), chains)
    positions, diverging = jax.lax.map(lambda pair: chain(*pair), (keys, target.start(chains, seed)))
    return target.constrain(positions) | {"diverging": np.asarray(diverging)}


def gibbs(target: "Target", *, draws: int, chains: int, seed: int) -> dict[str, Any]:
    """The semi-conjugate normal model, drawing μ and σ² in turn from their full conditionals."""
    y, mu0, tau0, nu0, sigma0 = (target.inputs[name] for name in _GIBBS_INPUTS)
    n, ybar, squares = len(y), y.mean(), len(y) * y.var()
    rng, mu, sigma2 = np.random.default_rng(seed), *np.empty((2, WARM_UP + draws, chains))
    normal, chi2 = rng.standard_normal(mu.shape), rng.chisquare(nu0 + n, mu.shape)
    mu[-1] = target.constrain(target.start(chains, rng))["mu"]
    for t in range(len(mu)):
        sigma2[t] = (nu0 * sigma0**2 + squares + n * (ybar - mu[t - 1]) ** 2) / chi2[t]
        variance = 1 / (1 / tau0**2 + n / sigma2[t])
        mu[t] = ybar + variance * (mu0 - ybar) / tau0**2 + np.sqrt(variance) * normal[t]
    return {"mu": mu[WARM_UP:].T, "sigma2": sigma2[WARM_UP:].T}


_GIBBS_INPUTS = ("y", "mu0", "tau0", "nu0", "sigma0")

SAMPLERS: dict[str, Sampler] = {
    "nutpie": nutpie,
    "pymc": partial(_pymc, None),
    "metropolis": partial(_pymc, "Metropolis"),
    "slice": partial(_pymc, "Slice"),
    "numpyro": numpyro,
    "blackjax": blackjax,
    "gibbs": gibbs,
}


def applies(name: str, inputs: Mapping[str, Any]) -> bool:
    return name != "gibbs" or set(_GIBBS_INPUTS) <= set(inputs)


def find(name: str, inputs: Mapping[str, Any]) -> Sampler:
    if name not in SAMPLERS:
        raise unknown("sampler", name, SAMPLERS)
    require(applies(name, inputs), "The gibbs sampler is for the semi-conjugate normal model only.")
    # Imported now, so that a missing extra shows before any sampling and the import is not timed.
    if name in ("nutpie", "numpyro", "blackjax"):
        import_extra(name, name)
    return SAMPLERS[name]


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
