"""A trace rule as one lane of the core, which does a different synapse on every clock."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.data import StructLayout
from amaranth.lib.wiring import In, Out

from ...sw_model.trace.record import Term, TraceRecord
from ..flow import Flow, Timed, rounded
from . import arithmetic


def synapse_layout(record: TraceRecord) -> StructLayout:
    return StructLayout({"weight": record.weight_bits, "exists": 1})


@dataclass(frozen=True)
class Slot:
    """A pre spike's term and a post spike's of the same form, which share their multipliers. Either may be None.

    `own` is shifted up beforehand, so that one `shift` serves both.
    """

    name: str
    terms: tuple[Term | None, Term | None]

    @property
    def present(self) -> list[Term]:
        return [term for term in self.terms if term]

    @property
    def shift(self) -> int:
        return max(term.shift for term in self.present)

    @property
    def bits(self) -> int:
        return max(term.bits for term in self.present)


def slots(record: TraceRecord) -> list[Slot]:
    def form(term: Term) -> tuple[bool, bool]:
        return bool(term.partners), term.weight_shift is not None

    pairs = [
        pair
        for each in sorted({form(term) for terms in record.terms for term in terms})
        for pair in zip_longest(*([term for term in terms if form(term) == each] for terms in record.terms))
    ]
    return [Slot(f"term{number}", (pre, post)) for number, (pre, post) in enumerate(pairs)]


class TraceLane(wiring.Component):
    """level += the sum over the slots of own × partner, some of them × level.

    The ports are those of `BinaryLane`. `own` and `partner` have a factor for each slot, and a share of the seed if the
    rule is random. `weight` is the whole word, and nothing is ever `reached`.
    """

    word: Any
    by_column: Signal
    learning: Signal
    own: Any
    partner: Any
    exists: Signal
    weight: Signal
    result: Any
    changed: Signal
    reached: Signal

    def __init__(self, record: TraceRecord, deep: int) -> None:
        layout, common = synapse_layout(record), {"learns": 1} | ({"seed": 32} if record.random else {})
        own = {
            each.name: signed(max(t.own_bits + each.shift - t.shift for t in each.present) + 1)
            for each in slots(record)
        }
        partner = {
            each.name: signed(max(term.partner_bits for term in each.present) + 1)
            for each in slots(record)
            if each.present[0].partners
        }
        super().__init__(
            {"word": In(layout), "own": In(StructLayout(common | own)), "partner": In(StructLayout(common | partner))}
            | {"by_column": In(1), "learning": In(1), "result": Out(layout), "weight": Out(layout.size)}
            | {name: Out(1) for name in ("exists", "changed", "reached")}
        )
        # The logic is made at once, since its latency follows from the rule.
        self._m = m = Module()
        flow, level, by_column = Flow(m, deep), Timed(self.word.weight, 0), Timed(self.by_column, 0)
        seed = Timed((self.own.seed + self.partner.seed)[:32], 0) if record.random else level
        parts = [arithmetic.offset(flow, record, seed)]
        parts += [self._share(flow, record, each, level, by_column) for each in slots(record)]
        result = flow.apply("level", lambda *each: arithmetic.changed(record, *each), level, flow.total("total", parts))
        self.latency: int = (result.at or 0) | (not deep)  # a single-port RAM is free on odd clocks

        has_terms = Mux(self.by_column, *(bool(terms) for terms in reversed(record.terms)))
        learns = self.word.exists & self.own.learns & self.partner.learns & self.learning & has_terms
        m.d.comb += [
            self.exists.eq(self.word.exists),
            self.weight.eq(self.word),
            self.result.exists.eq(1),
            self.result.weight.eq(flow.at(result, self.latency)),
            self.changed.eq(flow.at(Timed(learns, 0), self.latency)),
        ]

    def _share(self, flow: Flow, record: TraceRecord, slot: Slot, level: Timed, by_column: Timed) -> Timed:
        own = Timed(self.own[slot.name], 0)
        if slot.present[0].partners:
            value = flow.product(slot.name, own, Timed(self.partner[slot.name], 0), slot.shift, slot.bits)
        else:
            value = flow.apply(slot.name, lambda each: rounded(each, slot.shift, slot.bits), own)
        if slot.present[0].weight_shift is None:
            return value
        shifts = [(term or slot.present[0]).weight_shift or 0 for term in slot.terms]
        up = [max(shifts) - each for each in shifts]
        value = flow.apply(
            slot.name, lambda side, x: Mux(side, x.shift_left(up[1]), x.shift_left(up[0])), by_column, value
        )
        return flow.product(f"{slot.name}_w", value, level, max(shifts), slot.bits + record.weight_bits - min(shifts))

    def elaborate(self, platform: object) -> Module:
        return self._m

    @staticmethod
    def transmitted(flow: Flow, row: Timed, weights: list[Timed]) -> list[Timed]:
        """What each lane's synapse adds to v, given its row's entry in `gains`."""
        gain, base = Timed(row.value.gain, row.at), Timed(row.value.base, row.at)
        amounts = []
        for weight in weights:
            level = Timed(weight.value[:-1], weight.at)
            scaled = flow.product("scaled", level, gain, len(level.value), len(gain.value))
            amounts.append(flow.apply("amount", lambda a, b: (a + b)[: len(b)].as_signed(), scaled, base))
        return amounts
