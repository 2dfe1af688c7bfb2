from dataclasses import replace

import numpy as np
import pytest

from hebbit.emulator.network import Conductance, Consolidation, Network, Spikes, native
from hebbit.lab.network_file import load_network
from hebbit.sw_model.errors import InputError
from hebbit.sw_model.trace import presets


def plain(neuron, excitatory, inhibitory, dt=0.1):
    """Its equations in floats: v after each tick, and the ticks of its spikes."""
    p = {key: float(value) for key, value in vars(neuron).items()}
    kept = {key[4:-3]: np.exp(-dt / value) for key, value in p.items() if key.startswith("tau_")}
    v, ampa, nmda, gaba, rise, fast, slow, course, spikes = p["rest_mv"], 0, 0, 0, 0, 0, 0, [], []
    for tick, (up, down) in enumerate(zip(excitatory, inhibitory, strict=True)):
        ampa, gaba, rise = ampa * kept["ampa"] + up, gaba * kept["gaba"] + down, rise * kept["threshold"]
        nmda = ampa + (nmda - ampa) * kept["nmda"]
        fast, slow = fast * kept["adaptation"], slow * kept["slow_adaptation"]
        opened = p["ampa_share"] * ampa + (1 - p["ampa_share"]) * nmda
        pull = p["rest_mv"] - v + opened * (p["excitatory_mv"] - v) + (gaba + fast + slow) * (p["inhibitory_mv"] - v)
        v = min(max(v + dt / p["tau_ms"] * pull, p["inhibitory_mv"]), p["excitatory_mv"])
        if v >= p["threshold_mv"] + rise:
            v, rise, fast, slow = (
                p["reset_mv"],
                p["threshold_rise_mv"],
                fast + p["adaptation"],
                slow + p["slow_adaptation"],
            )
            spikes.append(tick)
        course.append(v)
    return np.array(course), np.array(spikes)


def driven(neuron, weights, ticks=20_000):
    network, arrivals = Network(), np.random.default_rng(0).random((2, ticks)) < 0.05
    cell = network.conductance(1, neuron)
    for receptor, weight, when in zip(("excitatory", "Inhibitory"), weights, arrivals, strict=True):
        source = network.given(Spikes(np.flatnonzero(when) / 10, time_unit="ms"))
        network.connect(source, cell, weight=weight, receptor=receptor)
    v, spikes = network.record(cell, "v"), network.record_spikes(cell)
    network.run(ms=ticks / 10)
    return (v.values[:, 0], np.rint(10 * spikes.times_ms)), plain(neuron, *(arrivals * np.c_[list(weights)]))


NEURONS = [
    Conductance(),
    Conductance(ampa_share=3 / 13, adaptation=0, tau_threshold_ms=2),
    Conductance(tau_ms=8, rest_mv=-62, reset_mv=-66, excitatory_mv=10, inhibitory_mv=-75, slow_adaptation=0.02),
]


@pytest.mark.parametrize("neuron", NEURONS)
@pytest.mark.parametrize("weights", [(0.1, 0.05), (0.002, 0), (2, 4)], ids=["usual", "faint", "huge"])
def test_below_threshold_v_follows_its_equation(neuron, weights):
    (v, spikes), (expected, _) = driven(replace(neuron, threshold_mv=-5), weights)
    assert not len(spikes)
    assert np.abs(v - expected).max() < 0.05


@pytest.mark.parametrize("neuron", NEURONS)
def test_it_fires_and_adapts_as_its_equations_do(neuron):
    (_, spikes), (_, expected) = driven(neuron, (0.5, 0.1))
    assert len(expected) > 20
    assert abs(len(spikes) - len(expected)) <= 1
    assert spikes[:8] == pytest.approx(expected[:8], abs=2)


def test_a_slow_adaptation_of_20_s_survives_fixed_point():
    network = Network()
    cell = network.conductance(1, Conductance(slow_adaptation=0.002))
    cell.v = -10
    slow = network.record(cell, "slow_adaptation", every_ms=10_000)
    network.run(seconds=41)
    assert slow.values[:, 0] == pytest.approx(0.002 * np.exp(-np.arange(5) / 2), abs=4e-5)


