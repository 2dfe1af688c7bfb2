"""The binary synapse: two delay elements, two integrators and a state bit, wired together."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...sw_model.binary import BinaryRecord
from .delay import DelayElement, delay_values
from .integrator import LeakyIntegrator, integrator_values
from .state_bit import StateBit
from .table_delay import TableDelayElement

LATENCY = 2
"""Outputs show a tick's result this many clocks after the edge that takes it."""


def port_values(record: BinaryRecord) -> dict[str, int]:
    """What to drive on a tunable synapse's parameter ports for it to follow `record`."""
    return {
        f"{direction}_{name}": value
        for direction, half in record.halves.items()
        for name, value in (delay_values(half) | integrator_values(half)).items()
    }


class BinarySynapse(wiring.Component):
    """The binary STDP synapse of Arthur and Boahen (NIPS 18). It can take a tick on every clock.

    Edge 0 takes the tick, and edge 2 shows the state bit and both levels.

    Inputs, read when `tick` is high:
        pre, post: who spiked in this tick.
        freeze: the bit and both integrators hold. The delay elements run on.
        ltp_peak ... ltd_leak: only if `tunable`; see `port_values`. `record` then fixes their widths.
    Inputs, read on every edge:
        load, load_state: overwrite the bit, after any tick that the same edge takes.
    Outputs:
        state, ltp_level, ltd_level
    """

    tick: Signal
    pre: Signal
    post: Signal
    freeze: Signal
    load: Signal
    load_state: Signal
    state: Signal

    def __init__(self, record: BinaryRecord, *, tunable: bool = False) -> None:
        self.bit = StateBit(init=record.weight)
        self.halves = {}
        self._parameters: dict[str, Signal] = {}
        for direction, half in record.halves.items():
            delay = TableDelayElement(half) if half.table else DelayElement(half, tunable=tunable)
            integrator = LeakyIntegrator(half, sample_bits=len(delay.value), tunable=tunable)
            self.halves[direction] = delay, integrator
            if tunable:
                for part, values in (delay, delay_values(half)), (integrator, integrator_values(half)):
                    self._parameters |= {f"{direction}_{name}": getattr(part, name) for name in values}
        super().__init__(
            {name: In(1) for name in ("tick", "pre", "post", "freeze", "load", "load_state")}
            | {name: In(len(port)) for name, port in self._parameters.items()}
            | {"state": Out(1, init=record.weight)}
            | {f"{direction}_level": Out(half.bits) for direction, half in record.halves.items()}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.state_bit = bit = self.bit
        for direction, (delay, integrator) in self.halves.items():
            m.submodules[f"{direction}_delay"] = delay
            m.submodules[f"{direction}_integrator"] = integrator
            m.d.comb += [
                delay.tick.eq(self.tick),
                integrator.tick.eq(self.tick),
                integrator.freeze.eq(self.freeze),
                getattr(self, f"{direction}_level").eq(integrator.level),
            ]
        m.d.comb += [port.eq(getattr(self, name)) for name, port in self._parameters.items()]

        # A post spike samples the pre spike of its own tick too; a pre spike only earlier post spikes.
        (ltp_delay, ltp), (ltd_delay, ltd) = self.halves.values()
        m.d.comb += [ltp_delay.start.eq(self.pre), ltp.add.eq(self.post), ltp.sample.eq(ltp_delay.value)]
        m.d.comb += [ltd_delay.start.eq(self.post), ltd.add.eq(self.pre), ltd.sample.eq(ltd_delay.earlier)]
        m.d.comb += [bit.set.eq(ltp.reached), bit.clear.eq(ltd.reached), self.state.eq(bit.state)]

        # A load keeps its place among the ticks in the pipeline.
        load_0, load_state_0 = Signal(), Signal()
        m.d.sync += [load_0.eq(self.load), load_state_0.eq(self.load_state)]
        m.d.sync += [bit.load.eq(load_0), bit.load_state.eq(load_state_0)]
        return m
