"""The conductance-based adaptive neuron. `ConductanceRecord` says what it must give."""

from amaranth import Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from ...sw_model.conductance.record import POINT, SHARE_BITS, SLOW_BITS, ConductanceRecord
from ...sw_model.lif.record import DROPPED_BITS, LIMIT
from ...sw_model.quantities import show
from ..flow import Generated, Timed, rounded
from ..standalone import PORTS
from ..verilog import Export, check_module_name, export, parameter_table, tick_timing
from .decay import Decaying

_BITS = LIMIT.bit_length()


class ConductanceNeuron(Generated):
    """One neuron, which can take a tick on every clock. A tick's results show `latency` clocks after its edge.

    AMPA and GABA, then NMDA, then their mixture each take a clock, since nothing feeds back to them. In the last clock
    v moves and is compared with the threshold. Conductances saturate, and v stays between the reversal potentials.

    `excitatory` and `inhibitory` are the sums of the tick's weights.
    """

    tick: Signal
    excitatory: Signal
    inhibitory: Signal
    spike: Signal
    v: Signal

    def __init__(self, record: ConductanceRecord) -> None:
        self._record = record
        inputs = {"tick": In(1), "excitatory": In(_BITS), "inhibitory": In(_BITS)}
        super().__init__(inputs | {"spike": Out(1), "v": Out(_BITS, init=record.rest)})

    def _build(self) -> int:
        m, flow, record, decays = self._m, self._flow, self._record, self._record.decays
        ticking = [flow.at(Timed(self.tick, 0), clock) for clock in range(4)]
        state = {name: Signal(_BITS + (name == "threshold"), name=name) for name in decays}
        ampa, nmda, gaba, now = state["ampa"], state["nmda"], state["gaba"], [Decaying(m, each) for each in ticking]

        def left(name: str, clock: int) -> Value:
            value = state[name]
            return now[clock].named(f"{name}_left", (value - now[clock].lost(value, decays[name]))[: len(value)])

        def capped(total: Value) -> Value:
            return Mux(total > record.most, record.most, total)

        def top(value: Value, clock: int) -> Value:
            return now[clock].named("top", (value + now[clock].first[-DROPPED_BITS:]).shift_right(DROPPED_BITS))

        opened = [
            ampa.eq(_limited(left("ampa", 0) + self.excitatory)),
            gaba.eq(_limited(left("gaba", 0) + self.inhibitory)),
        ]
        followed = nmda.eq(nmda + now[1].lost(now[1].named("gap", ampa - nmda), decays["nmda"]))
        share = top(flow.at(Timed(ampa, 1), 2) - nmda, 2) * record.ampa_share
        mixed = top(capped(nmda + share.shift_right(SHARE_BITS - DROPPED_BITS)), 2)[
            : _BITS + 2 - DROPPED_BITS
        ].as_signed()
        excitation = flow.at(Timed(mixed, 2), 3)

        adapted = {name: left(name, 3) for name in ("adaptation", "slow_adaptation") if name in decays}
        slow = adapted["slow_adaptation"][SLOW_BITS:] if record.slow_adaptation else 0
        inhibition = top(capped(flow.at(Timed(gaba, 1), 3) + adapted["adaptation"] + slow)[:_BITS], 3)
        up, down = excitation * top((record.span - self.v)[:_BITS], 3), inhibition * top(self.v, 3)
        pull = (record.rest - self.v + up - down + now[3].second[-SHARE_BITS:])[SHARE_BITS:32].as_signed()
        moved = now[3].named("moved", self.v + rounded(pull * record.rate, record.shift, 31))
        v = now[3].named("within", Mux(moved < 0, 0, Mux(moved > record.span, record.span, moved))[:_BITS])
        rise = left("threshold", 3)
        fires = now[3].named("fires", v >= record.threshold + rise)
        finished = [
            self.spike.eq(fires),
            self.v.eq(Mux(fires, record.reset, v)),
            state["threshold"].eq(Mux(fires, record.threshold_rise, rise)),
            *(state[name].eq(_limited(each + Mux(fires, getattr(record, name), 0))) for name, each in adapted.items()),
        ]
        for clock, statements in (0, opened), (1, followed), (3, finished):
            with m.If(ticking[clock]):
                m.d.sync += statements
        return 3


def _limited(total: Value) -> Value:
    return Mux(total[_BITS:].any(), LIMIT, total[:_BITS])


def conductance_verilog(record: ConductanceRecord, *, module: str = "hebbit_neuron") -> Export:
    check_module_name(module)
    block, neuron = ConductanceNeuron(record), record.asked
    notes = [
        "AMPA, NMDA and GABA conductances, a moving threshold, and adaptation.",
        *parameter_table(record),
        *tick_timing(record.tick_ms, block.latency, "the neuron is at rest"),
    ]
    ports = PORTS | {
        "excitatory": f"the sum of the tick's excitatory weights, where {2**POINT} is the leak's conductance",
        "inhibitory": "the same, of the inhibitory ones",
        "spike": "the neuron fired in the tick",
        "v": f"0 is {show(neuron.inhibitory_mv)} mV, and {record.span} is {show(neuron.excitatory_mv)} mV",
    }
    return export(block, module, title="a conductance-based neuron", ports=ports, notes=notes, latency=block.latency)