def test_input_past_the_range_saturates_and_is_counted():
    network = Network()
    cell = network.conductance(1)
    network.connect(network.periodic(600, rate_hz=1), cell, weight=100, receptor="inhibitory")
    gaba = network.record(cell, "gaba")
    network.run(ms=0.1)
    assert (gaba.values.item(), cell.saturations) == (pytest.approx(128), 1)


def test_a_long_tick_does_not_make_an_inhibited_neuron_fire():
    network = Network(tick_ms=2)
    inputs, cell = network.poisson(200, rate_hz=20), network.conductance(1)
    network.connect(inputs, cell, weight=0.5, receptor="inhibitory")
    network.connect(inputs, cell, weight=0.1)
    network.run(seconds=2)
    assert (cell.spike_count, cell.saturations > 0) == (0, True)


def test_threads_pieces_and_checkpoints_change_nothing(tmp_path, monkeypatch):
    def made():
        network = Network(seed=2)
        inputs = network.poisson(60, rate_hz=[5, 90, 30], sequence=([0, 30, 70, 200], [1, 0, 2, 1]))
        cells = network.conductance(40, name="cells")
        rule = presets.orchestrated(weight=1, consolidation=replace(Consolidation(), tau_s=20, every_ms=20))
        network.connect(inputs, cells, weight=1, rule=rule, short_term="e-to-i", probability=0.8, name="in")
        network.connect(cells, cells, weight=1, rule=presets.inhibitory(eta=0.01), receptor="inhibitory", delay_ms=0.8)
        return network

    monkeypatch.setattr(native, "WORTH_SHARING", 1)
    whole, pieces = made(), made()
    whole.run(ms=400, threads=1)
    for ms in 19.9, 0.1, 160, 220:
        pieces.run(ms=ms, threads=2)
        pieces.save(tmp_path / "n.npz")
        pieces = Network.load(tmp_path / "n.npz")
    assert whole["cells"].spike_count > 40 and whole["in"].references.min() > 0
    assert pieces.state_digest() == whole.state_digest()


def test_a_sequence_plays_each_row_in_its_time():
    network = Network()
    network.run(ms=50)
    source = network.poisson(2000, rate_hz=0)
    source.play([[0] * 2000, [200] * 1000 + [0] * 1000, [50] * 2000], ([0, 100, 100, 300], [1, 2, 0, 2]))
    spikes = network.record_spikes(source)
    network.run(ms=500)
    counts = np.diff(spikes.counts_before([50, 150, 350, 550]))
    assert counts == pytest.approx([20_000, 0, 20_000], rel=0.03)
    assert spikes.ids[: counts[0]].max() < 1000


def test_in_a_file(tmp_path):
    (tmp_path / "n.toml").write_text(
        "[periodic.in]\nrate_hz = 100\n[conductance.cells]\nsize = 2\nrest_mv = -60\n"
        '[connect.down]\npre = "in"\npost = "cells"\nweight = 1\nreceptor = "inhibitory"\n'
        'synapse = { rule = "orchestrated", beta = 0, consolidation = { tau_s = 600 } }\n'
    )
    network = load_network(tmp_path / "n.toml")
    network.run(ms=50)
    assert (network["cells"].v < -60.5).all() and network["down"].record.asked.consolidation.tau_s == 600


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net, source: net.connect(source, net.conductance(1), weight=-1), 'receptor="inhibitory"'),
        (lambda net, source: net.connect(source, net.conductance(1), weight=1, receptor="gaba"), "unknown receptor"),
        (lambda net, source: net.connect(source, net.lif(1), weight=1, receptor="inhibitory"), "no receptors"),
        (lambda net, source: net.conductance(1, Conductance(threshold_mv=-75)), "below threshold_mv"),
        (lambda net, source: net.conductance(1, Conductance(tau_ms=0.5)), "Euler's method needs"),
        (lambda net, source: source.play([1, 2], ([0, 5], [0, 2])), "only 2 rows"),
        (lambda net, source: source.play([1, 2], ([5, 9], [0, 1])), "start at 0"),
    ],
)
def test_mistakes_are_refused(call, message):
    network = Network()
    with pytest.raises(InputError, match=message):
        call(network, network.poisson(1, rate_hz=1))
