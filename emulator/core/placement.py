"""Where a network's parts go in a core. One that the core cannot hold is refused, by the name of the part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...hdl.core.shape import MAX_CORE_SYNAPSES, MAX_INTEGRATOR_BITS, MAX_UNITS, CoreShape
from ...hdl.core.values import neuron_values, rule_values
from ...sw_model.binary import BinaryRecord
from ...sw_model.errors import InputError, located
from ...sw_model.rules import Record
from ...sw_model.trace import TraceRecord
from ..network.part import Group
from ..network.populations import Lif
from ..network.projections import Plastic, Projection
from ..network.sources import Source
from ..network.traced import Traced

Indices = NDArray[np.int64]


@dataclass
class Placed:
    """A projection. A row has one gain, so an axon of static synapses takes a row for each weight that it has.

    `axons`, `gains` and `rows` have an item for each of its rows, in the order of the axons. `row` and `column` have
    one for each synapse, in the order of the projection's state; a static weight of 0 is left out.
    """

    projection: Projection
    axons: Indices
    gains: Indices
    rows: Indices
    row: Indices
    column: Indices
    fan_out: Indices
    fan_in: Indices

    @property
    def recurrent(self) -> bool:
        return isinstance(self.projection.pre, Lif)


class Placement:
    """The populations lie side by side, from `first[name]`. The sources' axons take the first `inputs` rows.

    Row `inputs + n` is neuron n's.
    """

    def __init__(self, groups: Sequence[Group], projections: Sequence[Projection]) -> None:
        for group in groups:
            if not isinstance(group, Lif | Source):
                raise InputError(f"{group.name}: the core has only LIF neurons; use the native back end")
        self.populations = [group for group in groups if isinstance(group, Lif)]
        if not self.populations:
            raise InputError("the network has no neurons, so there is nothing for the core to run")
        starts = np.cumsum([0, *map(len, self.populations)]).tolist()
        self.first = {each.name: start for each, start in zip(self.populations, starts, strict=False)}
        self.neurons: int = starts[-1]
        self._require_neurons(MAX_UNITS)
        self._refuse_differences()

        self.inputs, self.placed = 0, list[Placed]()
        for projection in projections:
            with located(projection.name):
                self.placed.append(placed := self._place(projection))
            if not placed.recurrent:
                self.inputs += len(placed.rows)
        owners: dict[int, list[Projection]] = {}
        for placed in filter(lambda each: each.recurrent, self.placed):
            projection, pre = placed.projection, placed.projection.pre.name
            placed.rows = self.inputs + self.first[pre] + placed.axons
            for axon, row in zip(placed.axons.tolist(), placed.rows.tolist(), strict=True):
                for other in owners.setdefault(row, []):
                    if not _can_share_rows(projection, other):
                        cause = "has several weights" if other is projection else f"also has synapses in {other.name}"
                        raise InputError(
                            f"{projection.name}: neuron {axon} of {pre} {cause}, and the core gives it one row, "
                            "with one gain and one switch for learning; use the native back end"
                        )
                owners[row].append(projection)
        for placed in self.placed:
            placed.row = placed.rows[placed.row]
        self.rows = max([self.inputs, 1, *(row + 1 for row in owners)])

        self.plastic = [(each.projection, each) for each in self.placed if isinstance(each.projection, Plastic)]
        self.rule: Record | None = self.plastic[0][0].record if self.plastic else None
        for projection, _ in self.plastic:
            if self.rule and _compiled(projection.record) != _compiled(self.rule):
                raise InputError(
                    f"{projection.name}: its rule is not that of {self.plastic[0][0].name}; a core has one"
                )

    @property
    def trace_rule(self) -> TraceRecord | None:
        return self.rule if isinstance(self.rule, TraceRecord) else None

    def smallest_core(self, lanes: int) -> CoreShape:
        """Sizes are rounded up, so that like networks share one compiled core."""

        def room(count: int) -> int:
            return max(1 << (count - 1).bit_length(), 64)

        neurons = room(self.neurons)
        halves = self.rule.halves.values() if isinstance(self.rule, BinaryRecord) else []
        bits = max((half.threshold.bit_length() for half in halves), default=1)
        shape = CoreShape(
            inputs=min(room(self.rows), MAX_UNITS, MAX_CORE_SYNAPSES // neurons),
            neurons=neurons,
            lanes=lanes,
            integrator_bits=15 if bits <= 15 else MAX_INTEGRATOR_BITS,
            window_bits=max([10, *(half.window.bit_length() for half in halves)]),
        )
        if not self.trace_rule:
            return shape
        with located(self.plastic[0][0].name):
            return replace(shape, lanes=1, rule=self.trace_rule)

    def registers(self, shape: CoreShape, tick: int) -> dict[str, int]:
        """What they hold for this network before that tick, if it fits."""
        self._require_neurons(shape.neurons)
        for placed in sorted(self.placed, key=lambda each: each.recurrent):
            if placed.rows.max(initial=0) >= shape.rows:
                raise InputError(
                    f"{placed.projection.name}: the network takes {self.rows:,} rows, and the core has {shape.rows:,}. "
                    f"{_ROWS}"
                )
        values = {"learning": 1, "inputs": self.inputs, "last_row": self.rows - 1, "last_neuron": self.neurons - 1}
        values |= neuron_values(self.populations[0].record, tick)
        if self.rule:
            with located(self.plastic[0][0].name):
                values |= rule_values(shape, self.rule, tick)
        return values

    def _require_neurons(self, most: int) -> None:
        for population in self.populations:
            if self.first[population.name] + len(population) > most:
                raise InputError(f"{population.name}: the network has {self.neurons:,} neurons, and the core {most:,}")

    def _refuse_differences(self) -> None:
        values = []
        for population in self.populations:
            with located(population.name):
                values.append(neuron_values(population.record))
                if values[-1] != values[0]:
                    first = self.populations[0].name
                    raise InputError(f"its neurons are not like those of {first}; on the core only the bias may differ")

    def _place(self, projection: Projection) -> Placed:
        if projection.release or projection.axons.has_branches:
            raise InputError("the core has no short-term plasticity, or synapse_delay_ms; use the native back end")
        if not isinstance(projection.post, Lif):
            raise InputError("it ends on a source, and the core's post spikes come from its own neurons")
        if isinstance(projection.pre, Lif) and (projection.axons.delays != 1).any():
            raise InputError("on the core a neuron's spike takes one tick; leave delay_ms out")
        if len(projection) > MAX_CORE_SYNAPSES:
            raise InputError(f"it has {len(projection):,} synapses, and the limit of a core is 2^24")
        pre, post, gains = projection.transmission()
        kept = slice(None) if isinstance(projection, Plastic) else gains != 0
        kinds, row = np.unique(pre[kept] << 32 | gains[kept] + 2**31, return_inverse=True)
        if isinstance(projection, Traced):  # an axon with no synapse still has its traces
            kinds, row = np.arange(len(projection.pre)) << 32 | projection.gain + 2**31, pre
        if self.inputs + len(kinds) > MAX_UNITS:
            raise InputError(f"it takes {len(kinds):,} rows, and the limit of a core is 2^15. {_ROWS}")
        rows, column = self.inputs + np.arange(len(kinds)), self.first[projection.post.name] + post[kept]
        fans = np.bincount(pre, minlength=len(projection.pre)), np.bincount(post, minlength=len(projection.post))
        return Placed(projection, kinds >> 32, (kinds & 2**32 - 1) - 2**31, rows, row, column, *fans)


def _can_share_rows(first: Projection, second: Projection) -> bool:
    """A row has one gain, one switch for learning, and one salt for its random draws."""
    return (
        isinstance(first, Traced)
        and isinstance(second, Traced)
        and first.post is not second.post
        and (first.base, first.gain, first.learning) == (second.base, second.gain, second.learning)
        and not (first.learning and first.record.random)
    )


def _compiled(record: Record) -> object:
    return record.halves if isinstance(record, BinaryRecord) else record.fingerprint


_ROWS = "Each projection takes a row for each of its pre units, and static synapses one for each different weight."
