import json
import sys
from pathlib import Path

from . import synapse

WORKLOADS = {"pairing": synapse.pairing_sweep, "mismatch": synapse.spread, "synapse-area": synapse.area}

(name,) = sys.argv[1:]
if name not in ("all", *WORKLOADS):
    sys.exit(f"unknown workload {name!r}; choose from all, {', '.join(WORKLOADS)}")
folder = Path("build/bench")
folder.mkdir(parents=True, exist_ok=True)
for workload in WORKLOADS if name == "all" else [name]:
    report = json.dumps(WORKLOADS[workload](), indent=2)
    (folder / f"{workload}.json").write_text(report + "\n")
    print(workload, report)
