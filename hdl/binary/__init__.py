"""The binary synapse as gateware: reusable components, and the synapse made of them."""

from .delay import DelayElement
from .export import synapse_verilog
from .integrator import LeakyIntegrator
from .state_bit import StateBit
from .synapse import LATENCY, BinarySynapse, port_values
from .table_delay import TableDelayElement

__all__ = [
    "LATENCY",
    "BinarySynapse",
    "DelayElement",
    "LeakyIntegrator",
    "StateBit",
    "TableDelayElement",
    "port_values",
    "synapse_verilog",
]
