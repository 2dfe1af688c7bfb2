"""Pairing counts from the RTL, with its integrators held to the model on the way."""

from collections.abc import Sequence

from ...sw_model.binary import BinaryRecord
from ...sw_model.binary.model import BinarySynapse
from ...sw_model.binary.pairing import pairing_spikes
from ...sw_model.quantities import show
from ..cosim.design import Design
from ..cosim.outcome import Outcome, Score
from ..cosim.scoreboard import score
from ..cosim.simulation import simulation
from ..progress import Progress
from .design import synapse_design
from .pairing_bench import Paired, PairingJob


def pair_in_rtl(
    record: BinaryRecord,
    protocols: Sequence[tuple[int, int]],
    most: int,
    *,
    sim: str,
    design: Design | None = None,
    waves: bool = False,
    time_limit_s: float | None = None,
    progress: Progress | None = None,
) -> tuple[list[Paired], Outcome]:
    """What our RTL, or another `design`, did for each (period, tdiff) in ticks; and the score of all its readings."""
    design, distinct, total = design or synapse_design(record), list(dict.fromkeys(protocols)), Score()
    jobs = [PairingJob(*each, most, max(record.ltp.window, record.ltd.window)) for each in distinct]
    with simulation(design, sim, waves=waves, time_limit_s=time_limit_s) as rtl:
        results: dict[tuple[int, int], Paired] = dict(zip(distinct, rtl.run(jobs, progress), strict=True))
        for (period, tdiff), result in results.items():
            count = len(result["readings"])
            ticks, pre, post = (column[:count] for column in pairing_spikes(period, tdiff, count))
            model, ticks = BinarySynapse(record), ticks + result["start"]
            model.state = int(tdiff < 0)
            name = f"tdiff {show(tdiff * record.tick_ms)} ms every {show(period * record.tick_ms)} ms"
            total += score(design.response, result["readings"], model.run(ticks, pre, post), ticks).of(name)
        return [results[protocol] for protocol in protocols], rtl.outcome(total)
