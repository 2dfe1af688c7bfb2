"""The cocotb test. Several simulators run it at once, each in a folder of its own, and share out the jobs."""

import json
import pickle
from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import Timer

from .driver import Driver


@cocotb.test()
async def run_jobs(harness: Any) -> None:
    shared = Path.cwd().parent
    design, jobs = pickle.loads((shared / "jobs.pickle").read_bytes())
    driver = Driver(harness, design, Path("progress"))
    results = {}
    await Timer(1, "ns")  # Icarus 11 cuts a signal off from its readers if it is written at time 0
    for index, job in enumerate(jobs):
        try:
            (shared / f"{index}.taken").touch(exist_ok=False)
        except FileExistsError:
            continue
        results[index] = await driver.run(job)
    Path("results.json").write_text(json.dumps(list(results.items())))
