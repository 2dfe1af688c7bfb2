"""Hebbian, heterosynaptic, transmitter-induced and slow plasticity together form memories that stay."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...emulator.network import Network
from ...emulator.progress import Progress
from ...sw_model.errors import unknown
from ..resumable import Resumable
from .assemblies import SETS, Parameters, assembly_network, bars, cues, shapes
from .findings import Check, Findings
from .presentations import Phase, Shown, mean_over, present

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Learning, more of it with brief stimuli, and cues.
PROTOCOLS = {
    "2018": [Phase(1800, 1, 2, 10), Phase(1800, 0.2, 5, 10), Phase(1800, 0.2, 5, 10)],
    "2015": [Phase(3600, 1, 2, 50), Phase(3600, 1, 20, 50), Phase(3600, 0.2, 20, 50)],
}
QUICK = [Phase(250, 1, 2, 10), Phase(100, 0.2, 0.3, 1, least_off_s=0.9)]
RUNAWAY, NEW_IMAGES, REMINDER = Phase(8, 1, 0.5, 1), Phase(240, 1, 2, 1), Phase(60, 0.2, 0.5, 1, least_off_s=1.5)
SHAPES, LATE = list(shapes().values()), 0.3


@dataclass(frozen=True)
class Memory:
    """`blocks` is the mean weight from each assembly to each at the end, and `samples` are weights then."""

    learning: Shown
    cued: Shown
    assemblies: NDArray[np.bool_]
    blocks: NDArray[np.float64]
    samples: dict[str, NDArray[np.float64]]
    overwritten: NDArray[np.float64] | None

    def recalled(self) -> list[NDArray[np.bool_]]:
        """For the partial cues, and for the distorted ones: whether each left its own assembly the most active.

        A cue counts only if it had to displace another memory, and the next one left time to see that.
        """
        shown = self.cued
        (shape, version), winner = np.divmod(shown.images, 4), shown.delay_rates(self.assemblies).argmax(axis=1)
        seen = shown.lengths_s[:, 1] > 0.2
        counts = seen & (np.roll(np.where(seen, winner, shape), 1) != shape)
        return [(winner == shape)[counts & (version // 2 == kind)] for kind in range(2)]


def spontaneous(given: Parameters, seed: int) -> list[float]:
    """The reference rates come from today's Auryn, whose threshold has 5 ms under either set of parameters."""
    network = assembly_network(replace(given, tau_threshold_ms=5), seed)
    network.run(seconds=given.spontaneous_s, threads=1)
    return [network[name].spike_count / len(network[name]) / given.spontaneous_s for name in "ei"]


