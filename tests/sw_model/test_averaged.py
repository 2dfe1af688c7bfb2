import numpy as np
import pytest

from hebbit.sw_model.errors import InputError
from hebbit.sw_model.trace import Trace, TraceRule, presets
from hebbit.sw_model.trace.averaged import learning_equation, window

S = np.linspace(-3, 3, 601) + 0.0013  # t_pre - t_post in ms, as the papers have it


def test_the_presets_windows_are_the_published_ones():
    x = S + 0.05
    owl = np.where(x < 0, 0.3 * np.exp(x / 0.5), 0.5 * np.exp(-x / 0.5) - 0.2 * np.exp(-x / 5))
    assert window(presets.owl(), -S) == pytest.approx(0.002 * owl)

    x = S + 0.005
    later = np.exp(-x / 0.15) * (1 + x * (1 / 0.15 + 2 / 0.25 - 1 / 0.025))
    assert window(presets.owl_map(), -S) == pytest.approx(
        5e-4 * np.where(x < 0, 2 * np.exp(x / 0.25) - np.exp(x / 0.025), later)
    )

    s = 10 * S
    earlier = np.exp(s / 5) * ((1 - s * (1 / 5 + 1 / 1)) - (1 - s * (1 / 5 + 1 / 20)))
    assert window(presets.learning_equation(), -s) == pytest.approx(
        1e-5 * np.where(s <= 0, earlier, np.exp(-s) - np.exp(-s / 20))
    )


def test_the_published_constants():
    depths = [0] * 25 + [10] * 25
    found = learning_equation(presets.learning_equation(), 50, rate_hz=10, modulation_hz=depths, frequency_hz=40)
    constants = found.w0, found.k1, found.k2, found.k3, found.q[30, 40], found.mean_fixed_point, -1 / found.mean_rate
    assert constants == pytest.approx((4.75e-8, 1e-4, -1e-4, 7.04e-5, 6.84e-7, 0.0203, 203), rel=2e-3)
    assert found.stable and found.eigenvalues[-1] > 0 and not found.q[:25].any()
    assert found.trajectory(0.05, [0, 203.2]).mean(axis=1) == pytest.approx([0.05, 0.0203 + 0.0297 / np.e], rel=2e-3)
    assert found.trajectory(0.05, [3e5])[0, [0, -1]] == pytest.approx([0, 0.041], abs=1e-3)


def test_a_plain_pair_rule_by_hand():
    rule = presets.pair(a_plus=0.01, a_minus=0.005)
    inputs = {
        "rate_hz": 10,
        "spontaneous_hz": 3,
        "modulation_hz": 4,
        "frequency_hz": 50 / np.pi,
        "phase": [0, np.pi / 2],
    }
    found = learning_equation(rule, 2, epsp=lambda t: np.exp(-t / 0.005) / 0.005, **inputs)
    filtered = (0.01 * 0.02 / (1 + 2j) - 0.005 * 0.02 / (1 - 2j)) / (1 - 0.5j)
    assert (found.w0, found.k1, found.k2, found.k3) == pytest.approx((1e-4, 3e-3, 1e-2, 0.08), rel=1e-5)
    assert found.q[:, 0] == pytest.approx([8 * filtered.real, 8 * (1j * filtered).real], rel=1e-5)
    assert not found.stable


@pytest.mark.parametrize(
    "rule", [presets.triplet(), presets.pair(multiplicative=True), presets.pair(interaction="nearest")]
)
def test_other_rules_are_refused(rule):
    with pytest.raises(InputError, match="not of an additive, all-to-all pair rule"):
        learning_equation(rule, 5, rate_hz=10)


@pytest.mark.parametrize("feeder", ["y", "z", "nobody", "n"])
def test_a_trace_is_fed_only_by_a_plain_one_of_its_side(feeder):
    with pytest.raises(InputError, match="z must be fed by"):
        TraceRule(pre={"n": Trace(5, "nearest"), "z": Trace(5, fed_by=feeder)}, post={"y": 5}, on_post="z")
