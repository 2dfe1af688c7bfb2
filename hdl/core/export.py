"""The core as Verilog, under a header with its ports and its address map."""

from fractions import Fraction

from ...sw_model.binary import BinaryRecord
from ...sw_model.lif.record import quantise_lif
from ...sw_model.quantities import show
from ...sw_model.trace import TraceRecord
from ..verilog import Export, aligned, check_module_name, export, parameter_table
from .axi import AxiCore
from .core import Core
from .shape import CoreShape
from .values import neuron_values, rule_values, window_samples

_USE = """\
Use
  A tick is one packet on s_axis: a beat for each input that spikes, and then one with tlast, whose data
  is ignored. The core answers on m_axis in the same way, with the neurons that fired. Either stream may
  stall for any time, and nothing is dropped. Row r's synapses reach the neurons in the tick of its spike.
  Reset clears the memories, so no synapse exists until it is written. Accesses wait until that is done.
  An entry is 8 bytes: two 32-bit words, low word first. Writing the low word alone zeroes the high one.
  An access waits for the end of a tick.
  It sees the integrators with all their leak taken.
  The windows are an initialised memory. Write them if your tools ignore that, or after changing a window.
""".splitlines()

_PORTS = {
    "s_axis_tdata": "AXI4-Stream in: the input that spikes",
    "s_axis_tlast": "ends the tick, and is no spike",
    "m_axis_tdata": "AXI4-Stream out: the neuron that fired",
    "m_axis_tlast": "ends the tick, and is no spike",
    "s_axil_awaddr": "AXI4-Lite: the registers and memories",
    "s_axil_wstrb": "all four bytes, or the answer is SLVERR",
    "idle": "every tick has been answered",
}


def core_verilog(shape: CoreShape, record: BinaryRecord | TraceRecord, *, module: str = "hebbit_core") -> Export:
    """After reset the registers hold `record`, and the neurons of `Network.lif` with its defaults."""
    check_module_name(module)
    tick_ms: Fraction = record.tick_ms
    neurons = quantise_lif(1, tick_ms, tau_ms=20, tau_syn_ms=None, threshold=1, reset=None, rest=0, refractory_ms=0)
    values = rule_values(shape, record) | neuron_values(neurons)
    windows = []
    if isinstance(record, BinaryRecord):
        ltp, ltd = (window_samples(shape, half) for half in record.halves.values())
        windows = ltp + [0] * (2**shape.window_bits - len(ltp)) + ltd
    core = Core(shape, values, windows)
    after_reset = {name: values.get(name, each.value) for name, each in core.addresses.registers.items()}
    registers = [
        (*row[:4], str(after_reset.get(row[1], "reset")) if number else "after reset", row[4])
        for number, row in enumerate(core.addresses.register_table())
    ]
    notes = [
        str(shape) + ".",
        "",
        *_USE[: -2 if shape.rule else None],
        "",
        f"Parameters after reset, for ticks of {show(tick_ms)} ms",
        *parameter_table(record),
        f"  The neurons have a time constant of 20 ms, and a threshold of {values['threshold']} levels.",
        "",
        "Registers (s is signed; a counter stops when its top bit is set)",
        *aligned(registers),
        "",
        "Memories",
        *aligned(core.addresses.region_table()),
    ]
    component = AxiCore(core)
    ports = {name: _PORTS.get(name, "") for name in component.signature.members}
    return export(component, module, title="learning synapses and their neurons", ports=ports, notes=notes)
