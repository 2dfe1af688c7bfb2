"""Given spikes through trace synapses in the engine, and then through the RTL, one synapse after another."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...sw_model.binary.model import merge_trains
from ...sw_model.errors import InputError
from ...sw_model.trace import TraceRecord
from ...sw_model.trace.record import SALT_STEPS
from ..cosim.outcome import Outcome, Score
from ..network.replaying import replay_network
from ..network.traced import Traced
from ..progress import Progress
from ..spikes import Events

_LOOKS, _SYNAPSES_A_BATCH = 16, 200


def replay_traced(
    record: TraceRecord,
    pre: Events,
    post: Events,
    *,
    pairs: Any = None,
    sim: str = "none",
    waves: bool = False,
    progress: Progress | None = None,
) -> tuple[Traced, Outcome | None]:
    """Run until every spike has been learned from. The RTL's weights are compared at the end, and on the way."""
    network, synapses, ticks = replay_network(record, pre, post, pairs)
    if sim != "none" and record.spread and len(np.unique(synapses.pairs[0])) < len(synapses):
        raise InputError(
            "the RTL is one synapse, which no other's changes can spread to; give one post unit, or --sim none"
        )
    if sim == "none":
        network.run(ms=ticks * record.tick_ms, progress=progress)
        return synapses, None

    from ...hdl.trace.export import trace_verilog
    from ..cosim.design import Bus, Design
    from ..cosim.scoreboard import score
    from ..cosim.simulation import simulation
    from ..cosim.vectors import spike_vectors

    looks, levels = np.unique(np.linspace(0, ticks - 1, _LOOKS).astype(np.int64)), []
    for look in looks.tolist():
        network.run(ms=(look + 1 - network.clock.now) * record.tick_ms)
        levels.append(synapses.levels.ravel())
    design = replace(Design.of(trace_verilog(record)), response=Bus({"weight": record.weight_bits}))
    total, ids = Score(), list(enumerate(zip(*synapses.pairs, strict=True)))
    with simulation(design, sim, waves=waves) as rtl:
        for first in range(0, len(ids), _SYNAPSES_A_BATCH):
            jobs, wanted = [], []
            for number, (row, column) in ids[first : first + _SYNAPSES_A_BATCH]:
                trains = pre.train(row), post.train(column)
                last = max(each.max(initial=0) for each in trains) + max(record.delays)  # nothing changes after it
                last = ticks - 1 if record.spread else last
                read = np.r_[looks[looks < last], last]
                visited = merge_trains(*trains, also=read)
                salt = {"salt": (synapses.key + int(row) * SALT_STEPS[0] + int(column) * SALT_STEPS[1]) % 2**32}
                jobs.append(
                    spike_vectors(
                        design, *visited, reads=np.isin(visited[0], read), steady=salt if record.random else {}
                    )
                )
                expected = np.array([each[number] for each in (*levels[: len(read) - 1], levels[-1])])
                wanted.append((f"synapse {pre.units[row]} -> {post.units[column]}", expected, read))

            def report(part: float, first: int = first, count: int = len(jobs)) -> None:
                if progress:
                    progress((first + part * count) / len(ids))

            for readings, (name, expected, read) in zip(rtl.run(jobs, report), wanted, strict=True):
                total += score(design.response, readings, {"weight": expected}, read).of(name)
        return synapses, rtl.outcome(total)
