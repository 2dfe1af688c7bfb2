"""Unbounded proofs by induction, with SymbiYosys and Boolector."""

import os
import re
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
INDUCTION_DEPTH = 5  # more clocks than any pipeline has
COVER_DEPTH = 40


@dataclass(frozen=True)
class Obligation:
    """A `claim`, and a function that adds it to a module as assertions. That returns the signals left free.

    Reset is always free. Cover statements must show that the assumptions leave something to prove.
    """

    name: str
    claim: str
    build: Callable[[Module], Sequence[Signal]]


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

        folders = [root / f"{index}-{mode}" for index in range(len(obligations)) for mode in ("prove", "cover")]
        for obligation, *pair in zip(obligations, folders[::2], folders[1::2], strict=True):
            design = _design(obligation)
            for folder, mode, depth in zip(pair, ("prove", "cover"), (INDUCTION_DEPTH, COVER_DEPTH), strict=True):
                folder.mkdir()
                (folder / "design.il").write_text(design)
                # Given each step afresh (--noincr), Boolector simplifies first, and is up to three times as fast.
                (folder / "job.sby").write_text(
                    f"[options]\nmode {mode}\ndepth {depth}\n[engines]\nsmtbmc boolector -- --noincr\n"
                    "[script]\nread_rtlil design.il\nprep -top proof\nmemory_map -rom-only\n[files]\ndesign.il\n"
                )

        def report() -> None:
            if progress:
                progress(sum((folder / "job" / "status").exists() for folder in folders) / len(folders))

        commands = dict.fromkeys(folders, (yowasp.require("sby"), "job.sby"))
        statuses = run_all(commands, environment, time_limit_s, report, at_once)
        for folder, status in zip(folders, statuses, strict=True):
            if status not in (0, 2, 4, None):
                raise ToolError("SymbiYosys failed:\n" + "\n".join((folder / "log").read_text().splitlines()[-10:]))
        return [
            _verdict(obligation, folder, proof, cover)
            for obligation, folder, proof, cover in zip(
                obligations, folders[::2], statuses[::2], statuses[1::2], strict=True
            )
        ]


def _design(obligation: Obligation) -> str:
    m = Module()
    m.domains.sync = sync = ClockDomain()
    free = obligation.build(m)
    ports = {f"{signal.name}_{index}": (signal, None) for index, signal in enumerate([sync.clk, sync.rst, *free])}
    design = rtlil.convert(m, name="proof", ports=ports, emit_src=False)
    if not all(re.search(f'FLAVOR "{kind}"', design) for kind in ("assert", "cover")):
        raise ToolError(f"the proof {obligation.name!r} has no assertion or no cover, and would say nothing")
    return design


def _verdict(obligation: Obligation, folder: Path, proof: int | None, cover: int | None) -> Proof:
    """Only status 0 is a proof, and only 2 a counterexample. 4 is an induction that did not go through."""
    verdict = PROVED
    if proof == 2:
        verdict = "FAILED: there is a counterexample"
    elif proof == 4:
        verdict = "NOT PROVED: a step of the induction fails"
    elif None in (proof, cover):
        verdict = "NOT PROVED: the time limit was reached"
    elif cover:
        verdict = "NOT PROVED: a cover statement cannot be reached, so the proof may be empty"
    traces = [path.read_bytes() for path in sorted(folder.glob("job/engine_0/trace*.vcd"))]
    return Proof(obligation.name, obligation.claim, verdict, next(iter(traces), None))
