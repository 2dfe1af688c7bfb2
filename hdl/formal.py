"""Unbounded proofs by induction, with SymbiYosys and Boolector."""

import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from amaranth import ClockDomain, Const, Module, Signal, Value
from amaranth.asserts import AnyConst
from amaranth.back import rtlil
from amaranth.lib.memory import Memory

from ..sw_model.errors import ToolError
from . import yowasp
from .processes import run_all

PROVED = "proved"
INDUCTION_DEPTH = 5  # more clocks than the synapse's pipeline has
COVER_DEPTH = 40

Part = Callable[[Module], Sequence[Signal]]


@dataclass(frozen=True)
class Obligation:
    """A `claim`, and the `parts` that must all hold for it.

    Each part adds assertions to a module of its own, and returns the signals that it leaves free. Reset is always
    free. Its cover statements must show that its assumptions leave something to prove. Signals whose names match
    `free` are cut from their logic and may take any value, which makes the problem smaller and the proof no weaker.
    """

    name: str
    claim: str
    parts: Sequence[Part]
    induction_depth: int = INDUCTION_DEPTH
    free: str = ""


@dataclass(frozen=True)
class Proof:
    """`trace` is a counterexample, as VCD."""

    name: str
    claim: str
    verdict: str
    trace: bytes | None = None


def any_constant(m: Module, name: str, bits: int) -> Signal:
    """A value that the solver chooses, and that never changes."""
    value = Signal(max(bits, 1), name=name)
    m.d.comb += value.eq(AnyConst(len(value)))
    return value


def later(m: Module, value: Value, clocks: int, init: int = 0) -> Value:
    for _ in range(clocks):
        delayed = Signal(value.shape(), init=init)
        m.d.sync += delayed.eq(value)
        value = delayed
    return value


def lookup(m: Module, table: Sequence[int], index: Value) -> Value:
    rom = Memory(shape=Const(max(table) or 1).shape(), depth=max(len(table), 2), init=table)
    m.submodules += rom
    port = rom.read_port(domain="comb")
    m.d.comb += port.addr.eq(index)
    return port.data


def prove_all(
    obligations: Sequence[Obligation],
    *,
    time_limit_s: float,
    at_once: int,
    progress: Callable[[float], None] | None = None,
) -> list[Proof]:
    tools = {"YOSYS": "yosys", "SMTBMC": "yosys-smtbmc", "WITNESS": "yosys-witness"}
    environment = os.environ | {variable: yowasp.require(tool) for variable, tool in tools.items()}
    with tempfile.TemporaryDirectory(prefix="hebbit-") as name:
        root = Path(name)
        # A tool's first call compiles it, and says so on a stream that SymbiYosys would take for its answer.
        yowasp.run("yosys", root, "-V")
        yowasp.run("boolector", root, "--version")
        (root / "boolector").symlink_to(yowasp.require("boolector"))
        environment["PATH"] = os.pathsep.join([name, environment.get("PATH", "")])

        jobs: list[list[Path]] = []
        for obligation in obligations:
            jobs.append([])
            for design in map(_design, obligation.parts):
                for mode, depth in ("prove", obligation.induction_depth), ("cover", COVER_DEPTH):
                    jobs[-1].append(
                        _job(root / f"{len(jobs)}-{len(jobs[-1])}.{mode}", design, mode, depth, obligation.free)
                    )
        folders = [folder for own in jobs for folder in own]

        def report() -> None:
            if progress:
                progress(sum((folder / "job" / "status").exists() for folder in folders) / len(folders))

        commands = dict.fromkeys(folders, (yowasp.require("sby"), "job.sby"))
        statuses = dict(zip(folders, run_all(commands, environment, time_limit_s, report, at_once), strict=True))
        return [
            _verdict(obligation, {folder: statuses[folder] for folder in own})
            for obligation, own in zip(obligations, jobs, strict=True)
        ]


def _design(part: Part) -> str:
    m = Module()
    m.domains.sync = sync = ClockDomain()
    ports = {f"{signal.name}_{index}": (signal, None) for index, signal in enumerate([sync.clk, sync.rst, *part(m)])}
    design = rtlil.convert(m, name="proof", ports=ports, emit_src=False)
    if not all(f'FLAVOR "{kind}"' in design for kind in ("assert", "cover")):
        raise ToolError("a proof has no assertion or no cover, and would say nothing")
    return design


def _job(folder: Path, design: str, mode: str, depth: int, free: str) -> Path:
    folder.mkdir()
    cut = f"flatten\ncutpoint w:{free}\nopt -fast\n" if free else ""
    (folder / "design.il").write_text(design)
    # Given each step afresh (--noincr), Boolector simplifies first, and is up to three times as fast.
    (folder / "job.sby").write_text(
        f"[options]\nmode {mode}\ndepth {depth}\n[engines]\nsmtbmc boolector -- --noincr\n"
        f"[script]\nread_rtlil design.il\nprep -top proof\n{cut}memory_map -rom-only\n[files]\ndesign.il\n"
    )
    return folder


def _verdict(obligation: Obligation, statuses: dict[Path, int | None]) -> Proof:
    """Only status 0 is a proof, and only 2 a counterexample. 4 is an induction that did not go through."""
    failures = {
        (".prove", 2): "FAILED: there is a counterexample",
        (".prove", 4): "NOT PROVED: a step of the induction fails",
        (".cover", 2): "NOT PROVED: a cover statement cannot be reached, so the proof may be empty",
    }
    for folder, status in statuses.items():
        if status is None:
            return Proof(obligation.name, obligation.claim, "NOT PROVED: the time limit was reached")
        if status:
            if (folder.suffix, status) not in failures:
                raise ToolError("SymbiYosys failed:\n" + "\n".join((folder / "log").read_text().splitlines()[-10:]))
            traces = sorted(folder.glob("job/engine_0/trace*.vcd")) if folder.suffix == ".prove" else []
            trace = traces[0].read_bytes() if traces else None
            return Proof(obligation.name, obligation.claim, failures[folder.suffix, status], trace)
    return Proof(obligation.name, obligation.claim, PROVED)
