import json
import sys
from functools import partial
from pathlib import Path

from . import commands, core, glm, networks, orchestrated, owl, synapse, traces, workloads

WORKLOADS = {"pairing": synapse.pairing_sweep, "mismatch": synapse.spread, "synapse-area": synapse.area}
WORKLOADS |= {"start-up": networks.start_up, "replay": networks.an_hour_of_replay}
WORKLOADS |= {
    name: partial(traces.against_peers if work.triplet else networks.against_brian2, name)
    for name, work in workloads.WORKLOADS.items()
}
WORKLOADS |= {"trace-area": traces.area, "orchestrated": orchestrated.against_auryn, "owl": owl.against_brian2}
WORKLOADS |= {"core-ecp5": partial(core.on_board, "ulx3s"), "core-ice40": partial(core.on_board, "icebreaker")}
WORKLOADS |= {"core-rtl": core.against_cocotb, "commands": commands.every_command}
WORKLOADS |= {"glm": glm.against_peers, "glm-small": partial(glm.against_peers, 10**4, 20, -2.5)}
WORKLOADS |= {"glm-wide": partial(glm.against_peers, 200_000, 100, -3)}

(name,) = sys.argv[1:]
if name not in ("all", *WORKLOADS):
    sys.exit(f"unknown workload {name!r}; choose from all, {', '.join(WORKLOADS)}")
folder = Path("build/bench")
folder.mkdir(parents=True, exist_ok=True)
for workload in WORKLOADS if name == "all" else [name]:
    report = json.dumps(WORKLOADS[workload](), indent=2)
    (folder / f"{workload}.json").write_text(report + "\n")
    print(workload, report)
