"""The exported binary synapse as a design under test."""

from dataclasses import replace

from ...hdl.binary import LATENCY, synapse_verilog
from ...hdl.synthesis import ice40_netlist
from ...sw_model.binary import BinaryRecord
from ..cosim.design import Design


def synapse_design(record: BinaryRecord, *, tunable: bool = False) -> Design:
    """The very file that `hebbit verilog synapse` writes."""
    return Design.of(synapse_verilog(record, tunable=tunable), LATENCY)


def netlist_design(record: BinaryRecord) -> Design:
    """That file after synthesis, as iCE40 cells."""
    export = synapse_verilog(record)
    return replace(Design.of(export, LATENCY), sources=ice40_netlist(export))
