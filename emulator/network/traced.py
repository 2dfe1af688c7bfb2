"""A projection of trace synapses."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sw_model.arrays import as_written
from ...sw_model.draws import stream_key
from ...sw_model.errors import InputError
from ...sw_model.quantities import show
from ...sw_model.trace import TraceRecord
from ...sw_model.trace.record import PHASE_BITS, Stored, Term
from ...sw_model.trace.rule import SIDES
from ..engine import layout
from .axons import Axons
from .part import frozen, tally
from .populations import Population
from .projections import Plastic

SHORT_ROW = 4


class Traced(Plastic):
    """Synapses with a `TraceRule`. A spike adds the projection's weight times the synapse's own, which is in `weights`.

    While `learning` is False the weights hold, and spikes still flow and leave their traces.
    """

    record: TraceRecord

    def _prepare(self) -> None:
        clock, post, record, wiring, axons = self._clock, self.post, self.record, self._wiring, self.axons
        self.key = stream_key(clock.seed, f"{self.name}/rounding") % 2**32
        self.base = self.gain = 0
        if isinstance(post, Population):
            bounds = self._weight * np.array([float(record.weight_min), float(record.weight_max)])
            self.base, top = post.levels(bounds, "weight times the rule's bounds").tolist()
            self.gain = round((top - self.base) * 2**record.weight_bits / record.top)
        # A side with a learning delay has axons of its own, on which its spikes reach the rule.
        self._sizes = wiring.rows, wiring.columns
        self._delayed = {
            side: Axons(clock, size, clock.ms(np.array([record.delays[side]])), least=1)
            for side, size in enumerate(self._sizes)
            if record.delays[side]
        }
        self._unspread = np.zeros(len(self.pre) if record.spread else 0, np.int64)
        self._saturations: int | None = 0
        self._scratch = np.zeros(0, np.int64)
        self.bytes = (
            wiring.expected * (8 + 8 * bool(record.consolidation) + 3 * wiring.bytes_each + wiring.bytes_to_save)
            + axons.bytes
        )
        self.bytes += sum(each.bytes for each in self._delayed.values())
        self._start_traces()

    @cached_property
    def _weights(self) -> NDArray:
        """The engine may leave one over the top level, which it then stands for."""
        return layout.on_huge_pages(np.broadcast_to(np.int32(self.record.level), len(self)))

    @property
    def weights(self) -> NDArray[np.float64]:
        return frozen(self.record.in_units(self.levels))

    @weights.setter
    def weights(self, values: ArrayLike) -> None:
        self._weights[:] = self._fitted(np.rint(self._shares(values, "weights") * self.record.top), "weights")

    @property
    def references(self) -> NDArray[np.float64]:
        """The reference weights of a rule with consolidation, in the order of `weights`."""
        levels = self._wiring.columns_by_rows(self._references) / 2**self.record.reference_shift
        return frozen(self.record.in_units(self._wiring.for_user(levels)))

    @references.setter
    def references(self, values: ArrayLike) -> None:
        levels = np.rint(self._shares(values, "references") * (self.record.top << self.record.reference_shift))
        self._references[:] = self._wiring.rows_by_columns(
            np.broadcast_to(self._fitted(levels, "references"), len(self))
        )

    @cached_property
    def _references(self) -> NDArray[np.int32]:
        """By columns, since it is post spikes that read them."""
        if not self.record.consolidation:
            raise InputError(f"{self.name}: its rule has no consolidation, and so no reference weights")
        return layout.on_huge_pages(np.broadcast_to(np.int32(self.record.consolidation.start), len(self)))

    def _shares(self, values: ArrayLike, name: str) -> NDArray[np.float64]:
        low, high = self.record.weight_min, self.record.weight_max
        share = (as_written(values, name) - float(low)) / float(high - low)
        if not ((share > -1e-12) & (share < 1 + 1e-12)).all():
            raise InputError(f"{name} must be from {show(low)} to {show(high)}, the rule's bounds")
        return share

    @property
    def levels(self) -> NDArray[np.int32]:
        """The weights as the hardware has them."""
        return frozen(self._wiring.for_user(np.minimum(self._weights, self.record.top)))

    @property
    def saturations(self) -> int | None:
        """How often a trace was clamped, since spikes came faster than the rule's `max_rate_hz`."""
        return self._saturations

    @property
    def learns_at_post(self) -> bool:
        return self.learning and bool(self.record.terms[1])

    def count_saturations(self, count: int | None) -> None:
        self._saturations = tally(self._saturations, count)

    def variables(self) -> dict[str, NDArray]:
        return super().variables() | ({"references": self._references} if self.record.consolidation else {})

    def places(self, variable: str, synapses: NDArray) -> NDArray:
        by_rows = super().places(variable, synapses)
        return self._wiring.row_places[by_rows] if variable == "references" else by_rows

    def in_units(self, variable: str, levels: NDArray, synapses: Any) -> NDArray:
        if variable == "references":
            return self.record.in_units(levels / 2**self.record.reference_shift)
        return self.record.in_units(np.minimum(levels, self.record.top))

    def most_input(self) -> int:
        return (abs(self.base) + abs(self.gain)) * self._wiring.fan_in

    def _transmitted(self) -> ArrayLike:
        return self.gain

    def _start_traces(self) -> None:
        """What is kept of each: its stored values, or the ticks left of its table, as they are in tick `_last`."""
        self._last, self._kept = self._clock.now, []
        for trace in self.record.traces:
            units, phase = self._sizes[trace.side], self._last * trace.rate % 2**PHASE_BITS
            start = round(trace.start * 2 ** (phase / 2**PHASE_BITS))
            self._kept.append(np.array([start * units], np.int64) if trace.shared else np.full(units, start, np.int32))

    @cached_property
    def _tables(self) -> tuple[list[dict[str, Any]], list[list[dict[str, Any]]]]:
        """The rule as the engine takes it: its traces, and each side's terms."""

        def trace_row(trace: Stored) -> dict[str, Any]:
            row = {
                key: getattr(trace, key)
                for key in ("side", "point", "precision", "rate", "nearest", "index_bits", "between_bits")
            }
            if trace.table:
                return row | {"growths": np.array(trace.table), "most": len(trace.table) - 1, "decay": 2**trace.point}
            powers = {"growths": np.array(trace.powers(1)), "decays": np.array(trace.powers(-1))}
            return row | powers | {"most": 2**trace.bits - 1, "sharers": len(self.post) * trace.shared}

        def term_row(term: Term) -> dict[str, Any]:
            listed = [number for size, own in term.products for number in (size, len(own), *own)]
            lists: dict[str, Any] = {
                "products": listed,
                "partners": term.partners,
                "partner_shifts": term.partner_shifts,
            }
            counts = {"product_count": len(term.products), "partner_count": len(term.partners)}
            shifts = {"shift": term.shift, "weighted": term.weight_shift is not None, "weight_shift": term.weight_shift}
            shifts["relative"] = term.relative
            if len(term.partners) > 1:
                lists["combined"] = np.zeros(self._sizes[self.record.traces[term.partners[0]].side])
            return {key: np.array(each, np.int64) for key, each in lists.items()} | counts | shifts

        return list(map(trace_row, self.record.traces)), [list(map(term_row, each)) for each in self.record.terms]

    def rows(self, threads: int) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        (row, sides), (trace_rows, term_rows), record = super().rows(threads), self._tables, self.record
        traces = []
        for trace, fixed, kept in zip(record.traces, trace_rows, self._kept, strict=True):
            own = {"size": len(kept), "phase": self._last * trace.rate % 2**PHASE_BITS, "stored": kept}
            if trace.table or trace.shared:
                own |= {"stored": np.zeros(len(kept), np.int32)} | (
                    {"left": kept} if trace.table else {"total": kept[0]}
                )
            traces.append(fixed | own)
        stride = (
            (max(self._wiring.rows, self._wiring.columns) + 100) // 16 * 16
        )  # the last array has room for every term
        if len(self._scratch) < (words := layout.SCRATCH_WORDS * stride * threads):
            self._scratch, self._everyone = np.zeros(words, np.int64), np.arange(stride, dtype=np.int32)
        every_term = layout.table(layout.TERM, term_rows[0] + term_rows[1])
        row |= {"all_terms": every_term, "all_term_count": len(every_term), "stale": True}
        for index, (side, terms) in enumerate(zip(sides, np.split(every_term, [len(term_rows[0])]), strict=True)):
            side |= {"terms": terms, "term_count": len(terms), "synapses": len(self)}
            if index in self._delayed:
                side |= (axons := self._delayed[index].row()) | {"delayed": axons["arrived"]}
            side.setdefault("partners", self._everyone)
        self._lent = traces, layout.table(layout.TRACE, traces)  # alive for as long as the engine has their addresses
        row |= {key: getattr(record, key) for key in ("weight_bits", "guard", "stochastic", "noise")}
        row |= {"rule": layout.TRACED, "traces": self._lent[1], "trace_count": len(traces), "last": self._last}
        row["prune"], sides[layout.ROWS]["short"] = record.prune, self._short
        if record.spread:
            row |= {
                "spread": record.spread,
                "spread_every": record.spread_every,
                "spread_due": self._due(record.spread_every),
            }
            row |= {"roots": self._wiring.roots, "unspread": self._unspread}
            sides[0]["typical"] = sides[1]["typical"] = 0  # so that no two threads add to one axon
        if slow := record.consolidation:
            row |= {"references": self._references, "reference_shift": record.reference_shift, "every": slow.every}
            row["consolidation"] = self._consolidation = np.array([*slow.cubic, slow.follow, slow.shift])
            row["due"] = self._due(slow.every)
            if any(term.relative for term in record.terms[layout.ROWS]):
                sides[layout.ROWS]["places"] = self._wiring.row_places
        return row | {
            "key": self.key,
            "base": self.base,
            "gain": self.gain,
            "scratch": self._scratch,
            "stride": stride,
        }, sides

    def _due(self, every: int) -> int:
        """The next tick that ends a period."""
        return (self._clock.now // every + 1) * every - 1

    @property
    def _short(self) -> bool:
        """Whether the engine's `short_rows` suits it."""
        record, terms = self.record, self.record.terms[layout.ROWS]
        plain = all(term.weight_shift is None and len(term.partners) < 2 for term in terms)
        impersonal = all(record.traces[number].shared for term in terms for _, own in term.products for number in own)
        return (
            len(self) <= SHORT_ROW * self._wiring.rows and plain and impersonal and not (record.random or self.release)
        )

    def collect(self, row: Any, sides: Any) -> None:
        super().collect(row, sides)
        self._last = int(row["last"])
        self.count_saturations(row["saturations"])
        for trace, kept, result in zip(self.record.traces, self._kept, self._lent[1], strict=True):
            if trace.shared:
                kept[0] = result["total"]

    def definition(self) -> dict[str, Any]:
        return super().definition() | {"rule": self.record.integers()}

    def state(self) -> dict[str, NDArray[np.integer]]:
        """The traces are as the coming tick will find them."""
        state, now = super().state() | {"weights": np.minimum(self._weights, self.record.top)}, self._clock.now
        for number, (trace, kept) in enumerate(zip(self.record.traces, self._kept, strict=True)):
            halvings = (now * trace.rate >> PHASE_BITS) - (self._last * trace.rate >> PHASE_BITS)
            wide = kept.astype(np.int64)
            state[f"trace_{number}"] = (wide - (now - self._last)).clip(0) if trace.table else wide >> min(halvings, 63)
        if self.record.spread:
            state["unspread"] = self._unspread
        if self.record.consolidation:
            state["references"] = self._wiring.columns_by_rows(self._references)
        return state | {f"{SIDES[side]}_to_learn": each.in_flight() for side, each in self._delayed.items()}

    def restore(self, state: dict[str, NDArray[np.integer]]) -> None:
        super().restore(state)
        self._last = self._clock.now
        self._unspread[:] = state["unspread"] if self.record.spread else 0
        if self.record.consolidation:
            self._references[:] = self._wiring.rows_by_columns(state["references"])
        for number, (trace, kept) in enumerate(zip(self.record.traces, self._kept, strict=True)):
            kept[:] = state[f"trace_{number}"].clip(0, len(trace.table) - 1 if trace.table else None)
        for side, each in self._delayed.items():
            each.restore(state[f"{SIDES[side]}_to_learn"])

    def reset(self) -> None:
        super().reset()
        self._unspread[:] = 0
        self._start_traces()
        for each in self._delayed.values():
            each.restore(np.zeros((0, 2), np.int64))
