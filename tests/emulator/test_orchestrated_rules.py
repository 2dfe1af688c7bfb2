"""Consolidation and homeostasis over their whole time constants, against their equations."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from hebbit.emulator.network import Consolidation, Network, Spikes, TraceRule
from hebbit.sw_model.errors import InputError
from hebbit.sw_model.trace import formula, presets, quantise


@pytest.mark.parametrize("wiring", [{}, {"probability": 1}], ids=["dense", "sparse"])
def test_the_reference_weight_follows_its_equation_for_two_hours(wiring):
    weights, starts = np.array([[0.02, 0.1, 0.3, 0.45, 2, 0.26], [0, 0, 0, 0.5, 0, 0.26]])
    network = Network()
    ends = network.poisson(2, rate_hz=0), network.poisson(3, rate_hz=0)
    synapses = network.connect(*ends, rule=presets.orchestrated(), **wiring)
    synapses.weights, synapses.references = (each.reshape(synapses.weights.shape) for each in (weights, starts))
    course = network.record(synapses, "references", every_ms=240_000)
    network.run(seconds=7200)

    def slope(_, r):
        return (weights - r - 17.0667 * r * (0.25 - r) * (0.5 - r)) / 1200

    expected = solve_ivp(slope, (0, 7200), starts, t_eval=course.times_ms / 1000, rtol=1e-9, atol=1e-12).y.T
    assert course.values == pytest.approx(expected, abs=1e-3)
    assert synapses.references.ravel() == pytest.approx(
        [formula.consolidated(presets.orchestrated(), *each, 6000) for each in zip(weights, starts, strict=True)],
        abs=1e-5,
    )

    before, synapses.learning = synapses.references, False
    network.run(seconds=100)
    assert (synapses.references == before).all()


@pytest.mark.parametrize("tau_s", [600, 1200, 3600])
def test_homeostasis_follows_the_rate_over_its_time_constant(tau_s):
    """A pre spike 5 ms after a post spike reads how strong depression is."""
    at_s, every = np.array([10, 300, 1200, 3000]), np.arange(4)
    network, rule = Network(), presets.orchestrated(beta=0, delta=0, weight=1, tau_homeostasis_s=tau_s)
    probes, post = network.given(Spikes(1000 * at_s + 5, every, time_unit="ms")), network.periodic(rate_hz=8)
    synapses, seen = network.connect(probes, post, rule=rule), []
    for probe, time in enumerate(at_s):
        network.run(ms=1000 * time + 6 - network.time_ms)
        seen.append(1 - synapses.weights[probe, 0])
    rate, z = 8 - 6 * np.exp(-at_s / tau_s), np.exp(-5 / 20) / (1 - np.exp(-125 / 20))
    assert seen == pytest.approx(1e-3 * (rate / 10) ** 2 * z, rel=0.005)


FAST = Consolidation(tau_s=60, every_ms=100, start=0.3)


@pytest.mark.parametrize(
    "rule",
    [
        presets.orchestrated(consolidation=FAST, weight=0.5),
        presets.orchestrated(consolidation=FAST, weight=0.5, beta=0),
        presets.orchestrated(consolidation=False, homeostasis=False, weight=0.5, delta=0),
        presets.inhibitory(eta=1e-4),
        TraceRule(
            pre={"x": 20},
            post={"y": 20},
            on_pre="0.01 * y * (w_ref - w) - 0.001 * w_ref",
            on_post="0.01 * x * (1 - w_ref)",
            weight_min=-1,
            weight_max=2,
            consolidation=FAST,
        ),
    ],
    ids=["whole", "no heterosynaptic term", "neither slow part", "inhibitory", "the reference on both sides"],
)
@pytest.mark.parametrize("wiring", [{}, {"probability": 1}], ids=["dense", "sparse"])
def test_weights_follow_the_formula(rule, wiring):
    network = Network(seed=1)
    ends = network.poisson(3, rate_hz=[5, 15, 30]), network.poisson(1 if rule.population else 2, rate_hz=20)
    synapses, (pre, post) = network.connect(*ends, rule=rule, **wiring), map(network.record_spikes, ends)
    network.run(seconds=100)
    trains = ((pre.times_ms[pre.ids == a], post.times_ms[post.ids == b]) for a, b in zip(*synapses.pairs, strict=True))
    expected = np.array([formula.weight_change(rule, *each) for each in trains])
    assert np.abs(expected).max() > 0.05
    assert synapses.weights.ravel() - float(rule.weight) == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"every_ms": 1}, "must be from 16"),
        ({"tau_s": 1e6}, "100,000 times"),
        ({"tau_s": 20}, "divide every_ms by"),
        ({"start": -1}, "outside the weight's bounds"),
    ],
)
def test_consolidation_that_fixed_point_cannot_follow_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        quantise(presets.orchestrated(consolidation=Consolidation(**keys)))
