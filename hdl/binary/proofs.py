"""What is proved about the binary synapse's gateware for any inputs. Each function adds a claim to a module."""

from amaranth import Module, Mux, Signal
from amaranth.hdl import Assert, Cover

from ...sw_model.binary import BinaryRecord, HalfRecord
from ..formal import COVER_DEPTH, later
from .accounts import hold_delay, hold_integrator
from .synapse import LATENCY, BinarySynapse


def delay_elements(m: Module, record: BinaryRecord) -> list[Signal]:
    """Whatever the inputs do, each delay element shows the quadratic (or table) of the ticks since its spike."""
    synapse, inputs = _synapse(m, record)
    for direction, (delay, _) in synapse.halves.items():
        left = hold_delay(m, delay, record.halves[direction])
        m.d.comb += Cover(left == max(record.halves[direction].window - 3, 0))
    return inputs


def integrators(m: Module, record: BinaryRecord) -> list[Signal]:
    """Whatever the inputs do, each level is what unbounded integers give, and is under its threshold."""
    synapse, inputs = _synapse(m, record)
    for direction, (_, integrator) in synapse.halves.items():
        half = record.halves[direction]
        level, reached = hold_integrator(m, integrator, half, half.threshold, half.leak)
        m.d.comb += Cover((level != 0) | reached if _early_sample(half) else integrator.add)
    return inputs


def state_bit(m: Module, record: BinaryRecord) -> list[Signal]:
    """The bit follows a load; else is set if LTP reached its threshold; else is cleared if LTD did; else holds."""
    synapse, inputs = _synapse(m, record)
    reached = {}
    for direction, half in record.halves.items():
        _, reached[direction] = hold_integrator(m, synapse.halves[direction][1], half, half.threshold, half.leak)
        if (_early_sample(half) - (half.leak >> half.leak_shift) - 1) * (COVER_DEPTH // 2) >= half.threshold:
            m.d.comb += Cover(reached[direction])
    state = Signal(init=record.weight)
    m.d.sync += state.eq(Mux(synapse.load, synapse.load_state, reached["ltp"] | (state & ~reached["ltd"])))
    m.d.comb += [
        Assert(synapse.state == later(m, state, LATENCY, init=record.weight)),
        Cover(synapse.state != record.weight),
    ]
    return inputs


def _early_sample(half: HalfRecord) -> int:
    """The sample one tick after a spike. It says which events come soon enough for a cover to reach."""
    return [*half.table, 0][1] if half.table else half.gain * (half.window - 1) ** 2 >> half.shift


def _synapse(m: Module, record: BinaryRecord) -> tuple[BinarySynapse, list[Signal]]:
    m.submodules.synapse = synapse = BinarySynapse(record)
    return synapse, [synapse.tick, synapse.pre, synapse.post, synapse.freeze, synapse.load, synapse.load_state]
