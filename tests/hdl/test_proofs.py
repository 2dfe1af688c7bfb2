from functools import partial

import pytest
from amaranth import Signal
from amaranth.hdl import Assert, Assume, Cover

from hebbit.hdl.binary.pairing_proof import with_constants
from hebbit.hdl.formal import PROVED, Obligation, prove_all
from hebbit.lab.config import load_synapse
from hebbit.lab.proofs import obligations, pairing_parts


def test_the_default_synapse_is_proved(hebbit):
    done = hebbit("verify --formal --rounds 1 --json")
    assert done.status == 0
    names = ["delay", "integrator", "state-bit", "pairing-ltp", "any-pairing-ltp", "pairing-ltd", "any-pairing-ltd"]
    assert {proof["name"]: proof["verdict"] for proof in done.json["proofs"]} == dict.fromkeys(names, "proved")


@pytest.mark.parametrize(
    ("options", "count"),
    [({"integrator_bits": 5}, 3), pytest.param({"tau_ms": 2, "leak_per_s": 0}, 5, marks=pytest.mark.long)],
)
def test_narrow_integrators_and_tables(options, count):
    record = load_synapse(tick_ms=1, window_ms=6, threshold=2, **options)
    chosen = [each for each in obligations(record, rate_hz=100) if not each.name.startswith("any")]
    assert [proof.verdict for proof in prove_all(chosen, time_limit_s=300, at_once=2)] == [PROVED] * count


@pytest.mark.long
def test_a_count_that_is_one_off_is_not_proved():
    record = load_synapse(tick_ms=1, window_ms=4, threshold=2, leak_per_s=0)
    claims = [
        Obligation(
            "pairing",
            "",
            pairing_parts(partial(with_constants, half=record.ltp, period=5, counts=counts), record, "ltp"),
        )
        for counts in ([2, 4, 8, 32], [2, 4, 8, 33], [2, 4, 7, 32])
    ]
    assert [proof.verdict == PROVED for proof in prove_all(claims, time_limit_s=300, at_once=2)] == [True, False, False]


def test_an_assumption_that_empties_a_proof_is_found_out():
    def build(m):
        value = Signal(4)
        m.d.comb += [Assume(value < 3), Assert(value != 9), Cover(value == 5)]
        return [value]

    (proof,) = prove_all([Obligation("empty", "", [build])], time_limit_s=300, at_once=2)
    assert "may be empty" in proof.verdict
