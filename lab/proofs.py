"""Proving the rule of the gateware, and saying exactly what was proved."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

from ..emulator.cores import available_cores
from ..emulator.cosim.outcome import Progress
from ..hdl.binary import proofs
from ..hdl.formal import PROVED, Obligation, Proof, prove_all
from ..sw_model.binary import BinaryRecord, BinaryRule, HalfRecord, quantise
from ..sw_model.binary.pairing import period_ticks
from ..sw_model.quantities import Number, positive, show
from .files import Output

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
    record = record or quantise()
    limit = float(positive(time_limit_s, "time_limit_s"))
    results = prove_all(obligations(record, rate_hz), time_limit_s=limit, at_once=available_cores(), progress=progress)
    narrow = [direction for direction, half in record.halves.items() if not half.exact]
    return Proofs(results + [Proof(f"pairing-{direction}", "Nothing is proved.", _NARROW) for direction in narrow])


def obligations(record: BinaryRecord, rate_hz: Number = 10) -> list[Obligation]:
    windows = " and ".join(f"{half.window} ticks" for half in record.halves.values())
    widths = " and ".join(f"{half.bits} bits" for half in record.halves.values())
    shape = "its table" if record.ltp.table or record.ltd.table else "the quadratic"
    found = [
        Obligation(
            "delay",
            f"For any inputs, each delay element equals {shape} within its window ({windows}), and 0 outside.",
            partial(proofs.delay_elements, record=record),
        ),
        Obligation(
            "integrator",
            f"For any inputs, each level ({widths}) is what unbounded integers give, so it never wraps.",
            partial(proofs.integrators, record=record),
        ),
        Obligation(
            "state-bit",
            "For any inputs, the bit changes only, and always, as a threshold, a load or a reset says.",
            partial(proofs.state_bit, record=record),
        ),
    ]
    period = period_ticks(rate_hz, record.tick_ms)
    bits = proofs.SYMBOLIC_BITS
    small = HalfRecord(bits=bits["threshold"], window=2 ** bits["window"] - 1, gain=1, threshold=1, leak=1)
    for direction, half in record.halves.items():
        start = BinaryRule(weight=int(direction == "ltd"))
        if half.exact:
            achieved = record.achieved.halves[direction]
            formula = achieved.formula(1000 / (period * record.tick_ms))
            counts = [
                formula.count(achieved.decay(gap * record.tick_ms)) or 0 for gap in range(min(half.window, period))
            ]
            found.append(
                Obligation(
                    f"pairing-{direction}",
                    f"With these constants ({half.bits} bits) at {show(Fraction(1000, period) / record.tick_ms)} Hz, "
                    f"for every tdiff in the period of {period} ticks, the bit first flips on the formula's pairing.",
                    partial(
                        proofs.pairing,
                        record=replace(record, asked=start),
                        direction=direction,
                        period=period,
                        counts=counts,
                    ),
                )
            )
        found.append(
            Obligation(
                f"any-pairing-{direction}",
                "The bit first flips on the formula's pairing for every tdiff, and every "
                + ", ".join(f"{name} of {width} bits" for name, width in bits.items())
                + ", with the quadratic.",
                partial(
                    proofs.symbolic_pairing,
                    record=replace(record, ltp=small, ltd=small, asked=start),
                    direction=direction,
                ),
            )
        )
    return found
