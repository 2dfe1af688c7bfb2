"""Any block as Verilog: a synapse of either kind, short-term plasticity, or neurons."""

from collections.abc import Callable

from ..sw_model.binary import BinaryRecord
from ..sw_model.conductance import ConductanceRecord
from ..sw_model.errors import InputError
from ..sw_model.history import HistoryRecord
from ..sw_model.quantities import Number
from ..sw_model.rules import Block
from ..sw_model.short_term import ShortTermRecord
from ..sw_model.trace import TraceRecord
from .binary import synapse_verilog
from .neurons.conductance import conductance_verilog
from .neurons.history import history_verilog
from .short_term import short_term_verilog
from .trace.export import trace_verilog
from .verilog import Export

_WRITERS: dict[type, Callable[..., Export]] = {
    BinaryRecord: synapse_verilog,
    TraceRecord: trace_verilog,
    ShortTermRecord: short_term_verilog,
    HistoryRecord: history_verilog,
    ConductanceRecord: conductance_verilog,
}


def block_verilog(
    record: Block, *, module: str | None = None, tunable: bool = False, clock_mhz: Number | None = None
) -> Export:
    if tunable and not isinstance(record, BinaryRecord):
        raise InputError("--tunable is for the binary rule; any other block's numbers are compiled in")
    if clock_mhz is not None and not isinstance(record, BinaryRecord | TraceRecord):
        raise InputError("--clock-mhz is for synapses")
    options = {"module": module, "tunable": tunable or None, "clock_mhz": clock_mhz}
    return _WRITERS[type(record)](record, **{key: value for key, value in options.items() if value is not None})
