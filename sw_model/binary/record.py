"""The binary rule in integers. The model and the gateware are both made from this, and share nothing else."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from ..quantities import nearest, show
from .rule import BinaryRule, Half
from .shapes import Tabulated


@dataclass(frozen=True, kw_only=True)
class HalfRecord:
    """One direction, in ticks and integrator levels.

    `age` ticks after its spike, the delay element shows gain (window - age)^2 / 2^shift, to the nearest level.
    By tick t the leak has taken floor(leak t / 2^leak_shift) levels. Both shifts are 0 unless the integrator is
    narrow. With a `table`, the delay element shows table[age] instead, and `gain` and `shift` are not used.
    """

    # The shape, which the gateware compiles in.
    bits: int
    shift: int = 0
    leak_shift: int = 0
    table: tuple[int, ...] = ()
    table_unit: Fraction = Fraction(0)
    # The values, which may be ports.
    window: int
    gain: int
    threshold: int
    leak: int

    @property
    def unit(self) -> Fraction:
        """The levels in Decay[0] = 1."""
        return self.table_unit or Fraction(self.gain * self.window**2, 2**self.shift)

    @property
    def peak(self) -> int:
        """The largest sample."""
        return max(self.table) if self.table else nearest(self.unit)

    @property
    def exact(self) -> bool:
        """Whether nothing is rounded at run time, so that counts equal the formula's."""
        return self.shift == 0 and self.leak_shift == 0

    def achieved(self, tick_ms: Fraction) -> Half:
        points = [(age * tick_ms, sample / self.unit) for age, sample in enumerate([*self.table, 0])]
        return Half(
            shape=Tabulated(points) if self.table else None,
            window_ms=self.window * tick_ms,
            threshold=self.threshold / self.unit,
            leak_per_s=Fraction(self.leak, 2**self.leak_shift) / self.unit * 1000 / tick_ms,
        )


@dataclass(frozen=True, kw_only=True)
class BinaryRecord:
    """A quantised binary rule, and the rule that was `asked` for."""

    ltp: HalfRecord
    ltd: HalfRecord
    tick_ms: Fraction
    asked: BinaryRule

    @classmethod
    def of(cls, ltp: HalfRecord, ltd: HalfRecord, *, tick_ms: Fraction) -> "BinaryRecord":
        """From the integers alone, as a stored file has them."""
        return cls(ltp=ltp, ltd=ltd, tick_ms=tick_ms, asked=BinaryRule(ltp.achieved(tick_ms), ltd.achieved(tick_ms)))

    @property
    def halves(self) -> dict[str, HalfRecord]:
        return {"ltp": self.ltp, "ltd": self.ltd}

    @property
    def weight(self) -> int:
        """The state bit after reset."""
        return self.asked.weight

    @cached_property
    def achieved(self) -> BinaryRule:
        ltp, ltd = (half.achieved(self.tick_ms) for half in self.halves.values())
        return BinaryRule(ltp, ltd, weight=self.weight, integrator_bits=self.asked.integrator_bits)

    def comparison(self) -> list[tuple[str, str, str, str]]:
        """Asked against achieved, as rows of (parameter, asked, achieved, in hardware)."""
        rows = []
        for direction, half in self.halves.items():
            asked, achieved = self.asked.halves[direction], self.achieved.halves[direction]
            leak = f"{half.leak}/2^{half.leak_shift}" if half.leak_shift else half.leak
            hardware = {
                "window_ms": f"{half.window} ticks",
                "threshold": f"{half.threshold} levels, in {half.bits} bits",
                "leak_per_s": f"{leak} levels a tick",
            }
            rows += [
                (f"{direction} {key}", show(getattr(asked, key)), show(getattr(achieved, key)), text)
                for key, text in hardware.items()
            ]
            if half.table:
                times = [age * self.tick_ms for age in range(half.window)]
                error = max(abs(achieved.decay(time) - asked.decay(time)) for time in times)
                text = f"a table of {half.window} words of {half.peak.bit_length()} bits"
                rows.append((f"{direction} decay", "", f"within {float(error):.2g}" if error else "exact", text))
        return rows
