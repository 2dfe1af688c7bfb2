"""The owl's neuron in Brian2's C++ standalone mode.

Arguments: a file of delays and spikes; seconds; runs; and whether the input is "given" in it, or "drawn" by Brian2.
"""

import json
import sys
import tempfile

import brian2 as b2
import numpy as np
from brian2 import ms

data, seconds, runs, kind = np.load(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
b2.BrianLogger.log_level_error()
b2.set_device("cpp_standalone", build_on_run=False)
b2.defaultclock.dt = 0.005 * ms

if kind == "given":
    inputs = b2.SpikeGeneratorGroup(600, data["ids"], data["times_ms"] * ms, sorted=True)
else:  # each input counts down a drawn amount of its summed rate, so that a tick needs no random number
    inputs = b2.NeuronGroup(
        600,
        "due : 1\nsummed : 1 (shared)",
        threshold="summed >= due",
        reset="due = summed + 0.5 - log(rand())",  # the dead time is one period, which sums to 0.5
    )
    inputs.due = "0.5 - log(rand())"
    inputs.run_regularly("summed += 0.005 * 0.5 / (0.04 * sqrt(2 * pi)) * exp(-((t / ms % 0.5 - 0.25) / 0.04)**2 / 2)")
cell = b2.NeuronGroup(
    1,
    """dv/dt = (current - v) / (0.1*ms) : 1
    dcurrent/dt = -current / (0.1*ms) : 1
    dfast/dt = -fast / (0.5*ms) : 1
    dslow/dt = -slow / (5*ms) : 1""",
    threshold="v >= 1",
    reset="v = 0; fast += 1; slow += 1",
    method="exact",
)
synapses = b2.Synapses(
    inputs,
    cell,
    "w : 1\ndx/dt = -x / (0.5*ms) : 1 (event-driven)",
    on_pre={
        "transmit": f"current_post += w * {data['weight']}",
        "learn": "x += 1; w = int(w > 0) * clip(w + 0.002 * (0.1 + 0.5 * fast_post - 0.2 * slow_post), 0, 3)",
    },
    on_post="w = int(w > 0) * clip(w + 0.002 * 0.3 * x, 0, 3)",
)
synapses.connect()
synapses.w, synapses.transmit.delay, synapses.learn.delay = 1, data["delays_ms"] * ms, (data["delays_ms"] + 0.05) * ms
counter = b2.SpikeMonitor(cell, record=False)
b2.Network(inputs, cell, synapses, counter).run(seconds * b2.second)
with tempfile.TemporaryDirectory() as folder:
    b2.device.build(directory=folder, with_output=False)
    loops = [b2.device._last_run_time]
    for _ in range(runs - 1):
        b2.device.run(directory=folder, with_output=False)
        loops.append(b2.device._last_run_time)
    found = {"post_hz": int(counter.num_spikes) / seconds, "mean_weight": float(np.mean(synapses.w[:]))}
print(json.dumps({"loop_s": float(np.median(loops))} | found))
