"""Seeded random neurons."""

import numpy as np

from hebbit.sw_model.history import NONLINEARITIES, SpikeHistory


def random_history(seed):
    """Seeds 0 to 8 have each nonlinearity with kernels that are shared, each neuron's own, and between all pairs."""
    random, nonlinearity = np.random.default_rng(seed), NONLINEARITIES[seed % 3]
    size, scale = 2 + seed % 2, 0.1 if nonlinearity == "linear" else 1
    front, channels = [(), (size,), (size, size)][(seed + seed // 3) % 3], [2, 1, 0, 1, 1][seed % 5]
    taus = random.uniform(1, 30, [2, 1, 1, 0][seed % 4])
    return SpikeHistory(
        size=size,
        nonlinearity=nonlinearity,
        bias=random.uniform(0.1, 0.3, size) if nonlinearity == "linear" else random.uniform(-2, -1, size),
        filter=scale * random.normal(0, 0.3, (size if seed % 2 else 1, channels, 5)),
        kernel=scale * random.normal(-0.3, 0.5, (*front, [4, 7, 3, 1, 3, 0][seed % 6])),
        taus_ms=taus,
        amplitudes=scale * random.normal(-0.2, 0.1, (*front, len(taus))),
        tau_syn_ms=[None, 5][seed % 2],
        tau_rise_ms=3 if seed > 4 else None,
    )
