"""The core's address map. The logic, the driver, the Verilog's header and the manual's table are all made from this.

An address names an entry of up to 64 bits. Its top bits choose a region, and region 0 holds the registers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from amaranth import signed
from amaranth.lib.data import StructLayout

from ...sw_model.lif.record import DITHER_STEPS
from ...sw_model.trace.record import PHASE_BITS, TICK_STEP, TraceRecord
from ..binary import lane as binary_lane
from ..trace import lane as trace_lane
from ..trace.arithmetic import kept_bits
from .shape import CoreShape

IDENTITY = 0x4842_0001
"""The letters HB, and the version of this map and of the serial link."""

ENTRY_BITS = 64
MEMBRANE_BITS = 24
HOLD_BITS = 16
FRACTION_BITS = 32
SHARE_BITS = 31


@dataclass(frozen=True)
class Register:
    """A `constant` or a `counter` is only read, and a `command` only written. The core moves a `running` one on."""

    name: str
    kind: Literal["constant", "command", "mark", "parameter", "running", "counter"]
    bits: int
    meaning: str
    signed: bool = False
    value: int = 0  # of a constant; or after reset, unless the configuration says
    most: int | None = None  # a greater value is written as this
    step: int | str = 0  # what a tick adds to a running one: a number, or another register


@dataclass(frozen=True)
class Region:
    """A memory of `count` entries, with the fields of `layout` from bit 0 up."""

    name: str
    count: int
    layout: StructLayout
    meaning: str


def _registers(shape: CoreShape) -> Iterator[Register]:
    yield Register("identity", "constant", 32, "says that this is a hebbit core, and its version", value=IDENTITY)
    for name in "rows", "neurons", "lanes", "integrator_bits", "window_bits":
        yield Register(name, "constant", 16, "the core's shape", value=getattr(shape, name))
    fingerprint = shape.rule.fingerprint if shape.rule else 0
    yield Register("rule", "constant", 32, "0 for binary synapses, or a hash of the trace rule", value=fingerprint)
    yield Register("clear", "command", 1, "any write zeroes the counters and every memory but windows, as reset does")
    yield Register("loaded", "mark", 1, "for the host to set: a reset or a clear zeroes it, and so can be noticed")
    yield Register("learning", "parameter", 1, "0 freezes every synapse; spikes still flow", value=1)
    rows, neurons, units = shape.rows, shape.neurons, shape.unit_bits
    meaning = "rows that take input events; row inputs + n is driven by neuron n"
    yield Register("inputs", "parameter", units + 1, meaning, value=shape.inputs, most=rows)
    yield Register("last_row", "parameter", units, "later rows are skipped", value=rows - 1, most=rows - 1)
    yield Register("last_neuron", "parameter", units, "later neurons are skipped", value=neurons - 1, most=neurons - 1)

    yield Register("threshold", "parameter", MEMBRANE_BITS - 1, "a neuron fires at this level or above")
    yield Register("reset", "parameter", MEMBRANE_BITS, "its level after a spike", signed=True)
    yield Register("hold", "parameter", HOLD_BITS, "ticks for which it then stays there")
    yield Register("v_share", "parameter", SHARE_BITS + 1, "of the membrane, lost in a tick, / 2^31")
    yield Register("current_share", "parameter", SHARE_BITS + 1, "of the current, passed on in a tick; 0 for none")
    for name, step in DITHER_STEPS.items():
        yield Register(name, "running", 32, f"tick x 0x{step:X}, which rounds the decays", step=step)
    yield from _trace_registers(shape.rule) if shape.rule else _binary_registers(shape)

    yield Register("ticks", "counter", 48, "ticks done")
    yield Register("cycles", "counter", 48, "clocks that they took")
    yield Register("operations", "counter", 48, "synapses that a pre spike reached")
    yield Register("saturations", "counter", 32, "membranes and currents that were clamped")
    yield Register("rejected", "counter", 16, "input events for no input, or for one that had spiked in that tick")


def _binary_registers(shape: CoreShape) -> Iterator[Register]:
    for half in "ltp", "ltd":
        yield Register(f"{half}_window", "parameter", shape.window_bits, "in ticks")
        yield Register(f"{half}_threshold", "parameter", shape.integrator_bits, "in levels")
        yield Register(f"{half}_leak", "parameter", shape.integrator_bits, "whole levels a tick")
        yield Register(fraction := f"{half}_fraction", "parameter", FRACTION_BITS, "and this / 2^32 more")
        yield Register(
            f"{half}_phase", "running", FRACTION_BITS, "(tick - 1) x fraction: the leak that is carried", step=fraction
        )
    for half in "ltp", "ltd":
        yield Register(f"{half}_reached", "counter", 32, f"{half.upper()} integrators that reached their threshold")


def _trace_registers(record: TraceRecord) -> Iterator[Register]:
    for each in record.traces:
        if not each.table:
            yield Register(f"{each.name}_phase", "running", PHASE_BITS, f"tick x {each.rate}", step=each.rate)
    if record.random:
        yield Register("random_clock", "running", 32, f"tick x 0x{2 * TICK_STEP % 2**32:X}", step=2 * TICK_STEP % 2**32)
    yield Register("trace_saturations", "counter", 32, "traces that were clamped")


def _regions(shape: CoreShape) -> Iterator[Region]:
    level, record = signed(MEMBRANE_BITS), shape.rule
    synapse = trace_lane.synapse_layout(record) if record else binary_lane.synapse_layout(shape.integrator_bits)
    yield Region("synapses", shape.synapses, synapse, f"entry {shape.neurons} x row + neuron")
    if record:
        gains = StructLayout({"base": level, "gain": signed(MEMBRANE_BITS + 2)})
        yield Region(
            "gains", shape.rows, gains, f"a synapse of the row adds base + gain x weight / 2^{record.weight_bits} to v"
        )
    else:
        yield Region("gains", shape.rows, StructLayout({"gain": level}), "what a set synapse of the row adds to v")
    yield Region("arriving", shape.rows, StructLayout({"spike": 1}), "the row spikes in the next tick")
    yield from _trace_regions(shape, record) if record else _binary_regions(shape)
    membrane = StructLayout({"v": level, "held": HOLD_BITS, "current": level})
    yield Region("membranes", shape.neurons, membrane, "each neuron's state")
    yield Region("drives", shape.neurons, StructLayout({"drive": signed(32)}), "its bias, in levels / 256 a tick")


def _binary_regions(shape: CoreShape) -> Iterator[Region]:
    yield Region(
        "delays",
        2 << shape.unit_bits,
        StructLayout({"learns": 1, "left": shape.window_bits, "owed": shape.integrator_bits}),
        f"rows, then neurons from {1 << shape.unit_bits}: whether a row learns, and ticks left of the window",
    )
    yield Region(
        "windows",
        2 << shape.window_bits,
        StructLayout({"sample": shape.integrator_bits}),
        f"LTP, then LTD from {1 << shape.window_bits}: the delay element with that many ticks left",
    )


def _trace_regions(shape: CoreShape, record: TraceRecord) -> Iterator[Region]:
    layout = StructLayout({"learns": 1, "counted": 1} | ({"salt": 32} if record.random else {}))
    yield Region(
        "units",
        2 << shape.unit_bits,
        layout,
        f"rows, then neurons from {1 << shape.unit_bits}: whether a row learns, and whether clamps are counted",
    )
    for each in record.traces:
        meaning = "ticks left of its window" if each.table else f"the trace x 2^({each.point} + phase / 2^{PHASE_BITS})"
        yield Region(
            f"trace_{each.name}",
            (shape.rows, shape.neurons)[each.side],
            StructLayout({"kept": kept_bits(each)}),
            meaning,
        )


class AddressMap:
    """The `registers` and `regions` of a core of this shape, by name. The constants are at the same place in all."""

    def __init__(self, shape: CoreShape) -> None:
        self.shape = shape
        self.registers = {each.name: each for each in _registers(shape)}
        self.regions = {each.name: each for each in _regions(shape)}
        self.index_bits = (max(len(self.registers), *(each.count for each in self.regions.values())) - 1).bit_length()
        self.address_bits = self.index_bits + len(self.regions).bit_length()
        self.address = {name: index for index, name in enumerate(self.registers)}
        self.address |= {name: number << self.index_bits for number, name in enumerate(self.regions, 1)}

    def access(self, name: str) -> str:
        """What cannot be read gives 0. A compact core saves a tenth of its LUTs by not reading parameters back."""
        kinds = {"constant": "r", "counter": "r", "command": "w", "mark": "rw"}
        return kinds.get(self.registers[name].kind, "w" if self.shape.compact else "rw")

    def register_table(self) -> Sequence[Sequence[str]]:
        """With a header, and with addresses in bytes, as on the AXI-Lite port."""
        return [("address", "register", "bits", "access", "meaning")] + [
            (self._in_bytes(name), name, f"{each.bits}{'s' * each.signed}", self.access(name), each.meaning)
            for name, each in self.registers.items()
        ]

    def region_table(self) -> Sequence[Sequence[str]]:
        def fields(layout: StructLayout) -> str:
            return ", ".join(f"{name} {each.width}{'s' * (each.shape == signed(each.width))}" for name, each in layout)

        return [("address", "memory", "entries", "fields, from bit 0", "meaning")] + [
            (self._in_bytes(name), name, str(each.count), fields(each.layout), each.meaning)
            for name, each in self.regions.items()
        ]

    def _in_bytes(self, name: str) -> str:
        return f"0x{self.address[name] * ENTRY_BITS // 8:02X}"
