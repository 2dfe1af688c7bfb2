"""Proving the rule of the gateware, and saying exactly what was proved."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..emulator.cores import available_cores
from ..emulator.progress import Progress
from ..hdl.binary import pairing_proof, proofs
from ..hdl.formal import PROVED, Obligation, Part, Proof, prove_all
from ..sw_model.binary import BinaryRecord, BinaryRule, quantise
from ..sw_model.binary.pairing import period_ticks
from ..sw_model.quantities import Number, positive, show
from .files import Output
from .records import binary_only

_NARROW = "not claimed: a narrow integrator's count need not be the formula's"


@dataclass(frozen=True)
class Proofs:
    results: list[Proof]

    @property
    def hold(self) -> bool:
        return all(proof.verdict in (PROVED, _NARROW) for proof in self.results)

    def summary(self) -> dict[str, Any]:
        return {"proofs": [{"name": each.name, "claim": each.claim, "verdict": each.verdict} for each in self.results]}

    def save(self, out: Output) -> None:
        out.record("proofs", self.summary())
        for proof in self.results:
            if proof.trace:
                out.file(f"{proof.name}.vcd", proof.trace)


def prove(
    record: BinaryRecord | None = None,
    *,
    rate_hz: Number = 10,
    time_limit_s: Number = 600,
    progress: Progress | None = None,
) -> Proofs:
    """Prove every obligation, each within the time limit. The proofs hold for all time, not to some depth."""
    record = binary_only(record or quantise(), "--formal")
    limit = float(positive(time_limit_s, "time_limit_s"))
    results = prove_all(obligations(record, rate_hz), time_limit_s=limit, at_once=available_cores(), progress=progress)
    narrow = [direction for direction, half in record.halves.items() if not half.exact]
    return Proofs(results + [Proof(f"pairing-{direction}", "Nothing is proved.", _NARROW) for direction in narrow])


def obligations(record: BinaryRecord, rate_hz: Number = 10) -> list[Obligation]:
    windows = " and ".join(f"{half.window} ticks" for half in record.halves.values())
    widths = " and ".join(f"{half.bits} bits" for half in record.halves.values())
    shape = "its table or quadratic" if record.ltp.table or record.ltd.table else "the quadratic"
    found = [
        Obligation(
            "delay",
            f"For any inputs, each delay element equals {shape} within its window ({windows}), and 0 outside.",
            [partial(proofs.delay_elements, record=record)],
        ),
        Obligation(
            "integrator",
            f"For any inputs, each level ({widths}) is what unbounded integers give, so it never wraps.",
            [partial(proofs.integrators, record=record)],
        ),
        Obligation(
            "state-bit",
            "For any inputs, the bit changes only, and always, as a threshold, a load or a reset says.",
            [partial(proofs.state_bit, record=record)],
        ),
    ]
    period = period_ticks(rate_hz, record.tick_ms)
    rate = 1000 / (period * record.tick_ms)
    widths = ", ".join(f"{name} of {bits} bits" for name, bits in pairing_proof.SYMBOLIC_BITS.items())
    small = replace(record, ltp=pairing_proof.SYMBOLIC_HALF, ltd=pairing_proof.SYMBOLIC_HALF)
    for direction, half in record.halves.items():
        if half.exact:
            achieved = record.achieved.halves[direction]
            formula, gaps = achieved.formula(rate), range(min(half.window, period))
            counts = [formula.count(achieved.decay(gap * record.tick_ms)) or 0 for gap in gaps]
            claim = (
                f"With these constants ({half.bits} bits) at {show(rate)} Hz, for every tdiff in the period of "
                f"{period} ticks, a bit reset to the opposite state first flips on the formula's pairing."
            )
            constants = partial(pairing_proof.with_constants, half=half, period=period, counts=counts)
            found.append(Obligation(f"pairing-{direction}", claim, pairing_parts(constants, record, direction)))
        claim = "With both halves alike and gain 1, the bit first flips on the formula's pairing for every tdiff, "
        claim += f"and every {widths}."
        found.append(
            Obligation(f"any-pairing-{direction}", claim, pairing_parts(pairing_proof.with_symbols, small, direction))
        )
    return found


def pairing_parts(protocol: Callable[..., pairing_proof.Protocol], record: BinaryRecord, direction: str) -> list[Part]:
    record = replace(record, asked=BinaryRule(weight=int(direction == "ltd")))
    return [
        partial(pairing_proof.gateware_follows_the_tally, protocol=protocol, record=record, direction=direction),
        partial(pairing_proof.tally_follows_the_formula, protocol=protocol),
    ]
