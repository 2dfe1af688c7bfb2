"""The checks bite: every planted fault is caught."""

import pytest
from faults import FAULTS, plant

from hebbit.hdl.formal import PROVED, prove_all
from hebbit.lab.config import load_synapse
from hebbit.lab.proofs import obligations
from hebbit.lab.verify import verify

# A threshold near the top of its width, so that the spare bit matters.
SMALL = {"tick_ms": 1, "window_ms": 12, "threshold": 5.5, "leak_per_s": 12.5}
SPECIAL = {"a table read one tick late": {"tau_ms": 4}, "a fractional leak that starts early": {"integrator_bits": 6}}


def record_for(fault=None):
    return load_synapse(**SMALL | SPECIAL.get(fault, {}))


@pytest.mark.parametrize("fault", [None, *SPECIAL])
def test_without_the_fault_all_is_well(fault):
    assert verify(record_for(fault), rounds=1).agree


@pytest.mark.parametrize("fault", FAULTS)
def test_co_simulation_catches(monkeypatch, fault):
    plant(monkeypatch, fault)
    assert verify(record_for(fault), rounds=1).score.mismatches


@pytest.mark.parametrize(
    ("fault", "proof"),
    [
        ("a straight line for the parabola", "delay"),
        ("a parabola that rises again", "delay"),
        ("a leak that wraps", "integrator"),
        ("a sum with no spare bit", "integrator"),
        ("clear beats set", "state-bit"),
        ("> for >=", "any-pairing-ltp"),
        ("tdiff 0 does not potentiate", "pairing-ltp"),
        ("swapped halves", "pairing-ltd"),
    ],
)
def test_a_proof_catches(monkeypatch, fault, proof):
    plant(monkeypatch, fault)
    chosen = [each for each in obligations(record_for(), rate_hz=50) if each.name == proof]
    (result,) = prove_all(chosen, time_limit_s=300, at_once=2)
    assert result.verdict != PROVED
    assert result.trace
