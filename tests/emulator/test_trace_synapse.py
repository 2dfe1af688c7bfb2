"""The bit-exact trace synapse in the engine, against its formula and against worked cases."""

from pathlib import Path

import numpy as np
import pytest
from trace_rules import random_rule

from hebbit.emulator.network import Network, Spikes, Trace, TraceRule, native
from hebbit.lab.config import load_synapse
from hebbit.sw_model.trace import formula, presets


def one_synapse(rule, pre_ms, post_ms, tick_ms=0.1, **options):
    network = Network(tick_ms=tick_ms)
    ends = (
        network.given(Spikes(each, np.zeros(len(each), int), time_unit="ms", units=[0])) for each in (pre_ms, post_ms)
    )
    return network, network.connect(*ends, rule=rule, name="it", **options)


def change(synapse):
    return synapse.weights.item() - synapse.record.in_units(synapse.record.level)


@pytest.mark.parametrize(
    ("pre", "post", "delay", "expected"),
    [
        ([10], [10], 0, 0.01),
        ([10, 20], [20], 0, 0.01606531),
        ([10], [12], 5, -0.00903743),
        ([10], [20], 0, 0.00606531),
        ([0], [10], 0, 0.00606531),
        ([20], [10], 0, -0.00636857),
        ([10], [15, 20], 0, 0.01385331),
        ([15, 10], [20], 0, 0.01385331),
        ([10], [40], 0, 0.00223130),
        ([10], [20], 5, 0.00778801),
    ],
)
def test_worked_cases(pre, post, delay, expected):
    assert formula.weight_change(presets.pair(), np.add(pre, delay), post) == pytest.approx(expected, abs=5e-9)
    network, synapse = one_synapse(presets.pair(), pre, post, delay_ms=delay)
    network.run(ms=max(*np.add(pre, delay), *post) + 0.1)
    assert change(synapse) == pytest.approx(expected, abs=1e-6)


def test_whole_tick_by_tick_and_restored_twice_are_the_same(tmp_path):
    whole, stepped, saved = (one_synapse(presets.pair(), [10], [20], delay_ms=5)[0] for _ in range(3))
    whole.run(ms=21)
    for _ in range(210):
        stepped.run(ms=0.1)
    saved.run(ms=12)
    saved.save(tmp_path / "a.npz")
    restored = [Network.load(tmp_path / "a.npz") for _ in range(2)]
    for network in restored:
        network.run(ms=9)
    assert {each.state_digest() for each in (stepped, *restored)} == {whole.state_digest()}
    assert change(restored[1]["it"]) == pytest.approx(0.00778801, abs=1e-6)


def test_one_pair_under_a_rule_with_only_a3_plus_changes_exactly_nothing():
    network, synapse = one_synapse(presets.triplet(a2_plus=0, a2_minus=0, a3_minus=0), [10], [20])
    network.run(ms=30)
    assert synapse.levels.item() == synapse.record.level


def test_frozen_weights_hold_and_spikes_still_flow():
    network = Network()
    cells = network.lif(5)
    synapses = network.connect(
        network.poisson(50, rate_hz=50), cells, rule=presets.pair(weight_bits=6, noise=0.01), weight=0.1
    )
    synapses.learning, before = False, synapses.weights
    network.run(seconds=1)
    assert cells.spike_count > 50
    assert (synapses.weights == before).all()


def test_a_weight_between_negative_bounds_learns_and_inhibits():
    network = Network()
    cell = network.lif(1, tau_ms=None)
    synapse = network.connect(
        network.given(Spikes([10], time_unit="ms")),
        cell,
        rule=presets.pair(weight=-0.5, weight_min=-1, weight_max=0),
        weight=0.4,
    )
    network.connect(network.given(Spikes([20], time_unit="ms")), cell, weight=2)
    network.run(ms=15)
    assert cell.v.item() == pytest.approx(-0.2, abs=2e-6)
    network.run(ms=15)
    assert change(synapse) == pytest.approx(0.00606531, abs=1e-6)


