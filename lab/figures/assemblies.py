"""The assembly network: its raster, its assemblies' rates, its weights, and its controls."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .network import raster
from .style import COLOURS, GREY, page, styled

if TYPE_CHECKING:
    from ..experiments.orchestrated import Memory
    from ..experiments.presentations import Shown

_CELLS_EACH, _BIN_MS = 40, 100


@styled()
def assemblies_figure(
    shapes: dict[str, NDArray],
    cues: list[NDArray],
    memory: "Memory",
    runaway: dict[str, NDArray],
    kept: dict[str, NDArray],
) -> Figure:
    """`runaway` has rates in each second, and `kept` delay activity as [before, after][shape], under each condition."""
    figure, each = page(8.4), len(cues) // len(shapes)
    top, middle, bottom = figure.subfigures(3, 1, squeeze=False, height_ratios=[0.7, 3.3, 4])[:, 0]
    for number, (axes, (name, shape)) in enumerate(zip(top.subplots(1, len(shapes)), shapes.items(), strict=True)):
        strip = np.hstack([np.pad(image, 3) for image in (shape, *cues[each * number :][:each])])
        axes.imshow(strip, cmap=ListedColormap(["white", COLOURS[number]]), interpolation="nearest")
        axes.set(title=f"{name}, and its cues", frame_on=False, xticks=[], yticks=[])
    panels = middle.subplots(2, 2, sharex="col", sharey="row", height_ratios=[3, 2])
    _activity(panels[:, 0], memory.learning, memory.assemblies, 1, "the end of learning")
    _activity(panels[:, 1], memory.cued, memory.assemblies, each, "recall from cues")
    panels[0, 0].set(yticks=_CELLS_EACH * (np.arange(len(shapes)) + 0.5), yticklabels=list(shapes))
    panels[1, 0].set(ylabel="assembly's rate (Hz)")

    (course, blocks, spread), (recall, rates, memories) = bottom.subplots(2, 3)
    shares = [right.sum() / max(len(right), 1) for right in memory.recalled()]
    recall.bar(["partial", "distorted"], shares, 0.5, color=GREY)
    recall.axhline(1 / len(shapes), color="black", linestyle=":")
    recall.set(ylim=(0, 1), ylabel="share of cues", title="the right assembly is recalled")
    _delay_activity(course, memory)
    picture = blocks.imshow(memory.blocks, vmin=0)
    bottom.colorbar(picture, ax=blocks)
    letters = [name[:2] for name in shapes]
    blocks.set(xticks=range(4), xticklabels=letters, yticks=range(4), yticklabels=letters, xlabel="to", ylabel="from")
    blocks.set(title="mean weight between assemblies")
    for (label, values), colour in zip(memory.samples.items(), ("black", COLOURS[4]), strict=True):
        spread.hist(values, np.linspace(0, 1.5, 61), histtype="step", color=colour, label=label, log=True)
    spread.set(xlabel="excitatory weight", ylabel="synapses", title="at the end")
    for (label, values), colour in zip(runaway.items(), ("black", COLOURS[4]), strict=True):
        rates.plot(np.arange(len(values)) + 0.5, values, color=colour, label=label)
    rates.set(xlabel="time (s)", ylabel="mean rate (Hz)", yscale="log", ylim=(3, 300), title="control")
    for (label, values), colour in zip(kept.items(), ("black", COLOURS[4]), strict=False):
        memories.plot(values, "o-", color=colour, markersize=3)[0].set_label(label)
    memories.set(xticks=[0, 1], xticklabels=["learned", "after new images"], xlim=(-0.3, 1.5), ylim=(0, 28))
    memories.set(ylabel="delay activity (Hz)", title="control", visible=bool(kept))
    for axes in spread, rates, *[memories] * bool(kept):
        axes.legend(fontsize=6, loc="upper right")
    return figure


def _activity(column: NDArray, shown: "Shown", assemblies: NDArray, images_each: int, title: str) -> None:
    (cells, rates), times, ids = column, shown.spikes[0], shown.spikes[1].astype(int)
    edges = (
        np.arange(np.floor(times.min(initial=shown.edges_ms.max()) / _BIN_MS), times.max(initial=0) / _BIN_MS) * _BIN_MS
    )
    for number, (assembly, colour) in enumerate(zip(assemblies, COLOURS, strict=False)):
        some = np.flatnonzero(assembly)[:_CELLS_EACH]
        own = np.isin(ids, some)
        raster(cells, times[own] / 1000, _CELLS_EACH * number + np.searchsorted(some, ids[own]), colour, 0.45)
        if len(edges) > 1:
            counts = np.histogram(times[assembly[ids]], edges)[0]
            rates.stairs(counts * 1000 / _BIN_MS / max(assembly.sum(), 1), edges / 1000, color=colour, baseline=None)
    for (on, off, *_), image in zip(shown.edges_ms, shown.images, strict=True):
        if len(edges) and on >= edges[0]:
            cells.plot(
                [on / 1000, off / 1000],
                [-6, -6],
                color=COLOURS[image // images_each],
                linewidth=4,
                solid_capstyle="butt",
            )
    cells.set(title=f"{title} (bars: what is shown)")
    rates.set(xlabel="time (s)")
    rates.locator_params("x", nbins=5)


def _delay_activity(axes: Axes, memory: "Memory") -> None:
    shown = memory.learning[memory.learning.lengths_s[:, 1] > 0.2]
    rates, times = shown.delay_rates(memory.assemblies), shown.edges_ms[:, 2] / 1000
    own = rates[np.arange(len(rates)), shown.images]
    axes.plot(
        times, (rates.sum(axis=1) - own) / (rates.shape[1] - 1), ".", color=GREY, markersize=1.5, label="the others"
    )
    axes.scatter(times, own, 2, np.array(COLOURS)[shown.images])
    axes.set(
        xlabel="time (s)", ylabel="rate (Hz)", title="delay activity of the shown\nassembly, and the others (grey)"
    )
