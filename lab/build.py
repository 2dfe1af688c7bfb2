"""Building a bitstream, and its report."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..hdl.board import build as flow
from ..hdl.board.boards import find_board
from ..hdl.core.shape import CoreShape
from ..sw_model.quantities import whole
from .files import Output


@dataclass(frozen=True)
class Built:
    result: flow.Build
    seed: int
    folder: Path

    @property
    def bitstream(self) -> Path | None:
        return self.folder / self.result.bitstream if self.result.bitstream else None

    def summary(self) -> dict[str, Any]:
        """What `--json` prints. `fmax_mhz` is null if nothing was routed."""
        result = self.result
        return {
            "bitstream": self.bitstream,
            **{name: taken for name, (taken, _) in result.used.items()},
            "fmax_mhz": result.fmax_mhz,
            "clock_mhz": result.board.clock_mhz,
            "available": {name: available for name, (_, available) in result.used.items()},
            "failure": result.failure,
            "board": result.board.name,
            "core": result.core.describe(),
            "bits_a_synapse": result.core.synapse_bits,
            "seed": self.seed,
        }


def build(
    board: str,
    core: CoreShape | None = None,
    *,
    out: str | Path | None = None,
    seed: int = 1,
    step: Callable[[str], None] = lambda name: None,
) -> Built:
    """Build the `core`, or the board's default one, into the folder `out`, which is by default build/BOARD.

    A design that does not fit, or misses timing, has a `failure`. Its files go into `out`/failed, so that a
    bitstream there stays with its own sources and report.
    """
    chosen, seed = find_board(board), whole(seed, "seed", 0, 2**31 - 1)
    folder = Output(Path("build", board) if out is None else out)
    result = flow.build(chosen, core or chosen.core, seed=seed, step=step)
    if result.failure:
        folder = Output(folder.folder / "failed")
    built = Built(result, seed, folder.folder)
    for name, content in result.files.items():
        folder.file(name, content)
    folder.record("build", built.summary())
    return built
