"""The boards, and the core that each has by default."""

from dataclasses import dataclass

from ...sw_model.errors import unknown
from ..core.shape import CoreShape


@dataclass(frozen=True, kw_only=True)
class Board:
    """`pins` has the oscillator, and the serial lines as the FPGA sees them."""

    name: str
    family: str
    device: str
    oscillator_mhz: int
    clock_mhz: int
    ram_bits: int
    pins: dict[str, str]
    core: CoreShape
    program: str  # the command that loads a bitstream


BOARDS = {
    each.name: each
    for each in (
        Board(
            name="icebreaker",
            family="ice40",
            device="--up5k --package sg48",
            oscillator_mhz=12,
            clock_mhz=24,
            ram_bits=4 * 2**18 + 30 * 2**12,
            pins={"oscillator": "35", "rx": "6", "tx": "9"},
            core=CoreShape(lanes=4, integrator_bits=7, window_bits=9, compact=True),
            program="iceprog",
        ),
        Board(
            name="ulx3s",
            family="ecp5",
            device="--85k --package CABGA381 --speed 6",
            oscillator_mhz=25,
            clock_mhz=100,
            ram_bits=208 * 18 * 2**10,
            pins={"oscillator": "G2", "rx": "M1", "tx": "L4"},
            core=CoreShape(),
            program="openFPGALoader --board ulx3s",
        ),
        Board(
            name="arty-a7",
            family="xilinx",
            device="xc7a35ticsg324-1L",
            oscillator_mhz=100,
            clock_mhz=100,
            ram_bits=50 * 36 * 2**10,
            pins={"oscillator": "E3", "rx": "A9", "tx": "D10"},
            core=CoreShape(lanes=16),
            program="openFPGALoader --board arty_a7_35t",
        ),
    )
}


def find_board(name: str) -> Board:
    if name not in BOARDS:
        raise unknown("board", name, BOARDS)
    return BOARDS[name]
