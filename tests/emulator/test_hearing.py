"""Phase-locked input, delays for each synapse, traces that feed traces, pruning and spread."""

from collections import defaultdict

import numpy as np
import pytest

from hebbit.emulator.network import BinaryRule, Half, Network, SpikeHistory, Spikes, Trace, TraceRule, native, traced
from hebbit.lab import hearing
from hebbit.lab.experiments.owl import owl_network
from hebbit.sw_model.errors import InputError
from hebbit.sw_model.trace import formula, presets


def heard(seconds=1, **options):
    network = Network(tick_ms=0.005)
    spikes = network.record_spikes(network.tone(100, **options))
    network.run(seconds=seconds)
    return spikes


@pytest.mark.parametrize(("frequency_hz", "jitter_ms"), [(2000, 0.04), (5000, 0.04), (300, 0.5)])
def test_a_tone_has_its_rate_and_its_jitter(frequency_hz, jitter_ms):
    spikes = heard(frequency_hz=frequency_hz, jitter_ms=jitter_ms, rate_hz=300, dead_ms=0)
    assert len(spikes) == pytest.approx(30_000, rel=0.025)
    strength = np.exp(-((2 * np.pi * frequency_hz * jitter_ms / 1000) ** 2) / 2)
    assert hearing.mean_phasor(spikes.times_ms, frequency_hz) == pytest.approx(strength, abs=0.015)


def test_the_dead_time_takes_1000_hz_to_667():
    spikes = heard(frequency_hz=2000)
    assert len(spikes) / 100 == pytest.approx(667, rel=0.015)
    assert min(np.diff(spikes.times_ms[spikes.ids == unit]).min() for unit in range(100)) > 0.494


def test_each_burst_has_its_time_difference_and_phase():
    spikes = heard(0.4, frequency_hz=1000, rate_hz=300, ear=[0, 1] * 50, itd_ms=[0.2, -0.1], phase=[0, 0, 1])
    for burst, (itd, phase) in enumerate([(0.2, 0), (-0.1, 0), (0.2, 1), (-0.1, 0)]):
        own = spikes.times_ms // 100 == burst
        lags = [np.angle(hearing.mean_phasor(spikes.times_ms[own & (spikes.ids % 2 == ear)], 1000)) for ear in (0, 1)]
        assert lags == pytest.approx([np.pi * itd - phase, -np.pi * itd - phase], abs=0.05)


def test_heads_and_measures_by_hand():
    assert 1000 * hearing.itd_ms([90, 0, -90, 150], 3.5) == pytest.approx([136, 0, -136, 54.3], abs=0.5)
    assert 1000 * hearing.itd_ms(90, 20) == pytest.approx(779, abs=0.5)
    assert hearing.vector_strength([0, 1.25], 1000) == pytest.approx(np.sqrt(0.5))
    assert hearing.vector_strength([], 1000) == 0
    assert hearing.order(np.eye(2), [1, 1.5], 1000) == pytest.approx((1, 0))
    assert hearing.order([1, 0] * 4, np.arange(8) / 4, 2000) == pytest.approx((1, 1))
    assert hearing.order(np.ones((2, 2)), [[0, 0.5], [1, 1.5]], 1000) == pytest.approx((1, 0))
    itds = np.linspace(-0.5, 0.5, 9)
    assert hearing.best_itds(5 + np.cos(2 * np.pi * (itds + 0.2)), itds, 1000) == pytest.approx([-0.2])


def test_a_coincidence_detector_is_tuned_to_its_delays(tmp_path):
    network = Network(tick_ms=0.005)
    tone, cell = network.tone(80, frequency_hz=2000, ear=[0, 1] * 40), network.lif(1, tau_ms=0.1, tau_syn_ms=0.1)
    network.connect(tone, cell, weight=0.1, delay_ms=[1, 1.15] * 40)
    spikes = network.record_spikes(cell, path=tmp_path / "spikes.npy")
    itds, digest = np.arange(10) / 20, network.state_digest()
    assert hearing.best_itds(hearing.tuning_curves(network, cell, itds, seconds=0.3), itds, 2000) == pytest.approx(
        [0.15], abs=0.01
    )
    assert (network.time_ms, network.state_digest()) == (0, digest)
    assert len(spikes) == len(np.load(tmp_path / "spikes.npy")) == 0


