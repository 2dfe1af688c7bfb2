"""Pairing counts from the RTL, with its integrators held to the model on the way."""

from collections.abc import Sequence

from ...sw_model.binary import BinaryRecord
from ...sw_model.binary.model import BinarySynapse
from ...sw_model.binary.pairing import pairing_spikes
from ...sw_model.quantities import show
from ..cosim.outcome import Outcome, Progress, Score
from ..cosim.scoreboard import score
from ..cosim.simulation import simulation
from .design import synapse_design
from .pairing_bench import PairingJob


def count_pairings_in_rtl(
    record: BinaryRecord,
    protocols: Sequence[tuple[int, int]],
    most: int,
    *,
    sim: str,
    waves: bool = False,
    progress: Progress | None = None,
) -> tuple[list[list[int]], Outcome]:
    """For each (period, tdiff) in ticks, the pairings on which the bit changed; and the score of all readings."""
    design, distinct, total = synapse_design(record), list(dict.fromkeys(protocols)), Score()
    with simulation(design, sim, waves=waves) as rtl:
        results = dict(zip(distinct, rtl.run([PairingJob(*each, most) for each in distinct], progress), strict=True))
        for (period, tdiff), result in results.items():
            readings = len(result.readings)
            ticks, pre, post = (column[:readings] for column in pairing_spikes(period, tdiff, readings))
            model = BinarySynapse(record)
            model.state = int(tdiff < 0)
            name = f"tdiff {show(tdiff * record.tick_ms)} ms every {show(period * record.tick_ms)} ms"
            total += score(design.response, result.readings, model.run(ticks, pre, post), ticks).of(name)
        return [results[protocol].flips for protocol in protocols], rtl.outcome(total)
