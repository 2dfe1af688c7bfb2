"""A board's top level: its clock, its reset, the serial link and the core."""

from amaranth import ClockDomain, ClockSignal, Instance, Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out, connect

from ..core.core import Core
from ..core.shape import CoreShape
from .boards import Board
from .link import Link
from .protocol import BAUD
from .uart import Receiver, Transmitter

TOP = "hebbit_top"


def divisor(board: Board) -> int:
    """Clocks in one bit of the serial line."""
    return round(board.clock_mhz * 1e6 / BAUD)


class Top(wiring.Component):
    """It stays in reset until its clock has been steady for 128 cycles, by when an iCE40's RAM is ready too."""

    oscillator: Signal
    rx: Signal
    tx: Signal

    def __init__(self, board: Board, shape: CoreShape) -> None:
        self._board, self._shape = board, shape
        super().__init__({"oscillator": In(1), "rx": In(1, init=1), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.domains.sync, m.domains.start = ClockDomain("sync"), ClockDomain("start", reset_less=True)
        clock, locked, steady, age, resetting = Signal(), Signal(), Signal(), Signal(8), Signal(init=1)
        if pll := _pll(self._board, self.oscillator, clock, locked):
            m.submodules.pll = pll
        else:
            m.d.comb += [clock.eq(self.oscillator), locked.eq(1)]
        m.submodules.lock = FFSynchronizer(locked, steady, o_domain="start")
        m.d.start += [age.eq(age + ~age[-1]), resetting.eq(~age[-1])]
        with m.If(~steady):
            m.d.start += age.eq(0)
        m.d.comb += [ClockSignal("start").eq(clock), ClockSignal().eq(clock), ResetSignal().eq(resetting)]

        m.submodules.core = core = Core(self._shape)
        m.submodules.link = link = Link(core.addresses.address_bits)
        m.submodules.receiver = receiver = Receiver(divisor(self._board))
        m.submodules.transmitter = transmitter = Transmitter(divisor(self._board))
        connect(m, receiver.o, link.received)
        connect(m, link.sent, transmitter.i)
        connect(m, link.bus, core.bus)
        connect(m, link.to_core, core.i)
        connect(m, core.o, link.from_core)
        m.d.comb += [receiver.pin.eq(self.rx), self.tx.eq(transmitter.pin), link.idle.eq(core.idle)]
        return m


def _pll(board: Board, oscillator: Signal, clock: Signal, locked: Signal) -> Instance | None:
    if board.family == "ice40":  # 12 MHz × 64 / 32. The oscillator is on the PLL's own pad.
        return Instance(
            "SB_PLL40_PAD",
            p_FEEDBACK_PATH="SIMPLE",
            p_DIVR=0,
            p_DIVF=63,
            p_DIVQ=5,
            p_FILTER_RANGE=1,
            i_PACKAGEPIN=oscillator,
            i_RESETB=1,
            i_BYPASS=0,
            o_PLLOUTGLOBAL=clock,
            o_LOCK=locked,
        )
    if board.family == "ecp5":  # 25 MHz × 4, from a VCO at 600 MHz
        return Instance(
            "EHXPLLL",
            a_ICP_CURRENT="12",
            a_LPF_RESISTOR="8",
            a_MFG_ENABLE_FILTEROPAMP="1",
            a_MFG_GMCREF_SEL="2",
            p_CLKI_DIV=1,
            p_CLKFB_DIV=4,
            p_CLKOP_DIV=6,
            p_CLKOP_CPHASE=2,
            p_CLKOP_ENABLE="ENABLED",
            p_FEEDBK_PATH="CLKOP",
            i_CLKI=oscillator,
            i_CLKFB=clock,
            i_RST=0,
            i_STDBY=0,
            o_CLKOP=clock,
            o_LOCK=locked,
        )
    return None