def test_silencing_pruned_inputs_changes_no_weight():
    plain, silenced = (owl_network(0, 2000, eps=0.2) for _ in range(2))
    plain.run(seconds=6)
    hearing.train(silenced, silenced["synapses"], seconds=6)
    assert silenced["tone"].spike_count < 0.9 * plain["tone"].spike_count
    assert silenced["tone"].rate_hz.all()
    assert (plain["synapses"].levels == silenced["synapses"].levels).all()


@pytest.mark.parametrize("taus", [(5, 5), (5, 5.1), (2, 30), (30, 2)])
def test_a_fed_trace_follows_its_equation(taus):
    rule = TraceRule(pre={"x": Trace(taus[0], jump=2), "y": Trace(taus[1], fed_by="x")}, on_post="0.1 * y", weight=0)
    x, y, expected = 0, 0, []
    for step in range(40_001):
        x += 2 * (step in (0, 7000))
        expected.append(y)
        x, y = x - x * 0.001 / taus[0], y + (x - y) * 0.001 / taus[1]
    at, network = np.arange(41), Network()
    ends = network.given(Spikes([0, 7], time_unit="ms")), network.given(Spikes(at, at, time_unit="ms"))
    synapses = network.connect(*ends, rule=rule)
    network.run(ms=41)
    exact = np.array([formula.weight_change(rule, [0, 7], [time]) for time in at])
    assert 10 * exact == pytest.approx(expected[::1000], abs=1e-3)
    assert synapses.weights[0] == pytest.approx(exact, abs=5e-4 * exact.max())


def test_a_rise_makes_the_input_an_alpha_function():
    network = Network()
    cell = network.spike_history(SpikeHistory(bin_ms=0.1, bias=-20, tau_syn_ms=10, tau_rise_ms=10))
    network.connect(network.given(Spikes([0], time_unit="ms")), cell, weight=5)
    y = network.record(cell, "y")
    network.run(ms=60)
    assert y.values[:, 0] + 20 == pytest.approx(5 * y.times_ms / 10 * np.exp(-y.times_ms / 10), abs=0.015)


def test_a_pruned_synapse_never_comes_back():
    rule = {"pre": {"x": 5}, "on_pre": "-0.3", "on_post": "0.1"}
    for prune, expected in (True, 0), (False, 0.2):
        network = Network()
        ends = (network.given(Spikes(times, time_unit="ms")) for times in ([1, 2], [3, 4]))
        synapse = network.connect(*ends, rule=TraceRule(**rule, prune=prune))
        network.run(ms=5)
        assert synapse.weights.item() == pytest.approx(expected, abs=1e-6)
        assert formula.weight_change(TraceRule(**rule, prune=prune), [1, 2], [3, 4]) == pytest.approx(expected - 0.5)


def test_the_formula_has_the_last_spread():
    assert formula.weight_change(presets.pair(spread=0.5), [11], [15]) == pytest.approx(1.5 * 0.01 * np.exp(-4 / 20))


def plain_map(pre, post, delays, spread, prune, ticks):
    """A rule in floats, one synapse at a time, in ticks of 1 ms."""
    w, x, y, unspread = np.full(delays.shape, 0.1), np.zeros(delays.shape), np.zeros(delays.shape[1]), 0
    arrivals = defaultdict(lambda: np.zeros(delays.shape))
    for now in range(ticks):
        for unit in pre.ids[pre.times_ms == now]:
            for target, delay in enumerate(delays[unit]):
                arrivals[now + delay + 2][unit, target] = 1
        fired, arrived = np.isin(np.arange(len(y)), post.ids[post.times_ms == now]), arrivals[now]
        x, y = x * np.exp(-1 / 4) + arrived, y * np.exp(-1 / 6)
        for change in arrived * (0.004 - 0.03 * y), fired * 0.02 * x:
            change = change * (w > 0) if prune else change
            w, unspread = (w + change).clip(0, 0.2), unspread + change.sum(axis=1, keepdims=True)
        y += fired
        if now % 10 == 9:
            w, unspread = (w + spread * unspread * ((w > 0) | (not prune))).clip(0, 0.2), 0
    return w


