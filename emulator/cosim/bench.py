"""The cocotb test. Several simulators run it at once, each in a folder of its own, and share out the jobs."""

import pickle
from pathlib import Path
from typing import Any

import cocotb

from .driver import Driver


@cocotb.test()
async def run_jobs(harness: Any) -> None:
    shared = Path.cwd().parent
    design, jobs = pickle.loads((shared / "jobs.pickle").read_bytes())
    driver = Driver(harness, design, Path("progress"))
    results = {}
    for index, job in enumerate(jobs):
        try:
            (shared / f"{index}.taken").touch(exist_ok=False)
        except FileExistsError:
            continue
        results[index] = await driver.run(job)
    Path("results.pickle").write_bytes(pickle.dumps(results))
