"""The exported binary synapse as a design under test."""

from ...hdl.binary import synapse_verilog
from ...sw_model.binary import BinaryRecord
from ..cosim.design import Design


def synapse_design(record: BinaryRecord, *, tunable: bool = False) -> Design:
    """The very file that `hebbit verilog synapse` writes."""
    return Design.of(synapse_verilog(record, tunable=tunable))
