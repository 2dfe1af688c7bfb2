"""One trace synapse."""

from functools import cache

from amaranth import Cat, Const, Mux, Signal, Value, signed
from amaranth.lib.wiring import In, Out

from ...sw_model.trace.record import (
    MOST_UNSPREAD,
    PHASE_BITS,
    REFERENCE_BITS,
    SPREAD_POINT,
    TICK_STEP,
    Consolidating,
    Stored,
    TraceRecord,
)
from ..draws import counter
from ..flow import Generated, Timed, latest, rounded
from . import arithmetic


class TraceSynapse(Generated):
    """A weight that follows the rule in `record`. It can take a tick on every clock.

    The traces and the terms are a pipeline with no feedback from the weight. In its last clock the weight takes the
    pre spike's change, and then the post spike's. `weight` shows a tick `latency` clocks after the edge that takes it.

    Inputs, read when `tick` is high:
        pre, post: who spiked in this tick.
        freeze: the weight holds, and so does any `reference`. The traces run on.
        salt: only if the rule is random. Synapses with different salts draw different numbers.
    Inputs, read on every edge:
        load, load_weight: overwrite the weight, after any tick that the same edge takes.
    """

    tick: Signal
    pre: Signal
    post: Signal
    freeze: Signal
    salt: Signal
    load: Signal
    load_weight: Signal
    weight: Signal
    reference: Signal

    def __init__(self, record: TraceRecord) -> None:
        self._record = record
        super().__init__(
            {name: In(1) for name in ("tick", "pre", "post", "freeze", "load")}
            | {"load_weight": In(record.weight_bits)}
            | ({"salt": In(32)} if record.random else {})
            | {"weight": Out(record.weight_bits, init=record.level)}
            | ({"reference": Out(REFERENCE_BITS, init=record.consolidation.start)} if record.consolidation else {})
        )

    def _build(self) -> int:
        m, flow, record = self._m, self._flow, self._record
        spikes = [self._spike(side) for side in range(2)]
        kept = [self._trace(trace, spikes[trace.side]) for trace in record.traces]
        earlier = cache(lambda number: arithmetic.stored_value(flow, record.traces[number], kept[number][0]))
        now = cache(lambda number: arithmetic.stored_value(flow, record.traces[number], kept[number][1]))
        decay = cache(lambda number: arithmetic.power_of_two(flow, record.traces[number], kept[number][2], -1))
        learning = Signal()  # with `If`, a `freeze` that is left unconnected simulates as low, and not as X
        m.d.comb += learning.eq(1)
        with m.If(self.freeze):
            m.d.comb += learning.eq(0)

        updates = []
        for side, terms in enumerate(record.terms):
            values = {}
            for term in terms:
                # A post spike sees the pre spike of its own tick, and a pre spike only earlier post spikes.
                partner = arithmetic.partner_factor(flow, term, now if side else earlier)
                own = arithmetic.own_factor(flow, record, term, earlier, decay)
                values[term] = flow.product("term", own, partner, term.shift, term.bits)
            plain = [values.pop(term) for term in terms if term.weight_shift is None]
            if terms:
                total = flow.total("total", [arithmetic.offset(flow, record, self._seed(side)), *plain])
                updates.append((Timed(spikes[side].value & learning, 0), total, values))

        last = latest([each for spike, total, weighted in updates for each in (spike, total, *weighted.values())]) or 0
        level: Value = self.weight
        changes = []
        for spike, total, weighted in updates:
            change = flow.at(total, last)
            for term, value in weighted.items():
                factor = (
                    level - rounded(self.reference, record.reference_shift, len(level) + 1) if term.relative else level
                )
                change += rounded(flow.at(value, last) * factor, term.weight_shift or 0, term.bits + len(level))
            level, before = Signal(len(level), name="level"), level
            m.d.comb += level.eq(Mux(flow.at(spike, last), arithmetic.changed(record, before, change), before))
            changes.append((flow.at(spike, last) & before.any() if record.prune else flow.at(spike, last), change))
        if record.spread:
            level = self._spread(changes, level, learning, last)
        if record.consolidation:
            self._consolidate(record.consolidation, level, learning, last)
        load, loaded = (flow.at(Timed(each, 0), last) for each in (self.load, self.load_weight))
        m.d.sync += self.weight.eq(level)
        with m.If(load):
            m.d.sync += self.weight.eq(loaded)
        return last

    def _due(self, every: int, learning: Value, time: int) -> Value:
        """High at the end of each so many ticks, unless that tick is frozen."""
        count = Signal(range(every))
        with self._m.If(self.tick):
            self._m.d.sync += count.eq(Mux(count == every - 1, 0, count + 1))
        return self._flow.at(Timed(self.tick & learning & (count == every - 1), 0), time)

    def _spread(self, changes: list[tuple[Value, Value]], level: Value, learning: Value, time: int) -> Value:
        """The level once it has its share of its axon's changes, which here are its own."""
        m, record, due = self._m, self._record, self._due(self._record.spread_every, learning, time)
        unspread, total, spread = Signal(signed(64)), Signal(signed(64)), Signal(len(level))
        own = (Mux(counts, _within(change.shift_right(record.guard), record.top), 0) for counts, change in changes)
        share = rounded(_within(total, MOST_UNSPREAD) * record.spread, SPREAD_POINT, 42).shift_left(record.guard)
        m.d.comb += [total.eq(sum(own, unspread)), spread.eq(Mux(due, arithmetic.changed(record, level, share), level))]
        m.d.sync += unspread.eq(Mux(due, 0, total))
        return spread

    def _consolidate(self, slow: Consolidating, level: Value, learning: Value, time: int) -> None:
        """The cubic is a pipeline of its own, which has long settled by the time that a step is due."""
        m, flow, up = self._m, self._flow, self._record.reference_shift
        due = self._due(slow.every, learning, time)
        drift = Timed(Const(slow.cubic[0]))
        for coefficient in slow.cubic[1:]:
            power = flow.product("power", drift, Timed(self.reference), REFERENCE_BITS, 33)
            drift = flow.apply("drift", lambda each, coefficient=coefficient: each + coefficient, power)
        followed = rounded(level.shift_left(up) * slow.follow, REFERENCE_BITS, 33)
        moved, top = Signal(signed(36)), self._record.top << up
        m.d.comb += moved.eq(self.reference + rounded(drift.value + followed, slow.shift, 34))
        with m.If(due):
            m.d.sync += self.reference.eq(Mux(moved < 0, 0, Mux(moved > top, top, moved)))

    def _seed(self, side: int) -> Timed:
        if not self._record.random:
            return Timed(Const(0))
        clock = counter(self._m, self.tick, 2 * TICK_STEP, name="clock", init=side * TICK_STEP)
        return self._flow.apply("seed", lambda salt: (salt + clock)[:32], Timed(self.salt, 0))

    def _spike(self, side: int) -> Timed:
        """As the rule sees it, after any learning delay."""
        spike, delay = (self.pre, self.post)[side], self._record.delays[side]
        if delay:
            line = Signal(delay, name=f"{spike.name}_line")
            with self._m.If(self.tick):
                self._m.d.sync += line.eq(Cat(spike, line))
            spike = line[-1]
        return Timed(self.tick & spike, 0)

    def _trace(self, trace: Stored, spiking: Timed) -> tuple[Timed, Timed, Timed]:
        """What is kept of it before this tick's spike, and after; and its phase."""
        m, flow, tick = self._m, self._flow, Timed(self.tick, 0)
        phase = Signal(0 if trace.table else PHASE_BITS, name=f"{trace.name}_phase")
        kept = Signal(arithmetic.kept_bits(trace), name=trace.name, init=trace.start)
        growth = tick if trace.table else arithmetic.power_of_two(flow, trace, Timed(phase, 0), 1)
        ticking, spike = flow.at(tick, growth.at), flow.at(spiking, growth.at)
        halved = Const(0) if trace.table else flow.at(Timed(arithmetic.halvings(trace, phase), 0), growth.at)
        after = Signal.like(kept, name=f"{trace.name}_after")
        m.d.comb += after.eq(arithmetic.spiked(trace, kept, spike, growth.value)[0])
        with m.If(ticking):
            m.d.sync += kept.eq(arithmetic.aged(trace, after, halved, Const(1)))
        with m.If(self.tick):
            m.d.sync += phase.eq(phase + trace.rate)
        return (
            Timed(kept, growth.at),
            flow.apply(after.name, lambda each: each, Timed(after, growth.at)),
            Timed(phase, 0),
        )


def _within(value: Value, most: int) -> Value:
    return Mux(value > most, most, Mux(value < -most, -most, value))