@pytest.mark.parametrize("tau_ms", [1, 20, 1000])
def test_a_trace_that_was_saturated_reaches_zero(tau_ms):
    rule = TraceRule(pre={"x": tau_ms}, on_post="0.01 * x", max_rate_hz=1)
    network, synapse = one_synapse(rule, np.arange(500) / 100, [], tick_ms=0.01)
    network.run(ms=5)
    assert synapse.saturations > 0 < synapse.state()["trace_0"].item()
    network.run(ms=20 * tau_ms)
    assert synapse.state()["trace_0"].item() == 0


def worst_error(rule, tick_ms=0.1, rate_hz=10, spikes=5000):
    """Of the weight's range, at 200 times on the way."""
    ticks, random = round(spikes * 1000 / rate_hz / tick_ms), np.random.default_rng(0)
    pre, post = (np.round(np.sort(random.choice(ticks, spikes, replace=False)) * tick_ms, 9) for _ in range(2))
    network, synapse = one_synapse(rule, pre, post, tick_ms)
    course = network.record(synapse, "weights", every_ms=spikes * 5 / rate_hz)
    network.run(seconds=spikes / rate_hz)
    times, weights = formula.weights(rule, pre, post)
    exact = np.r_[float(rule.weight), weights][np.searchsorted(times, course.times_ms + tick_ms / 2)]
    assert np.ptp(exact) > 0
    return np.abs(course.values[:, 0] - exact).max() / float(rule.weight_max - rule.weight_min)


@pytest.mark.parametrize("ticks", [10, 100, 1000, 10_000])
@pytest.mark.parametrize("interaction", ["all-to-all", "nearest"])
def test_presets_follow_their_formula_at_any_time_constant(ticks, interaction):
    taus = {"tau_plus_ms": ticks / 10, "tau_minus_ms": ticks / 10, "interaction": interaction}
    rules = [presets.pair(**taus), presets.pair(multiplicative=True, **taus)]
    for rule in (
        *rules,
        presets.triplet(preset="hippocampal-all-to-all-full", tau_x_ms=ticks / 10, tau_y_ms=ticks / 10, **taus),
    ):
        assert worst_error(rule) < 0.0005


@pytest.mark.parametrize("name", presets.TRIPLET_SETS)
def test_the_published_sets_follow_their_formula(name):
    assert worst_error(presets.triplet(preset=name)) < 0.0005


@pytest.mark.parametrize(("name", "rate_hz"), [("orchestrated", 10), ("inhibitory", 10), ("owl", 200)])
def test_the_example_rules_follow_their_formula(name, rate_hz):
    record = load_synapse(Path(__file__).parents[2] / "examples" / f"{name}.toml")
    assert worst_error(record.asked, float(record.tick_ms), rate_hz) < 0.0005


@pytest.mark.parametrize("seed", range(20))
def test_random_rules_follow_their_formula(seed):
    plain = {"noise": 0, "weight_bits": None, "trace_bits": None, "max_rate_hz": 1000}
    given = {key: value for key, value in vars(random_rule(seed)).items() if key != "changes"}
    assert worst_error(TraceRule(**given | plain), 1, spikes=300) < 0.0005


