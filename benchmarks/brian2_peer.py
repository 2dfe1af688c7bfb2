"""A workload in Brian2's C++ standalone mode, on one thread. It runs in Brian2's own environment.

It is written for speed: whole numbers, spike times kept on the neurons, and a leak that costs nothing because each
integrator stores its level plus the leak so far. It shares no code with hebbit.
"""

import hashlib
import json
import sys
import tempfile
import time

import brian2 as b2
import numpy as np
from workloads import LEAK, THRESHOLD, WINDOW, WORKLOADS


def learn(level: str, end: str, bit: str) -> str:
    return f"""
    left = clip({end} - t_in_timesteps, 0, {WINDOW})
    total = clip({level} - {LEAK} * t_in_timesteps, 0, {THRESHOLD}) + left * left
    reached = total >= {THRESHOLD}
    bit = {bit}
    {level} = total * int(not reached) + {LEAK} * t_in_timesteps
    """


def triplet(work: object) -> tuple[list, object, object]:
    """Traces are kept on the neurons, and decay by one multiplication a step. Returns the parts, cells and synapses."""
    ticks, units = work.train(0)
    source = b2.SpikeGeneratorGroup(work.inputs, units, ticks * 0.1 * b2.ms, sorted=True)
    traces = b2.NeuronGroup(work.inputs, "dr1/dt = -r1 / (16.8*ms) : 1", method="exact")
    marker = b2.Synapses(source, traces, on_pre="r1_post += 1")
    marker.connect(j="i")
    marker.pre.order = -2
    cells = b2.NeuronGroup(
        work.outputs,
        "dv/dt = -v / (20*ms) : 1 (unless refractory)\ndo1/dt = -o1 / (33.7*ms) : 1\ndo2/dt = -o2 / (40*ms) : 1",
        threshold="v >= 1",
        reset="v = 0; o1 += 1; o2 += 1",
        refractory=2 * b2.ms,
        method="exact",
    )
    synapses = b2.Synapses(
        source,
        cells,
        "w : 1",
        on_pre=f"v_post += {work.weight} * w; w = clip(w - 3.5e-3 * o1_post, 0, 1)",
        on_post="w = clip(w + r1 * (5.3e-3 + 8e-3 * o2_post), 0, 1)",
    )
    synapses.variables.add_reference("r1", traces, "r1", index="_presynaptic_idx")
    sources, targets, _ = work.synapses()
    synapses.connect(i=sources, j=targets)
    synapses.w = 0.5
    return [source, traces, marker, cells], cells, synapses


def binary(work: object) -> tuple[list, object, object]:
    parts = []

    def given(side: int) -> tuple[object, object]:
        """A source, and a group that holds when each unit's window ends."""
        ticks, units = work.train(side)
        source = b2.SpikeGeneratorGroup((work.inputs, work.outputs)[side], units, ticks * 0.1 * b2.ms, sorted=True)
        parts.append(source)
        if work.kind == "chip":
            return source, None
        ends = b2.NeuronGroup(len(source), "end : integer")
        marker = b2.Synapses(source, ends, on_pre=f"end_post = t_in_timesteps + {WINDOW}")
        marker.connect(j="i")
        marker.pre.order = (-2, 2)[side]  # pre before the synapses, and post after them
        parts.extend([ends, marker])
        return source, ends

    pre, pre_ends = given(0)
    if work.kind == "dense":
        post, post_ends = given(1)
    else:
        post = post_ends = b2.NeuronGroup(
            work.outputs,
            f"dv/dt = ({work.bias} - v) / (20*ms) : 1 (unless refractory)\nend : integer",
            threshold="v >= 1",
            reset=f"v = 0; end = t_in_timesteps + {WINDOW}",
            refractory=2 * b2.ms,
            method="exact",
        )
        parts.append(post)
    if work.kind == "chip":
        kicks = b2.Synapses(pre, post, on_pre=f"v_post += {work.kick}")
        kicks.connect(j="i")
        parts.append(kicks)
        pre = pre_ends = post

    transmit = "" if work.kind == "dense" else f"v_post += {work.weight} * int(bit)"
    synapses = b2.Synapses(
        pre,
        post,
        "bit : boolean\nltp : integer\nltd : integer",
        on_pre=transmit + learn("ltd", "ltd_end", "bit and not reached"),
        on_post=learn("ltp", "ltp_end", "bit or reached"),
    )
    synapses.variables.add_reference("ltp_end", pre_ends, "end", index="_presynaptic_idx")
    synapses.variables.add_reference("ltd_end", post_ends, "end", index="_postsynaptic_idx")
    sources, targets, bits = work.synapses()
    synapses.connect(i=sources, j=targets)
    synapses.bit = bits.astype(bool)
    return parts, post, synapses


def main(name: str, runs: int, folder: str) -> dict[str, object]:
    work, began = WORKLOADS[name], time.perf_counter()
    b2.BrianLogger.log_level_error()
    b2.set_device("cpp_standalone", build_on_run=False)
    b2.prefs.core.default_float_dtype = np.float32
    b2.defaultclock.dt = 0.1 * b2.ms
    parts, post, synapses = (triplet if work.triplet else binary)(work)
    counter = b2.SpikeMonitor(post, record=False)
    b2.Network(*parts, synapses, counter).run(work.seconds * b2.second, namespace={"ms": b2.ms})
    b2.device.build(directory=folder, with_output=False)
    cold, loops, wholes = time.perf_counter() - began, [b2.device._last_run_time], []
    for _ in range(runs - 1):
        began = time.perf_counter()
        b2.device.run(directory=folder, with_output=False)
        wholes.append(time.perf_counter() - began)
        loops.append(b2.device._last_run_time)
    return {
        "version": b2.__version__,
        "loop_s": float(np.median(loops)),
        "cold_s": cold,
        "warm_s": float(np.median(wholes)),
        "post_hz": int(counter.num_spikes) / work.outputs / work.seconds,
    } | (
        {"mean_weight": float(np.mean(synapses.w[:]))}
        if work.triplet
        else {"bits": hashlib.sha256(np.asarray(synapses.bit[:], np.uint8).tobytes()).hexdigest()}
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print(json.dumps(main(sys.argv[1], int(sys.argv[2]), temporary)))
