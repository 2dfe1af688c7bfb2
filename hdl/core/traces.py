"""A trace rule's part that belongs to a row or to a column, and not to a synapse."""

from functools import cache
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...sw_model.trace.record import TICK_STEP, TraceRecord
from ..flow import Flow, Timed, latest
from ..trace import arithmetic
from ..trace.lane import TraceLane, slots
from .host import Host, Store
from .register_file import RegisterFile
from .sequencer import visit_signature


class Traces(wiring.Component):
    """Each unit's traces, and the factors that it gives the lanes. It takes a unit every clock.

    Its ports are those of `Delays`. The scales of a tick are worked out once, in the clocks before its first unit gets
    here. Nothing is lazy, so a sweep that is not `ticking` only refreshes the `partner` factors.
    """

    i: Any
    line: Any
    partner: Any
    by_column: Signal
    ticking: Signal
    busy: Signal

    def __init__(self, host: Host, registers: RegisterFile, record: TraceRecord) -> None:
        self._host, self._registers, self._record, shape = host, registers, record, host.addresses.shape
        self.lanes = [TraceLane(record, shape.deep) for _ in range(shape.lanes)]
        super().__init__(
            {
                "i": In(visit_signature(shape, spiked=1)),
                "line": Out(visit_signature(shape, own=self.lanes[0].own.shape())),
                "partner": Out(visit_signature(shape, partner=self.lanes[0].partner.shape())),
            }
            | {"by_column": In(1), "ticking": In(1), "busy": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        record, by_column, flow = self._record, self.by_column, Flow(m, self._host.addresses.shape.deep)
        valid, unit, spike = (Timed(each, 0) for each in (self.i.valid, self.i.unit, self.i.spiked))
        kept = [self._trace(m, flow, number, valid, unit, spike) for number in range(len(record.traces))]
        decay = cache(lambda number: arithmetic.power_of_two(flow, record.traces[number], self._phase(number), -1))
        earlier, for_partners = (
            cache(lambda number, which=which: arithmetic.stored_value(flow, record.traces[number], kept[number][which]))
            for which in range(2)
        )

        units = Store(m, self._host, "units")
        m.d.comb += units.address.eq(Cat(unit.value, by_column))
        own = {"learns": Timed(units.data.learns | by_column, units.latency)}
        partner = dict(own)
        if record.random:
            clock = flow.apply(
                "clock", lambda a: a + Mux(by_column, TICK_STEP, 0), Timed(self._registers["random_clock"])
            )
            partner["seed"] = Timed(units.data.salt, units.latency)
            own["seed"] = flow.total("seed", [partner["seed"], clock])

        def by_side(name: str, factors: list[Timed]) -> Timed:
            return flow.apply(name, lambda row, column: Mux(by_column, column, row), *factors)

        nothing = Timed(Const(0))
        for slot in slots(record):
            factors = []
            for term in slot.terms:
                factor = arithmetic.own_factor(flow, record, term, earlier, decay) if term else nothing
                factors.append(Timed(factor.value.shift_left(slot.shift - term.shift), factor.at) if term else factor)
            own[slot.name] = by_side(f"own_{slot.name}", factors)
            if slot.present[0].partners:  # a row is the partner in a post spike's term
                factors = [
                    arithmetic.partner_factor(flow, each, for_partners) if each else nothing for each in slot.terms
                ]
                partner[slot.name] = by_side(f"partner_{slot.name}", factors[::-1])

        last = 0
        for port, fields, values in (self.line, self.line.own, own), (self.partner, self.partner.partner, partner):
            time = max(latest(list(values.values())) or 0, units.latency + 2)
            wanted = flow.at(spike, time) if port is self.line else 1
            m.d.comb += [port.valid.eq(flow.at(valid, time) & wanted), port.unit.eq(flow.at(unit, time))]
            m.d.comb += [fields[name].eq(flow.at(value, time)) for name, value in values.items()]
            last = max(last, time)
        m.d.comb += self.busy.eq(Cat(flow.at(valid, time) for time in range(last + 1)).any())
        counted = Timed(units.data.counted, units.latency)
        over = [flow.at(valid, each.at) & flow.at(counted, each.at) & each.value for _, _, each in kept]
        m.d.comb += self._registers.add["trace_saturations"].eq(sum(over))
        return m

    def _phase(self, number: int) -> Timed:
        return Timed(self._registers[f"{self._record.traces[number].name}_phase"])

    def _trace(self, m: Module, flow: Flow, number: int, valid: Timed, unit: Timed, spike: Timed) -> tuple[Timed, ...]:
        """What was kept; what the other side's next spikes will see; and whether it saturated."""
        trace = self._record.traces[number]
        store, ours = Store(m, self._host, f"trace_{trace.name}"), self.by_column == trace.side
        growth = halved = Timed(Const(0))
        if not trace.table:
            growth = arithmetic.power_of_two(flow, trace, self._phase(number), 1)
            halved = flow.apply("halvings", lambda phase: arithmetic.halvings(trace, phase), self._phase(number))
        before = Timed(store.data.kept, store.latency)
        after = flow.apply(trace.name, lambda *each: arithmetic.spiked(trace, *each)[0], before, spike, growth)
        over = flow.apply("over", lambda *each: arithmetic.spiked(trace, *each)[1] & ours, before, spike, growth)
        aged = flow.apply(trace.name, lambda kept, by: arithmetic.aged(trace, kept, by, self.ticking), after, halved)
        m.d.comb += [
            store.address.eq(unit.value),
            store.write_address.eq(flow.at(unit, aged.at)),
            store.write.eq(flow.at(valid, aged.at) & ours),
            store.new.kept.eq(aged.value),
        ]
        return before, aged if trace.side else after, over
