"""What an export costs on an iCE40 HX8K."""

import json
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from . import yowasp
from .verilog import Export


@dataclass(frozen=True)
class Cost:
    """Logic cells (a LUT4, a carry and a flip-flop each), and the routed clock for each placement seed."""

    cells: int
    fmax_mhz: list[float]


def ice40_cost(export: Export, seeds: Iterable[int] = range(1, 6)) -> Cost:
    with tempfile.TemporaryDirectory(prefix="hebbit-") as name:
        folder = Path(name)
        (folder / "design.v").write_text(export.text)
        yowasp.run("yosys", folder, "-q", "-p", f"synth_ice40 -top {export.module} -json design.json", "design.v")
        reports = []
        for seed in seeds:
            options = f"--hx8k --package ct256 --freq 100 --timing-allow-fail --seed {seed}"
            yowasp.run("nextpnr-ice40", folder, *options.split(), "--json", "design.json", "--report", "report.json")
            reports.append(json.loads((folder / "report.json").read_text()))
    clocks = [min(clock["achieved"] for clock in report["fmax"].values()) for report in reports]
    return Cost(reports[0]["utilization"]["ICESTORM_LC"]["used"], clocks)
