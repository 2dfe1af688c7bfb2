from dataclasses import replace

import numpy as np
import pytest
from neurons import random_history

from hebbit.emulator.network import Network, SpikeHistory, Spikes
from hebbit.emulator.network.history import exact_chances
from hebbit.sw_model.errors import InputError


def ran(neuron, stimulus, bins, tick_ms=1, seed=0):
    network = Network(tick_ms=tick_ms, seed=seed)
    cells = network.spike_history(neuron, stimulus=stimulus)
    spikes, y = network.record_spikes(cells), network.record(cells, "y", every_ms=1)
    network.run(ms=bins)
    counts = np.zeros((bins, neuron.size))
    counts[np.rint(spikes.times_ms).astype(int), spikes.ids] = 1
    return counts, y.values


def test_the_formula_by_hand():
    neuron = SpikeHistory(
        size=2,
        bias=[1, 2],
        filter=[10, 20],
        stimulus_mean=1,
        kernel=[[[0.1], [0.2]], [[0.3], [0.4]]],
        taus_ms=[1 / np.log(2)],
        amplitudes=[8],
    )
    y = neuron.potentials([[1, 0], [0, 1], [0, 0]], [2, 1, 0])
    assert y == pytest.approx(
        np.array([[11, 12], [1 + 20 + 0.1 + 8, 2 + 20 + 0.2], [1 - 10 + 0.3 + 4, 2 - 10 + 0.4 + 8]])
    )


@pytest.mark.parametrize("seed", range(9))
def test_the_model_follows_its_formula_and_fires_at_its_chance(seed):
    neuron, bins = random_history(seed), 20_000
    stimulus = np.random.default_rng(seed).normal(size=(bins, neuron.channels)) if neuron.channels else None
    counts, y = ran(neuron, stimulus, bins)
    formula = neuron.potentials(counts, stimulus)
    chances = neuron.chances(formula)
    assert np.abs(y - formula).max() < 0.01 * formula.std() + 1e-4
    assert exact_chances(neuron, counts, stimulus) == pytest.approx(chances, rel=0.02, abs=1e-3)
    for group in np.array_split(np.argsort(chances.ravel()), 4):
        some, fired = chances.ravel()[group], counts.ravel()[group]
        assert abs(fired.sum() - some.sum()) <= 4 * np.sqrt((some * (1 - some)).sum()) + 1


@pytest.mark.parametrize(("nonlinearity", "y"), [("exponential", -15), ("sigmoid", -15), ("sigmoid", 9)])
def test_chances_near_0_and_1_are_right(nonlinearity, y):
    chance = exact_chances(SpikeHistory(nonlinearity=nonlinearity, bias=y), [0]).item()
    assert min(chance, 1 - chance) == pytest.approx(np.exp(-abs(y)), rel=0.004)


def test_neurons_draw_apart_and_by_the_seed():
    neuron = SpikeHistory(size=30, bias=-1)
    (first, _), (again, _), (other, _) = (ran(neuron, None, 5000, seed=seed) for seed in (0, 0, 1))
    assert (first == again).all()
    correlations = np.corrcoef(np.c_[first[1:], first[:-1], other[1:]].T)
    assert np.abs(correlations - np.eye(90)).max() < 5 / np.sqrt(5000)


def test_finer_ticks_give_the_same_spikes():
    neuron, stimulus = random_history(1), np.random.default_rng(0).normal(size=70)
    assert (ran(neuron, stimulus, 500, tick_ms=0.25)[0] == ran(neuron, stimulus, 500)[0]).all()


@pytest.mark.parametrize("tau_syn_ms", [None, 4])
def test_synapses_add_to_y_in_the_next_bin(tau_syn_ms):
    network = Network(tick_ms=0.5)
    cell = network.spike_history(SpikeHistory(bias=-20, tau_syn_ms=tau_syn_ms))
    network.connect(network.given(Spikes([1.5, 2], time_unit="ms")), cell, weight=3)
    y = network.record(cell, "y", every_ms=1)
    network.run(ms=6)
    left = np.exp(-np.arange(4) / 4) if tau_syn_ms else [1, 0, 0, 0]
    assert y.values[:, 0] + 20 == pytest.approx(6 * np.r_[0, 0, left], abs=0.01)


def test_pieces_and_checkpoints_change_nothing(tmp_path):
    def made():
        network = Network(tick_ms=0.5, seed=3)
        network.run(ms=1.5)
        cells = network.spike_history(replace(random_history(4), tau_syn_ms=3), stimulus=np.sin(np.arange(37)))
        network.connect(network.poisson(5, rate_hz=300), cells, weight=0.2)
        network.connect(cells, network.lif(2), weight=0.3, short_term="facilitating")
        return network

    whole, pieces = made(), made()
    whole.run(ms=200)
    for ms in 50.5, 0.5, 149:
        pieces.run(ms=ms)
        pieces.save(tmp_path / "n.npz")
        pieces = Network.load(tmp_path / "n.npz")
    assert whole["neurons"].spike_count > 10
    assert pieces.state_digest() == whole.state_digest()


@pytest.mark.parametrize(
    ("keys", "stimulus", "message"),
    [
        ({"nonlinearity": "sigmod"}, None, "did you mean 'sigmoid'"),
        ({"size": 3, "kernel": np.zeros((2, 5))}, None, "kernel is of shape"),
        ({"taus_ms": [5]}, None, "an amplitude for each"),
        ({"kernel": [0, np.nan]}, None, r"kernel\[1\] is missing"),
        ({"bias": 1e9}, None, "too large"),
        ({"bin_ms": 0.25}, None, "whole number of ticks"),
        ({}, [1, 2], "no filter"),
        ({"filter": [1]}, [0, 9], "bin 1 of the stimulus .* 1.12 times"),
        ({"filter": [1]}, [[0, 1]], "1 channels"),
    ],
)
def test_bad_neurons_are_refused(keys, stimulus, message):
    with pytest.raises(InputError, match=message):
        Network().spike_history(SpikeHistory(**keys), stimulus=stimulus)


def test_the_core_refuses_them():
    network = Network()
    network.lif(1)
    network.spike_history(SpikeHistory(), name="cells")
    with pytest.raises(InputError, match="cells: the core has only LIF neurons"):
        network.run(ms=1, backend="rtl")
