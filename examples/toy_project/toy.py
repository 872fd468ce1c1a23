"""Random-walk Metropolis, as another project might write it."""

import numpy as np


def metropolis(target, *, draws, chains, seed, temperature=1.0, warm_up=500):
    rng = np.random.default_rng(seed)
    positions = np.empty((chains, warm_up + draws, target.dimension))
    for chain, x in zip(positions, target.start(chains, rng), strict=True):
        logp, step = target.logp(x), 2.4 / np.sqrt(target.dimension)
        for t, noise in enumerate(rng.standard_normal(chain.shape)):
            proposed = target.logp(x + step * noise)
            accept = (proposed - logp) / temperature > -rng.exponential()
            if accept:
                x, logp = x + step * noise, proposed
            if t < warm_up:
                step *= np.exp((accept - 0.3) / np.sqrt(t + 10))
            chain[t] = x
    return positions[:, warm_up:]
