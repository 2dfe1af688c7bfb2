import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hebbit.emulator.network import BinaryRule, Half, Network, ShortTerm, Spikes
from hebbit.sw_model.errors import InputError
from hebbit.sw_model.short_term import quantise
from hebbit.sw_model.short_term.model import efficacies
from hebbit.sw_model.trace import presets

# The second response and the steady one at 20 Hz, over the first.
RATIOS = {
    "depressing": (0.5303, 0.1143),
    "facilitating": (1.8442, 5.5162),
    "e-to-e": (0.6183, 0.0864),
    "e-to-i": (1.8472, 5.2512),
    "i-to-e": (0.8145, 0.2318),
    "i-to-i": (1.0026, 0.6778),
}


@pytest.mark.parametrize(("preset", "ratios"), RATIOS.items())
def test_the_published_sets_give_their_ratios(preset, ratios):
    rule = ShortTerm(preset)
    formula, exact = rule.responses(50 * np.arange(300)), efficacies(quantise(rule), 500 * np.arange(300))
    assert formula[[1, -1]] / formula[0] == pytest.approx(ratios, abs=6e-5)
    assert rule.steady(20) / formula[0] == pytest.approx(ratios[1], abs=6e-5)
    assert exact[[1, -1]] / exact[0] == pytest.approx(ratios, rel=0.005)


def test_it_is_also_the_form_in_which_u_relaxes_and_is_read_before_its_jump():
    u, x, seen, ticks = 0.2, 1, [], [0, 30, 35, 900, 4000]
    for tick in range(ticks[-1] + 1):
        if tick in ticks:
            seen.append(u * x)
            u, x = u + 0.2 * (1 - u), x - u * x
        u, x = u + (0.2 - u) * 0.1 / 600, x + (1 - x) * 0.1 / 150
    record = quantise(ShortTerm(use=0.2, recovery_ms=150, facilitation_ms=600))
    assert efficacies(record, ticks) / 2**20 == pytest.approx(seen, rel=1e-3)


TIMES = st.sampled_from([0, 0.01, 1, 50, 3000, 1e7])


@settings(max_examples=60)
@given(st.floats(0.01, 1), TIMES, TIMES, st.lists(st.integers(1, 10) | st.integers(1, 2**40), min_size=1, max_size=40))
def test_the_model_follows_the_formula_over_any_gap(use, recovery_ms, facilitation_ms, gaps):
    rule, ticks = ShortTerm(use=use, recovery_ms=recovery_ms, facilitation_ms=facilitation_ms), np.cumsum(gaps)
    assert efficacies(quantise(rule), ticks) / 2**20 == pytest.approx(rule.responses(ticks / 10), abs=3e-4)


def two_axons(rule, short_term="e-to-e", **wiring):
    network = Network(tick_ms=1)
    source = network.given(Spikes([3, 10, 12, 40, 11, 30], [0, 0, 0, 0, 1, 1], time_unit="ms"))
    cell = network.lif(1, tau_ms=0.01, name="cell")
    network.connect(source, cell, weight=-0.8, rule=rule, short_term=short_term, delay_ms=[2, 0], name="in", **wiring)
    return network


@pytest.mark.parametrize("wiring", [{}, {"pairs": ([1, 0], [0, 0])}], ids=["dense", "sparse"])
@pytest.mark.parametrize(
    ("rule", "learned"),
    [(None, 1), (BinaryRule(Half(), weight=1), 1), (presets.pair(weight=0.25, weight_min=-1), 0.25)],
    ids=["static", "binary", "trace"],
)
def test_it_scales_what_any_projection_transmits(rule, learned, wiring):
    network, expected = two_axons(rule, **wiring), np.zeros(50)
    v = network.record(network["cell"], "v")
    network.run(ms=50)
    for arrivals in [5, 12, 14, 42], [11, 30]:
        expected[arrivals] += -0.8 * learned * ShortTerm("e-to-e").responses(arrivals)
    assert v.values[:, 0] == pytest.approx(expected, abs=3e-4)


def test_it_is_saved_and_reset_with_the_network(tmp_path):
    whole, halves, plain = two_axons(None), two_axons(None), two_axons(None, None)
    whole.run(ms=43)
    halves.run(ms=13)
    halves.save(tmp_path / "n.npz")
    halves = Network.load(tmp_path / "n.npz")
    halves.run(ms=30)
    assert halves.state_digest() == whole.state_digest()

    rested = two_axons(None)
    for network in rested, plain:
        network.run(ms=20)
        network.reset_activity()
        network.run(ms=23)
    assert rested["cell"].v == pytest.approx(0.5 * plain["cell"].v, abs=1e-5)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "give use"),
        ({"preset": "depresing"}, "did you mean 'depressing'"),
        ({"use": 1.5}, "at most 1"),
        ({"use": 0.5, "recovery_ms": -1}, "recovery_ms must be 0 or more"),
        ({"use": 1e-3, "bits": 8}, "too small for 8 bits"),
        ({"use": 0.5, "facilitation_ms": 1e9}, "facilitation_ms"),
    ],
)
def test_bad_parameters_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        quantise(ShortTerm(**keys))


def test_the_core_refuses_it():
    with pytest.raises(InputError, match="in: the core has no short-term plasticity"):
        two_axons(None).run(ms=1, backend="rtl")
