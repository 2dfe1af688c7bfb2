"""Random networks of the kind that a core can hold."""

import numpy as np

from hebbit.emulator.network import BinaryRule, Half, Network, Spikes
from hebbit.sw_model.binary import Exponential


def random_network(seed, bits=None, most=12, traced=None):
    """Up to `most` units in a group: so up to 2 × `most` neurons, and 6 × `most` + 3 rows."""
    random, network = np.random.default_rng(seed), Network(tick_ms=1, seed=seed)
    raster = random.random((400, random.integers(1, most + 1))) < 0.1
    network.given(Spikes(*np.nonzero(raster), time_unit="ms", units=range(raster.shape[1])), name="given")
    network.poisson(random.integers(1, most + 1), rate_hz=random.uniform(20, 200), name="poisson")
    network.periodic(3, rate_hz=[7, 33, 70], name="periodic")
    alike = {
        "tau_ms": random.uniform(1, 30) if seed % 5 else None,
        "reset": random.uniform(-0.5, 0.3),
        "refractory_ms": random.integers(6),
        "tau_syn_ms": random.uniform(1, 4) if seed % 2 else None,
    }
    for name in ["a", "b"][: 1 + seed % 3 // 2]:
        size = int(random.integers(1, most + 1))
        bias = random.uniform(-0.5, 1.2, size) * bool(seed % 5)
        network.lif(size, name=name, bias=bias, v=random.uniform(-1, 1, size), **alike)

    halves = [
        Half(
            window_ms=random.integers(1, 20),
            threshold=round(random.uniform(0.5, 3), 1),
            leak_per_s=random.integers(30),
            shape=Exponential(5) if random.random() < 0.3 else None,
        )
        for _ in range(2)
    ]
    rule, last = BinaryRule(*halves, integrator_bits=bits or [None, 4, 9][random.integers(3)]), network.groups[-1].name
    rule = traced or rule
    for pre, post in ("given", "a"), ("poisson", last), ("periodic", "a"), ("a", last), ("b", "a"):
        if pre == "b" != last:
            continue
        shape, from_source = (len(network[pre]), len(network[post])), pre not in "ab"
        pairs = np.divmod(random.permutation(shape[0] * shape[1])[: random.integers(shape[0] * shape[1] + 1)], shape[1])
        options = [{}, {"probability": 0.6}, {"pairs": pairs}][random.integers(3)]
        options |= {"delay_ms": random.integers(0, 9, shape[0])} if from_source and random.integers(2) else {}
        if pre == "given" or random.integers(3):
            weight = random.uniform(0.2, 0.9) if from_source else random.uniform(-0.5, 0.5)
            projection = network.connect(network[pre], network[post], rule=rule, weight=weight, **options)
            shape = projection.weights.shape
            projection.weights = random.uniform(0.25, 1, shape) if traced else random.integers(0, 2, shape)
        else:  # at times strong enough to saturate
            projection = network.connect(network[pre], network[post], weight=0, **options)
            choices = [0, random.choice([-0.3, -8]), *[random.choice([0.5, 8])] * (pre == "poisson")]
            projection.weights = random.choice(choices, projection.weights.shape)
    return network


def story(network, lengths_ms, backend, every_ms=20):
    """Everything that can be seen of some runs, in the second of which the first projection is frozen."""
    spikes = [network.record_spikes(group) for group in network.groups]
    probes = [
        network.record(network["a"], "v", every_ms=every_ms),
        network.record(network.projections[0], "weights", every_ms=every_ms + 13),
    ]
    seen = []
    for number, ms in enumerate(lengths_ms):
        network.projections[0].learning = number != 1
        network.run(ms=ms, backend=backend)
        seen.append(network.state_digest())
    seen += [each.rows.tolist() for each in spikes] + [
        (each.times_ms.tolist(), each.values.tolist()) for each in probes
    ]
    return seen + [each.events for each in network.projections]


def all_at_once(size):
    """In some ticks every input, every recurrent row and every neuron spikes. The sums pass 2^24 both ways."""
    network, everyone = Network(tick_ms=1), np.arange(size)
    times = [0, 1, 2, 5]
    inputs = network.given(Spikes(np.repeat(times, size), np.tile(everyone, len(times)), time_unit="ms"))
    cells, rule = network.lif(size, name="a"), BinaryRule(*[Half(threshold=1.5)] * 2, integrator_bits=6, weight=1)
    band = np.repeat(everyone, 5), (np.repeat(everyone, 5) + np.tile([0, 1, 2, 3, 7], size)) % size
    network.connect(inputs, cells, pairs=band, rule=rule, weight=8)
    network.connect(cells, cells, pairs=(band[0][::2], band[1][::2]), rule=rule, weight=-8)
    return network
