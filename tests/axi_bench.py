"""The exported core under cocotb, behind the cocotbext-axi drivers. The host's driver runs in a thread beside them."""

import itertools
import logging
import random
import time
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
from cocotb.task import bridge, resume
from cocotb.triggers import with_timeout
from cocotbext import axi

from hebbit.emulator.core.backends import CoreBackend
from hebbit.emulator.cosim.design import Bus, Design
from hebbit.hdl.board.protocol import LAST
from hebbit.hdl.core.export import core_verilog
from hebbit.sw_model.binary import BinaryRule, quantise

PATIENCE_MS = 100  # of simulated time


def axi_design(shape):
    export = core_verilog(shape, quantise(BinaryRule(integrator_bits=shape.integrator_bits), tick_ms=1))
    watched = {name: width for name, width in export.outputs.items() if name != "idle"}
    ports = {"stimulus": Bus({"rst": 1}), "response": Bus({"idle": 1}), "driven": export.inputs, "watched": watched}
    return Design(top=export.module, sources={"core.v": export.text}, latency=0, **ports)


def pauses(seed, share):
    """Runs of a few clocks, and now and then of hundreds."""
    draw = random.Random(seed)
    while True:
        yield from itertools.repeat(draw.random() < share, draw.choice([1] * 12 + [3] * 7 + [150]))


class AxiPort(CoreBackend):
    """A `Port`, and the back end that uses it."""

    name = "cocotb"

    def __init__(self, harness):
        super().__init__()
        logging.getLogger(f"cocotb.{harness._name}").setLevel(logging.WARNING)
        self.source = axi.AxiStreamSource(axi.AxiStreamBus.from_prefix(harness, "s_axis"), harness.clk, byte_size=16)
        self.sink = axi.AxiStreamSink(axi.AxiStreamBus.from_prefix(harness, "m_axis"), harness.clk, byte_size=16)
        self.bus = axi.AxiLiteMaster(axi.AxiLiteBus.from_prefix(harness, "s_axil"), harness.clk)
        self.exchange_s = 0

    def _open(self, placement):
        return nullcontext(self)

    def pause(self, gaps, stalls):
        write, read = self.bus.write_if, self.bus.read_if
        senders = self.source, write.aw_channel, write.w_channel, read.ar_channel
        for share, channels in (gaps, senders), (stalls, (self.sink, write.b_channel, read.r_channel)):
            for seed, channel in enumerate(channels):
                # A long wait on the bus would only be slow.
                pattern = pauses(share, share) if not seed else itertools.cycle([1] * seed + [0] * 2)
                channel.set_pause_generator(pattern if share else None)
                channel.pause = False

    @resume
    async def write(self, addresses, entries, bits):
        for address, entry in zip(addresses.tolist(), entries.tolist(), strict=True):
            done = await soon(self.bus.write(8 * address, entry.to_bytes(4 if bits <= 32 else 8, "little")))
            assert done.resp == axi.AxiResp.OKAY

    @resume
    async def read(self, addresses, bits):
        answers = [await soon(self.bus.read(8 * address, 4 if bits <= 32 else 8)) for address in addresses.tolist()]
        assert all(each.resp == axi.AxiResp.OKAY for each in answers)
        return np.array([int.from_bytes(each.data, "little") for each in answers], np.uint64)

    @resume
    async def exchange(self, events, most):
        began, ticks, answer = time.perf_counter(), np.split(events, np.flatnonzero(events == LAST) + 1)[:-1], []
        for tick in ticks:
            self.source.send_nowait(axi.AxiStreamFrame(tick.tolist()))
        for _ in ticks:
            answer += [*(await soon(self.sink.recv())).tdata[:-1], LAST]
        self.exchange_s += time.perf_counter() - began
        return np.array(answer, np.uint16)


def soon(work):
    return with_timeout(work, PATIENCE_MS, "ms")


@dataclass
class OnAxi:
    """A job: each of `steps` is called with the port, in a thread, unless it is a coroutine function."""

    steps: list

    async def run(self, driver):
        await driver.hold(1, rst=1)
        await driver.hold(1)
        port = AxiPort(driver.harness)
        results = [await step(port) for step in self.steps]
        await driver.hold(400)
        assert port.sink.empty() and not port.sink.active, "something more came out"
        assert driver.read() == {"idle": 1}
        return results


@dataclass
class Blocking:
    """A step that calls `function(backend, *arguments)`, with input gaps and output stalls in these shares."""

    function: object
    arguments: tuple = ()
    gaps: float = 0
    stalls: float = 0

    async def __call__(self, port):
        port.pause(self.gaps, self.stalls)
        result = await bridge(self.function)(port, *self.arguments)
        port.pause(0, 0)
        return result
