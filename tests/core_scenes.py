"""What is done to a core under cocotb. It is a module of its own, since the simulator's Python must import it."""

import json

from axi_bench import soon
from cocotbext import axi
from core_networks import all_at_once, random_network, story

from hebbit.hdl.core.registers import AddressMap


def random_story(backend, seed):
    return json.dumps(story(random_network(seed, bits=6, most=4), [25, 5, 25], backend))


def burst_story(backend, size):
    return json.dumps(story(all_at_once(size), [7], backend))


async def misuse(port, shape):
    """What each wrong use of the ports is answered with."""
    bus, at = port.bus, {name: 8 * address for name, address in AddressMap(shape).address.items()}

    async def refused(access):
        return (await soon(access)).resp == axi.AxiResp.SLVERR

    async def value(name):
        return await soon(bus.read_qword(at[name]))

    seen = {"after reset": [await value(name) for name in ("ltp_window", "ltd_threshold", "threshold", "synapses")]}
    seen["window"] = [await soon(bus.read_dword(at["windows"] + 8 * left)) for left in (0, 10, 20, 21)]
    seen["refused"] = [
        await refused(bus.write(at["hold"], b"\x07")),
        await refused(bus.write(at["hold"] + 4, bytes(4))),
        await refused(bus.read(at["gains"] + 8 * shape.rows, 4)),
        await refused(bus.write(at["rejected"] + 8, bytes(4))),
        await refused(bus.read(at["hold"], 4)),
    ]
    await soon(bus.write_dword(at["last_neuron"], 1 << 20))
    await soon(bus.write_dword(at["rows"], 5))
    seen["limited"] = [await value(name) for name in ("hold", "last_neuron", "rows")]

    # Input 3 reaches neuron 2 with just the threshold. Then it spikes twice in a tick, beside two that do not exist.
    await soon(bus.write_dword(at["gains"] + 8 * 3, await value("threshold")))
    await soon(bus.write_dword(at["synapses"] + 8 * (3 * shape.neurons + 2), 0b11))
    seen["fired"] = []
    for tick in [3], [], [3, 3, shape.rows, 0x8003], []:
        await port.source.send([*tick, 0])
        seen["fired"].append((await soon(port.sink.recv())).tdata[:-1])
    seen["counted"] = [await value(name) for name in ("ticks", "operations", "rejected")]
    return seen
