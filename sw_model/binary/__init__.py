"""The binary STDP synapse of Arthur and Boahen (NIPS 18).

`BinaryRule` is the rule in physical units, `Formula` counts pairings in exact arithmetic, and `quantise`
gives the integer `BinaryRecord` from which both the model (`.model`) and the gateware are made.
"""

from .formula import Formula
from .quantise import quantise
from .record import BinaryRecord, HalfRecord
from .rule import BinaryRule, Half
from .shapes import Exponential, Tabulated

__all__ = ["BinaryRecord", "BinaryRule", "Exponential", "Formula", "Half", "HalfRecord", "Tabulated", "quantise"]
