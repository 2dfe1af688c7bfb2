"""Random small networks, against the plain oracle and against themselves."""

from collections import defaultdict

import numpy as np
import pytest
from network_oracle import PlainNetwork

from hebbit.emulator.network import BinaryRule, Half, Network, Spikes, native
from hebbit.sw_model.binary import Exponential

TICKS = 400


def random_network(seed):
    """The network, and what the oracle needs to know of it."""
    random, network, given = np.random.default_rng(seed), Network(tick_ms=1, seed=seed), {}

    def maybe_each(size, low, high):
        return random.uniform(low, high, size if random.integers(2) else None)

    for name in "in", "teacher":
        raster = random.random((TICKS, random.integers(1, 12))) < 0.1
        raster[150:290] &= bool(seed % 2)  # a silence, in which everything may come to rest
        network.given(Spikes(*np.nonzero(raster), time_unit="ms", units=range(raster.shape[1])), name=name)
        given[name] = defaultdict(set, {tick: set(np.flatnonzero(row)) for tick, row in enumerate(raster)})
    for name in "a", "b":
        size = int(random.choice([1, 5, 19]))
        network.lif(
            size,
            name=name,
            tau_ms=maybe_each(size, 2, 20 if seed % 2 else 4),
            threshold=maybe_each(size, 0.8, 1.2),
            reset=maybe_each(size, -0.5, 0.3),
            bias=maybe_each(size, 0, 1.1) * (seed % 2),
            refractory_ms=maybe_each(size, 0, 6),
            tau_syn_ms=maybe_each(size, 1, 4) if random.integers(2) else None,
        )

    delays, gains = {}, {}
    for pre, post in ("in", "a"), ("in", "b"), ("a", "b"), ("b", "a"), ("a", "a"), ("b", "teacher"):
        name, shape, least = f"{pre}-{post}", (len(network[pre]), len(network[post])), int(pre != "in")
        delays[name] = random.integers(least, random.choice([least + 1, 9]), shape[0])
        pairs = np.divmod(random.permutation(shape[0] * shape[1])[: random.integers(shape[0] * shape[1] + 1)], shape[1])
        wiring = [{}, {"probability": 0.5}, {"pairs": pairs}][random.integers(3)]
        options = {"name": name, "delay_ms": delays[name], **wiring}
        if post == "teacher" or random.integers(3):
            halves = [
                Half(
                    window_ms=random.integers(3, 20),
                    threshold=round(random.uniform(0.5, 3), random.choice([1, 7])),
                    leak_per_s=random.integers(30),
                    shape=Exponential(5) if random.random() < 0.2 else None,
                )
                for _ in range(2)
            ]
            rule, weight = (
                BinaryRule(*halves, integrator_bits=[None, None, 6][random.integers(3)]),
                random.uniform(-0.2, 0.9),
            )
            projection = network.connect(network[pre], network[post], rule=rule, weight=weight, **options)
            projection.weights = random.integers(0, 2, projection.weights.shape)
            gains[name] = 0 if post == "teacher" else round(weight * network[post].record.scale)
        else:
            projection = network.connect(network[pre], network[post], weight=0, **options)
            projection.weights = random.uniform(-0.5, 0.9, projection.weights.shape) * random.choice([1, 1, 8])
    return network, (given, delays, gains)


@pytest.mark.parametrize("seed", range(30))
def test_the_engine_equals_the_plain_oracle(seed):
    network, facts = random_network(seed)
    plain = PlainNetwork(network, *facts)
    spikes = {name: network.record_spikes(network[name]) for name in plain.neurons}
    for ticks, frozen in (90, False), (23, True), (TICKS - 113, False):
        for name in plain.gains:
            network[name].learning = not frozen
        network.run(ms=ticks)
        for _ in range(ticks):
            plain.tick(frozen)

        for name, neurons in plain.neurons.items():
            assert (network[name].v * network[name].record.scale).round().tolist() == [neuron.v for neuron in neurons]
            assert spikes[name].rows.tolist() == [
                (tick, unit) for tick in range(plain.now) for unit in sorted(plain.fired[name][tick])
            ]
        for name in plain.gains:
            synapses = [synapse for *_, synapse in plain.projections[name][2]]
            assert network[name].weights.ravel().tolist() == [synapse.state for synapse in synapses]
            for half in "ltp", "ltd":
                assert network[name].levels(half).ravel().tolist() == [synapse.level[half] for synapse in synapses]
                assert network[name].reached[half] == sum(synapse.events[half] for synapse in synapses)


def test_those_networks_spike_and_learn():
    networks = [random_network(seed)[0] for seed in range(30)]
    for network in networks:
        network.run(ms=TICKS)
    assert sum(network["a"].spike_count > 20 for network in networks) > 15
    assert sum(min(network["b-teacher"].reached.values()) > 0 for network in networks) > 10
    assert any(network["a"].saturations for network in networks)


@pytest.mark.parametrize("seed", range(12))
def test_rule_10_pieces_threads_and_checkpoints_change_nothing(seed, tmp_path, monkeypatch):
    def noisy():
        network = random_network(seed)[0]
        network.connect(network.poisson(7, rate_hz=[5, 90, 0], every_ms=17), network["a"], weight=0.3, delay_ms=4)
        network.connect(network.periodic(2, rate_hz=[33, 70], first_ms=2.5), network["b"], weight=0.4)
        return network

    whole, cut = noisy(), noisy()
    whole.run(ms=TICKS, threads=1)

    monkeypatch.setattr(native, "WORTH_SHARING", 0)
    monkeypatch.setattr(native.NativeRun, "_sharing", True)
    for index, ticks in enumerate([1, 0, 58, 1, 140, 200]):
        cut.run(ms=ticks, threads=1 + index % 4)
        if index % 2:
            cut.save(tmp_path / "a.npz")
            cut = Network.load(tmp_path / "a.npz")
    assert cut.state_digest() == whole.state_digest() != noisy().state_digest()
