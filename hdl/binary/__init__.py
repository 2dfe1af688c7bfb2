"""The binary synapse as gateware: three reusable components, and the synapse made of them."""

from .delay import DelayElement
from .export import synapse_verilog
from .integrator import LeakyIntegrator
from .state_bit import StateBit
from .synapse import LATENCY, BinarySynapse, port_values

__all__ = [
    "LATENCY",
    "BinarySynapse",
    "DelayElement",
    "LeakyIntegrator",
    "StateBit",
    "port_values",
    "synapse_verilog",
]
