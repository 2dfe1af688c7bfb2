"""Short-term plasticity on one axon. `ShortTermRecord` says what it must give."""

from amaranth import Const, Mux, Signal
from amaranth.lib.wiring import In, Out

from ..sw_model.short_term.record import GONE, ShortTermRecord
from ..sw_model.trace.record import PHASE_BITS, Stored
from .flow import Generated, Timed, latest, rounded
from .standalone import PORTS
from .trace.arithmetic import power_of_two
from .verilog import Export, check_module_name, export, parameter_table, tick_timing


class ShortTermSynapse(Generated):
    """Tsodyks and Markram's depression and facilitation. It can take a tick, and a spike, on every clock.

    `efficacy` is u R for a tick's `pre` spike, or 0 if there was none. It shows `latency` clocks after the edge that
    takes the tick, and holds until the next tick's shows. Only one product each lies between one spike's u or R and
    the next's; the rest is a pipeline. Nothing can overflow.
    """

    tick: Signal
    pre: Signal
    efficacy: Signal

    def __init__(self, record: ShortTermRecord) -> None:
        self._record = record
        super().__init__({"tick": In(1), "pre": In(1), "efficacy": Out(record.bits + 1)})

    def _build(self) -> int:
        flow, record, bits = self._flow, self._record, self._record.bits
        one, spike = 1 << bits, Timed(self.tick & self.pre, 0)
        facilitated, spent = self._left(record.facilitation), self._left(record.recovery)

        kept = flow.product("use_kept", facilitated, Timed(Const(one - record.use)), bits, bits + 1)
        last_use, use = self._recurrence("use", spike, Timed(Const(record.use)), kept)
        unused = flow.apply("unused", lambda each: (one - each)[: bits + 1], last_use)
        recovered = flow.apply("recovered", lambda each: (one - each)[: bits + 1], spent)
        kept = flow.product("resources_kept", unused, spent, bits, bits + 1)
        efficacy = flow.product(
            "product", use, self._recurrence("resources", spike, recovered, kept)[1], bits, bits + 1
        )

        last = efficacy.at or 0
        ticking, spiking = flow.at(Timed(self.tick, 0), last), flow.at(spike, last)
        with self._m.If(ticking):
            self._m.d.sync += self.efficacy.eq(Mux(spiking, efficacy.value, 0))
        return last

    def _left(self, decay: Stored) -> Timed:
        """The share that is left of what the last spike did."""
        if not decay.rate:
            return Timed(Const(0, 1))
        gone = GONE << PHASE_BITS
        since = Signal(range(2 * gone), init=gone, name=f"{decay.name}_half_lives")
        with self._m.If(self.tick):
            self._m.d.sync += since.eq(Mux(self.pre, decay.rate, Mux(since[-1], since, since + decay.rate)))
        fraction = power_of_two(self._flow, decay, Timed(since[:PHASE_BITS], 0), -1)
        return self._flow.apply(f"{decay.name}_left", lambda a, b: a >> b, fraction, Timed(since[PHASE_BITS:], 0))

    def _recurrence(self, name: str, spike: Timed, added: Timed, kept: Timed) -> tuple[Timed, Timed]:
        """x = added + x × kept, at each spike. Returns x before that, and after."""
        flow, bits, time = self._flow, self._record.bits, latest([spike, added, kept]) or 0
        value, spiking = Signal(bits + 1, name=name), flow.at(spike, time)
        following = flow.at(added, time) + rounded(value * flow.at(kept, time), bits, bits + 1)
        with self._m.If(spiking):
            self._m.d.sync += value.eq(following)
        return Timed(value, time), Timed(value, time + 1)


def short_term_verilog(record: ShortTermRecord, *, module: str = "hebbit_short_term") -> Export:
    check_module_name(module)
    block = ShortTermSynapse(record)
    notes = [
        "Rule: Tsodyks and Markram's. Multiply the weight of each synapse on this axon by efficacy.",
        *parameter_table(record),
        *tick_timing(record.tick_ms, block.latency),
    ]
    ports = PORTS | {"efficacy": f"u R of the tick's spike, where {2**record.bits} is 1; or 0 for no spike"}
    return export(block, module, title="short-term plasticity", ports=ports, notes=notes, latency=block.latency)
