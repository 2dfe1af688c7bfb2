"""Running a network on the FPGA core: compiled, in a simulator, or on a board."""

from ...hdl.core.shape import CoreShape
from .backends import Board, Rtl

__all__ = ["Board", "CoreShape", "Rtl"]