@pytest.mark.parametrize("short_row", [4, 0], ids=["short rows", "long rows"])
@pytest.mark.parametrize(
    ("spread", "prune", "most_delay"), [(0.2, False, 9), (0.1, True, 9), (0, True, 9), (0.2, True, 0)]
)
def test_delays_spread_and_pruning_against_a_plain_loop(spread, prune, most_delay, short_row, monkeypatch):
    monkeypatch.setattr(traced, "SHORT_ROW", short_row)
    keys = {"on_pre": "0.004 - 0.03 * y", "on_post": "0.02 * x", "pre_delay_ms": 2, "weight_max": 0.2}
    rule, network = TraceRule(pre={"x": 4}, post={"y": 6}, spread=spread, prune=prune, **keys), Network(tick_ms=1)
    ends = network.poisson(6, rate_hz=60), network.poisson(4, rate_hz=50)
    own = {"synapse_delay_ms": np.random.default_rng(0).integers(0, most_delay, (6, 4))} if most_delay else {}
    synapses, spikes = (
        network.connect(*ends, rule=rule, delay_ms=np.arange(6), **own),
        list(map(network.record_spikes, ends)),
    )
    network.run(ms=600)
    delays = np.arange(6)[:, None] + own.get("synapse_delay_ms", np.zeros((6, 4), int))
    assert (synapses.delays_ms == delays).all()
    assert synapses.weights == pytest.approx(expected := plain_map(*spikes, delays, spread, prune, 600), abs=2e-5)
    assert (expected == 0).any() or not prune


@pytest.mark.parametrize(
    "rule", [None, BinaryRule(Half(threshold=1), weight=1), presets.pair(a_plus=0.1)], ids=["static", "binary", "trace"]
)
@pytest.mark.parametrize("short_term", [None, "depressing"])
def test_a_delay_for_each_synapse_is_a_projection_for_each(rule, short_term):
    pairs, delays, results = np.array([[2, 0, 2, 0, 2], [1, 1, 0, 2, 2]]), [0, 3, 7, 3, 0], []
    for together in True, False:
        network = Network(tick_ms=1)
        source, cells = network.poisson(4, rate_hz=100), network.lif(3)
        options = {"weight": 0.9, "rule": rule, "short_term": short_term}
        if together:
            made = [network.connect(source, cells, pairs=pairs, synapse_delay_ms=delays, **options)]
        else:
            made = [
                network.connect(source, cells, pairs=pairs[:, [n]], delay_ms=each, **options)
                for n, each in enumerate(delays)
            ]
        v = network.record(cells, "v")
        network.run(ms=500)
        results.append((v.values.tolist(), np.concatenate([each.weights for each in made]).tolist()))
    assert results[0] == results[1]


def test_threads_pieces_and_checkpoints_change_nothing(tmp_path, monkeypatch):
    def made():
        network, random = Network(tick_ms=0.005, seed=1), np.random.default_rng(0)
        network.run(ms=0.035)
        tone = network.tone(5000, frequency_hz=3000, ear=[0, 1] * 2500, itd_ms=[0.1, 0, -0.05], every_ms=7)
        cells, rule = network.lif(3, tau_ms=0.1, name="cells"), presets.owl_map(eta=0.01, spread=0.1, spread_every_ms=3)
        network.connect(tone, cells, weight=0.003, rule=rule, delay_ms=1, synapse_delay_ms=random.random((5000, 3)))
        network.connect(cells, cells, weight=-0.1, synapse_delay_ms=random.random((3, 3)))
        return network

    monkeypatch.setattr(native, "WORTH_SHARING", 1)
    whole, threaded, pieces = made(), made(), made()
    whole.run(ms=150, threads=1)
    threaded.run(ms=150, threads=2)
    for ms in 10.005, 0.495, 139.5:
        pieces.run(ms=ms)
        pieces.save(tmp_path / "n.npz")
        pieces = Network.load(tmp_path / "n.npz")
    assert whole["cells"].spike_count > 10
    assert pieces.state_digest() == threaded.state_digest() == whole.state_digest()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net: net.tone(2, frequency_hz=5000), "at most 2500"),
        (lambda net: net.tone(2, frequency_hz=500, ear=[1, 2]), "ear is 0 for the left"),
        (lambda net: net.tone(2, frequency_hz=500, itd_ms=[]), "one for each burst"),
        (lambda net: net.connect(net.lif(2), net.lif(3), weight=1, synapse_delay_ms=[1, 2]), r"of shape \(2, 3\)"),
        (
            lambda net: net.connect(net.lif(2), net.lif(3), weight=1, rule=presets.pair(spread=0.1, weight_bits=8)),
            "wide weights",
        ),
        (lambda net: net.connect(net.lif(2), net.lif(3), weight=1, rule=presets.owl()), "use tick_ms = 0.05 or"),
    ],
)
def test_mistakes_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(Network())
