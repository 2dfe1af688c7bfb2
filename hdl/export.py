"""Either kind of synapse as Verilog."""

from ..sw_model.errors import InputError
from ..sw_model.quantities import Number
from ..sw_model.rules import Record
from ..sw_model.trace import TraceRecord
from .binary import synapse_verilog
from .trace.export import trace_verilog
from .verilog import Export


def any_synapse_verilog(
    record: Record, *, module: str = "hebbit_synapse", tunable: bool = False, clock_mhz: Number | None = None
) -> Export:
    if not isinstance(record, TraceRecord):
        return synapse_verilog(record, module=module, tunable=tunable, clock_mhz=clock_mhz)
    if tunable:
        raise InputError("--tunable is for the binary rule; a trace rule's numbers are compiled in")
    return trace_verilog(record, module=module, clock_mhz=clock_mhz)
