"""What the registers and the windows hold for a rule, for a kind of neuron, and at a tick."""

from ...sw_model.binary import BinaryRecord, HalfRecord
from ...sw_model.errors import InputError
from ...sw_model.lif.record import DITHER_STEPS, DROPPED_BITS, NO_DECAY, Decay, LifRecord
from ...sw_model.quantities import show
from ...sw_model.trace.record import PHASE_BITS, TICK_STEP, TraceRecord
from .registers import FRACTION_BITS, HOLD_BITS, SHARE_BITS
from .shape import CoreShape


def require_rule(fingerprint: int, record: BinaryRecord | TraceRecord | None) -> None:
    """A trace rule is compiled into its core."""
    if fingerprint != (record.fingerprint if isinstance(record, TraceRecord) else 0):
        built = "another trace rule" if fingerprint else "binary synapses"
        raise InputError(f"the core was built for {built}; build it from this rule's [synapse] table, at this tick")


def rule_values(shape: CoreShape, record: BinaryRecord | TraceRecord, tick: int = 0) -> dict[str, int]:
    """A rule that does not fit is refused, and never rounded again."""
    require_rule(shape.rule.fingerprint if shape.rule else 0, record)
    if isinstance(record, TraceRecord):
        phases = {f"{each.name}_phase": tick * each.rate % 2**PHASE_BITS for each in record.traces if not each.table}
        return phases | ({"random_clock": 2 * tick * TICK_STEP % 2**32} if record.random else {})
    values: dict[str, int] = {}
    for direction, half in record.halves.items():
        if (bits := half.threshold.bit_length()) > shape.integrator_bits:
            raise InputError(
                f"its {direction.upper()} integrators have {bits} bits, and the core's {shape.integrator_bits}; give "
                f"the rule integrator_bits = {shape.integrator_bits}, or use a core with wider ones"
            )
        if half.window >> shape.window_bits:
            raise InputError(
                f"its {direction.upper()} window is {half.window} ticks, and the core's longest is "
                f"{2**shape.window_bits - 1} ({show((2**shape.window_bits - 1) * record.tick_ms)} ms); use a longer "
                f"tick, or a core with window_bits = {half.window.bit_length()}"
            )
        if half.leak_shift > FRACTION_BITS:
            raise InputError(f"its {direction.upper()} leak is too slow for the core; leak more, or not at all")
        levels, fraction = divmod(half.leak << FRACTION_BITS - half.leak_shift, 2**FRACTION_BITS)
        own = {"window": half.window, "threshold": half.threshold, "leak": min(levels, 2**shape.integrator_bits - 1)}
        own |= {"fraction": fraction, "phase": (tick - 1) * fraction % 2**FRACTION_BITS}
        values |= {f"{direction}_{name}": value for name, value in own.items()}
    return values


def window_samples(shape: CoreShape, half: HalfRecord) -> list[int]:
    """The delay element with 0, 1, ... ticks left. A sample too wide to store would reach any threshold anyway."""
    squares = (half.gain * left**2 + (1 << half.shift >> 1) >> half.shift for left in range(1, half.window + 1))
    return [0, *(min(each, 2**shape.integrator_bits - 1) for each in (half.table[::-1] or squares))]


def neuron_values(record: LifRecord, tick: int = 0) -> dict[str, int]:
    def share(decay: Decay) -> list[int]:
        return (decay.rate << SHARE_BITS - DROPPED_BITS - decay.shift).tolist()

    own = {
        "threshold": ("threshold", record.threshold.tolist()),
        "reset": ("reset", record.reset.tolist()),
        "hold": ("refractory_ms", record.hold.tolist()),
        "v_share": ("tau_ms", share(record.leak)),
        "current_share": ("tau_syn_ms", share(record.current or NO_DECAY)),
    }
    for parameter, values in own.values():
        if len(set(values)) > 1:
            raise InputError(f"its neurons differ in {parameter}, and on the core only the bias is a neuron's own")
    if record.hold[0] >> HOLD_BITS:
        raise InputError(f"its refractory period is over the core's limit of {2**HOLD_BITS:,} ticks")
    dithers = {name: tick * step % 2**32 for name, step in DITHER_STEPS.items()}
    return {name: values[0] for name, (_, values) in own.items()} | dithers