def early_rates(runs: Resumable, given: Parameters, seed: int, **rule: Any) -> NDArray[np.float64]:
    """Of the excitatory cells, in each of the first seconds of learning."""
    network, shown = present(runs, assembly_network(given, seed, **rule), given, RUNAWAY, SHAPES, given.extra_hz)
    return np.bincount((shown.spikes[0] // 1000).astype(int), minlength=RUNAWAY.seconds) / len(network["e"])


def after_new_images(runs: Resumable, network: Network, given: Parameters, learning: Shown) -> NDArray[np.float64]:
    """Each assembly's delay activity after its shape: at the end of learning, and after a spell of other images."""
    network = present(runs, network, given, NEW_IMAGES, bars(), given.extra_hz)[0]
    reminded, assemblies = (
        present(runs, network, given, REMINDER, SHAPES, given.extra_hz)[1],
        learning.late(LATE).assemblies(4),
    )
    return np.array([delay_activity(shown, assemblies).diagonal() for shown in (learning.late(LATE), reminded)])


def remember(runs: Resumable, given: Parameters, seed: int, phases: list[Phase], *, overwrite: bool) -> Memory:
    network, learning = present(runs, assembly_network(given, seed), given, phases[0], SHAPES, given.extra_hz)
    overwritten = after_new_images(runs, network.copy(), given, learning) if overwrite else None
    for phase in phases[1:-1]:
        network = present(runs, network, given, phase, SHAPES, given.extra_hz)[0]
    network, cued = present(runs, network, given, phases[-1], cues(seed), given.cue_hz)

    assemblies, recurrent, inputs = learning.late(LATE).assemblies(4), network["e_to_e"], network["input_to_e"]
    (pre, post), weights = recurrent.pairs, recurrent.weights
    blocks = np.array([mean_over(weights, assemblies[:, post] & assembly[pre]) for assembly in assemblies])
    samples = {"w": np.r_[weights, inputs.weights], "w_ref": np.r_[recurrent.references, inputs.references]}
    return Memory(learning, cued, assemblies, blocks, samples, overwritten)


def forget(runs: Resumable, given: Parameters, seed: int, phase: Phase) -> NDArray[np.float64]:
    network = assembly_network(given, seed, consolidation=False)
    network, learning = present(runs, network, given, phase, SHAPES, given.extra_hz)
    return after_new_images(runs, network, given, learning)


def delay_activity(shown: Shown, assemblies: NDArray[np.bool_]) -> NDArray[np.float64]:
    """[shape that was shown][assembly]"""
    return np.array([mean_over(shown.rates(shape)[1], assemblies) for shape in range(len(SHAPES))])


def experiment(
    *, quick: bool, seed: int, parameters: str = "2018", folder: Path | None = None, progress: Progress | None = None
) -> Findings:
    """Consolidation takes longer than a `quick` run, so that leaves its control out."""
    if (given := SETS.get(name := str(parameters))) is None:
        raise unknown("set of parameters", parameters, SETS)
    phases = QUICK if quick else PROTOCOLS[name]
    control_phases = [] if quick else [phases[0], *[NEW_IMAGES, REMINDER] * 2]
    runs = Resumable(folder, sum(phase.seconds for phase in [*phases, *control_phases, RUNAWAY, RUNAWAY]), progress)

    def controls() -> tuple:
        runaway = {
            "the whole rule": early_rates(runs, given, seed),
            "the triplet rule alone": early_rates(runs, given, seed, beta=0, delta=0),
        }
        return spontaneous(given, seed), runaway, None if quick else forget(runs, given, seed, phases[0])

    memory, (rates, runaway, forgotten) = runs.together(
        partial(remember, runs, given, seed, phases, overwrite=not quick), controls
    )
    checks = [
        Check.near(f"before any stimulus: {kind} rate (Hz)", rate, reference, 0.15)
        for kind, rate, reference in zip(("excitatory", "inhibitory"), rates, given.spontaneous_hz, strict=True)
    ]
    activity = delay_activity(memory.learning.late(LATE), memory.assemblies)
    for number, (shape, row) in enumerate(zip(shapes(), activity, strict=True)):
        others = np.delete(row, number).mean()
        checks += [
            Check.at_least(
                f"{shape}: delay activity of its {memory.assemblies[number].sum():,} cells (Hz)", row[number], 8
            ),
            Check.under(f"{shape}: the other assemblies' mean, of that", others / max(row[number], 1e-9), 1 / 3),
        ]
    for kind, right in zip(("partial", "distorted"), memory.recalled(), strict=True):
        checks.append(
            Check.at_least(
                f"share of {len(right)} {kind} cues that recall their shape", right.sum() / max(len(right), 1), 0.8
            )
        )
    whole, alone = (each[-2:].mean() for each in runaway.values())
    checks.append(Check.at_least("rate under the triplet rule alone, of that under the whole rule", alone / whole, 4))
    kept = {}
    if memory.overwritten is not None:
        kept = {"consolidation": memory.overwritten, "none": forgotten}
        checks += [
            Check.at_least("after new images: the weakest delay activity (Hz)", memory.overwritten[1].min(), 8),
            Check.at_least("with no consolidation: the weakest before them", forgotten[0].min(), 8),
            Check.under("with no consolidation: the weakest after them", forgotten[1].min(), 8),
        ]
    figure = partial(_figure, cues(seed), memory, runaway, kept)
    return Findings("orchestrated", {"seed": seed, "quick": quick, "parameters": name}, checks, figure)


def _figure(*results: Any) -> "Figure":
    from ..figures.assemblies import assemblies_figure

    return assemblies_figure(shapes(), *results)
