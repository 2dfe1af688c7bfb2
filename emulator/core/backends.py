"""The two back ends that run the gateware. Give one to `Network.run`."""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager

from ...hdl.core.shape import CoreShape
from ...sw_model.errors import InputError, located, unknown
from ...sw_model.quantities import Number, positive, show
from ..interrupts import interrupts_deferred
from ..network.part import Clock, Group
from ..network.projections import Projection
from ..network.recorders import SpikeRecorder, StateRecorder
from ..progress import Progress
from .driver import Driver, LinkError, Port
from .placement import Placement
from .rtl_port import RtlPort
from .serial_port import SerialPort, serial_ports
from .stretch import Stretch

log = logging.getLogger(__name__)

_ATTEMPTS = 3
_FASTEST_LANES = 4  # to simulate


class CoreBackend(ABC):
    """`shape` is the core that ran last, and `counters` are the core's own, added up over all runs."""

    name: str

    def __init__(self) -> None:
        self.shape: CoreShape | None = None
        self.counters: Counter[str] = Counter()

    @abstractmethod
    def _open(self, placement: Placement) -> AbstractContextManager[Port]: ...

    def run(
        self,
        clock: Clock,
        groups: Sequence[Group],
        projections: Sequence[Projection],
        recorders: Sequence[SpikeRecorder | StateRecorder],
        stop: int,
        progress: Progress | None,
    ) -> None:
        placement, first, failures = Placement(groups, projections), clock.now, 0

        def go_on(now: int) -> bool:
            if progress:
                progress((now - first) / (stop - first))
            return not interrupted

        with self._open(placement) as port:
            while clock.now < stop:
                with interrupts_deferred() as interrupted:
                    stretch = Stretch(clock, groups, placement, recorders)
                    try:
                        with located(placement.plastic[0][0].name if placement.plastic else "the network"):
                            driver = Driver(port, placement.trace_rule)
                        stretch.run(driver, stop, go_on)
                    except LinkError as error:
                        if (failures := failures + 1) == _ATTEMPTS:
                            stopped = f"The network has stopped at {show(clock.now * clock.tick_ms)} ms"
                            raise LinkError(
                                f"{error}, at the last of {_ATTEMPTS} attempts. {_ADVICE}. {stopped}"
                            ) from None
                        log.warning("Starting again from %g ms, since %s", float(clock.now * clock.tick_ms), error)
                        continue
                    self.shape, failures = driver.shape, 0
                    self.counters.update(stretch.counters)
                    stretch.commit()


_ADVICE = "Check the port and the cable, and that the board has hebbit's bitstream"


class Rtl(CoreBackend):
    """The core's Verilog, compiled by Verilator. Without a `core`, it is made just large enough for the network."""

    name = "rtl"

    def __init__(self, core: CoreShape | None = None) -> None:
        super().__init__()
        self._core = core

    @contextmanager
    def _open(self, placement: Placement) -> Iterator[Port]:
        shape = self._core or placement.smallest_core(_FASTEST_LANES)
        placement.registers(shape, 0)  # a refusal need not wait for the compiler
        yield RtlPort(shape)


class Board(CoreBackend):
    """A board on the serial `port`, with a bitstream from `hebbit build`. It is open only during a run.

    After a damaged frame, or `timeout_s` of silence, the core is loaded again and the last few seconds are redone.
    """

    name = "board"

    def __init__(self, port: str | None, *, timeout_s: Number = 2) -> None:
        super().__init__()
        if not port:
            raise InputError(f"name the board's serial port, with --port or Board(port); {serial_ports()}")
        self._port, self._timeout_s = str(port), float(positive(timeout_s, "timeout_s"))

    def _open(self, placement: Placement) -> AbstractContextManager[Port]:
        return closing(SerialPort(self._port, self._timeout_s))


def core_backend(backend: str | CoreBackend) -> CoreBackend:
    if isinstance(backend, CoreBackend):
        return backend
    if backend not in ("rtl", "board"):
        raise unknown("backend", backend, ["native", "rtl", "board"])
    return Rtl() if backend == "rtl" else Board(None)
