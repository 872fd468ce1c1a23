"""The kernel test on PyMC's NUTS and on BlackJAX's HMC, with adaptation off."""

import blackjax
import jax
import numpy as np
import pymc as pm
from pymc.step_methods.hmc.quadpotential import QuadPotentialDiag

import twofold


def pymc_nuts(target, positions, *, seed):
    potential = QuadPotentialDiag(np.ones(target.dimension), rng=seed + 1)
    nuts = pm.NUTS(model=target.model, potential=potential, step_scale=0.8, adapt_step_size=False, rng=seed)
    nuts.stop_tuning()
    for i, x in enumerate(positions):
        point = target.as_point(x)
        for _ in range(3):
            point, _ = nuts.step(point)
        positions[i] = target.as_position(point)
    return positions


def blackjax_hmc(target, positions, *, seed):
    hmc = blackjax.hmc(target.jax_logp, 0.5, np.ones(target.dimension), num_integration_steps=3)

    def move(key, x):
        return jax.lax.scan(lambda state, k: hmc.step(k, state), hmc.init(x), jax.random.split(key, 3))[0].position

    return jax.vmap(move)(jax.random.split(jax.random.key(seed), len(positions)), positions)


def test_pymc_nuts():
    twofold.assert_kernel(pymc_nuts, "normal")


def test_blackjax_hmc():
    twofold.assert_kernel(blackjax_hmc, "normal")