def many_pairings(rule, synapses=4000, pairings=20):
    network, times = Network(seed=1), np.arange(pairings) * 1000.0
    pre = network.given(
        Spikes(np.tile(times, synapses // 40), np.repeat(np.arange(synapses // 40), pairings), time_unit="ms")
    )
    post = network.given(Spikes(np.tile(times + 10, 40), np.repeat(np.arange(40), pairings), time_unit="ms"))
    plastic = network.connect(pre, post, rule=rule)
    network.run(seconds=pairings)
    return plastic.weights - plastic.record.in_units(plastic.record.level)


def test_four_bit_weights_learn_without_bias():
    """Each change is a tenth of a level. The count of steps is binomial, for each synapse on its own."""
    steps, chance = many_pairings(presets.pair(weight_bits=4, weight=0.2)) * 15, 15 * 0.00606531
    assert steps.mean() == pytest.approx(20 * chance, abs=4 * np.sqrt(20 * chance / steps.size))
    assert steps.var() == pytest.approx(20 * chance * (1 - chance), rel=0.1)
    for axis in range(2):
        assert steps.mean(axis=axis).var() < 2 * steps.var() / steps.shape[axis]


def test_noise_has_the_deviation_that_was_asked_for():
    changes = many_pairings(presets.pair(noise=0.002))
    assert changes.mean() == pytest.approx(20 * 0.00606531, abs=0.001)
    assert changes.std() == pytest.approx(0.002 * np.sqrt(40), rel=0.05)


def test_a_population_s_trace_is_the_mean_over_its_units():
    network = Network()
    post = network.given(Spikes([0, 0, 10], [0, 1, 1], time_unit="ms", units=range(1000)))
    synapses = network.connect(
        network.given(Spikes([20], time_unit="ms")), post, rule=TraceRule(population={"h": Trace(50)}, on_pre="10 * h")
    )
    network.run(ms=21)
    assert synapses.weights - 0.5 == pytest.approx(
        np.full((1, 1000), 0.01 * (2 * np.exp(-0.4) + np.exp(-0.2))), rel=0.01
    )


@pytest.mark.parametrize("seed", range(16))
def test_a_projection_is_its_synapses_one_by_one(seed, tmp_path, monkeypatch):
    """Whatever its wiring, delays and threads, and however the run is split."""
    monkeypatch.setattr(native, "WORTH_SHARING", 0)
    monkeypatch.setattr(native.NativeRun, "_sharing", True)
    given = {key: value for key, value in vars(random_rule(seed)).items() if key != "changes"}
    alone = {"noise": 0, "weight_bits": None, "rounding": "nearest", "population": {}, "constants": {"h": 0.5}}
    rule, random, network = TraceRule(**given | alone), np.random.default_rng(seed), Network(tick_ms=1)
    rasters, delays = random.random((2, 5, 200)) < 0.08, random.integers(0, 1 + seed % 4, 5)
    pre, post = (network.given(Spikes(*np.nonzero(each)[::-1], time_unit="ms", units=range(5))) for each in rasters)
    network.connect(pre, post, rule=rule, delay_ms=delays, probability=0.6 if seed % 2 else None, name="it")
    for number, ms in enumerate([1, 57, 2, 150]):
        network.run(ms=ms, threads=1 + number % 3)
        network.save(tmp_path / "a.npz")
        network = Network.load(tmp_path / "a.npz")
    for row, column, level in zip(*network["it"].pairs, network["it"].levels.ravel(), strict=True):
        single, synapse = one_synapse(
            rule, np.flatnonzero(rasters[0, row]) + delays[row], np.flatnonzero(rasters[1, column]), 1
        )
        single.run(ms=210)
        assert level == synapse.levels.item()


def test_a_neuron_s_spikes_reach_the_rule_after_both_delays():
    network, rule = Network(), presets.pair(pre_delay_ms=1, post_delay_ms=0.5)
    cells = network.lif(2, bias=[1.3, 1.4])
    synapse, spikes = (
        network.connect(cells, cells, pairs=([0], [1]), rule=rule, weight=0.1, delay_ms=2),
        network.record_spikes(cells),
    )
    network.run(ms=310)
    trains = [spikes.times_ms[spikes.ids == unit] for unit in range(2)]
    assert max(spikes.times_ms) < 306
    assert change(synapse) == pytest.approx(formula.weight_change(rule, trains[0] + 2, trains[1]), abs=1e-5)


def test_a_weight_that_is_pushed_far_past_its_top_falls_from_the_top():
    rule = TraceRule(pre={"x": Trace(10_000, "nearest")}, on_post="0.2 * x", on_pre="-0.25", weight_bits=30)
    network, synapse = one_synapse(rule, [0, 50], np.arange(1, 45))
    network.run(ms=49)
    assert synapse.weights.item() == 1
    network.run(ms=2)
    assert synapse.weights.item() == pytest.approx(0.75)


def test_a_slow_trace_is_followed_closely():
    """The change is a small difference of two large terms."""
    slow = Trace(600_000, jump=1 / 600, start=10)
    assert worst_error(TraceRule(post={"r": slow}, on_pre="0.001 * (10 - r) * w")) < 0.0005


def test_a_small_term_beside_a_large_one_still_learns():
    rule = TraceRule(pre={"x": 20}, post={"y": 20, "r": 60_000}, on_pre="-1e-3 * y * r^2", on_post="0.001 * x")
    network, synapse = one_synapse(rule, np.arange(60) * 1000, np.arange(60) * 1000 + 10)
    network.run(seconds=60)
    assert change(synapse) == pytest.approx(0.06 * np.exp(-0.5), rel=0.001)
