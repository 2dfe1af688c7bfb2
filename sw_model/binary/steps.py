"""The binary rule's arithmetic, as scalar steps that know no memory layout.

Every kernel that runs the rule is built on these. `hebbit.hdl.binary` states the same rule a second time.
"""

from typing import Any

from ..compiled import like, shifted, step


@step
def delay(age: int, window: int, gain: int, shift: int, tables: Any, table_at: int) -> int:
    """The delay element, `age` ticks after its spike: a quadratic, or a table that starts at `table_at`."""
    left = max(like(gain, window - age), like(gain, 0))
    if table_at >= 0:
        return like(gain, tables[table_at + age] if left else 0)
    height = like(gain, gain * like(gain, left * left))
    return shifted(like(gain, height + like(gain, 1 << shift >> 1)), shift)


@step
def leak_over(ticks: int, phase: int, leak: int, leak_shift: int, bits: int) -> tuple[int, int]:
    """The levels that leak in `ticks`, and the fraction of a level (`phase`) that is carried on.

    Carrying the fraction makes one long leap equal many short steps. A leap that would empty any integrator
    gives 2^bits, so that no gap is long enough to overflow.
    """
    carried = (phase + ticks * leak) & ((1 << leak_shift) - 1)  # the low bits are right even past 2^63
    if float(ticks) * float(leak) >= float(2 << (bits + leak_shift)):
        return 1 << bits, carried
    return (phase + ticks * leak) >> leak_shift, carried


@step
def drain(level: int, leaked: int) -> int:
    """The leak is linear, and stops at zero."""
    return max(like(level, level - leaked), like(level, 0))


@step
def integrate(level: int, sample: int, threshold: int) -> tuple[int, bool]:
    """Add a sample. An integrator that reaches its threshold says so, and returns to zero."""
    total = like(level, level + sample)
    reached = total >= threshold
    return (like(level, 0) if reached else total), reached
