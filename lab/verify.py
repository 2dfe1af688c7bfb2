"""Checking a block's Verilog, ours or anyone's, against the model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..emulator.binary.coverage import FLIP
from ..emulator.binary.design import synapse_design
from ..emulator.binary.scenes import random_check
from ..emulator.blocks import conductance, history, short_term
from ..emulator.cosim.check import Check
from ..emulator.cosim.coverage import Coverage
from ..emulator.cosim.design import Design
from ..emulator.cosim.outcome import Outcome, Score
from ..emulator.cosim.testbench import plain_testbench
from ..emulator.cosim.user_design import user_design
from ..emulator.progress import Progress
from ..emulator.trace import scenes as trace_scenes
from ..hdl.export import block_verilog
from ..hdl.verilog import Export
from ..sw_model.binary import BinaryRecord, HalfRecord, quantise
from ..sw_model.binary.rule import MAX_BITS
from ..sw_model.conductance import ConductanceRecord
from ..sw_model.errors import InputError
from ..sw_model.history import HistoryRecord
from ..sw_model.quantities import Number, as_seed, positive, whole
from ..sw_model.rules import Block
from ..sw_model.short_term import ShortTermRecord
from ..sw_model.trace import TraceRecord
from .files import Output
from .proofs import Proofs
from .records import binary_only, describe

_CHECKS: dict[type, Callable[..., tuple[Check, Coverage]]] = {
    TraceRecord: trace_scenes.random_check,
    ShortTermRecord: short_term.random_check,
    HistoryRecord: history.random_check,
    ConductanceRecord: conductance.random_check,
}
_GATE_LEVEL_PATIENCE = 4000  # ticks: a netlist simulates some twenty times more slowly


@dataclass(frozen=True)
class Run:
    outcome: Outcome
    coverage: Coverage


@dataclass(frozen=True)
class Verification:
    """`runs` has the designs that were simulated, by name. They stop at the first that differs from the model."""

    records: list[Block]
    seed: int
    runs: dict[str, Run]
    proofs: Proofs | None = None

    @property
    def record(self) -> Block:
        return self.records[0]

    @property
    def score(self) -> Score:
        return sum((run.outcome.score.of(name) for name, run in self.runs.items()), Score())

    @property
    def agree(self) -> bool:
        proved = self.proofs is None or self.proofs.hold
        return proved and all(run.outcome.score.agree and run.coverage.full for run in self.runs.values())

    @property
    def outcome(self) -> Outcome:
        """All the runs as one, with the waveform of a mismatch."""
        return replace(list(self.runs.values())[-1].outcome, score=self.score)

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        coverage = {
            name: {"full": run.coverage.full, "hits": run.coverage.hits, "waived": run.coverage.waived}
            for name, run in self.runs.items()
        }
        facts = {"agree": self.agree, **self.outcome.summary(), "seed": self.seed, "coverage": coverage}
        return facts | {"parameters": describe(self.record)} | (self.proofs.summary() if self.proofs else {})

    def save(self, out: Output) -> None:
        rows = (
            (name, bin, hits, run.coverage.waived.get(bin))
            for name, run in self.runs.items()
            for bin, hits in run.coverage.hits.items()
        )
        out.table("coverage", ["design", "bin", "hits", "waived"], rows)
        out.record("verify", self.summary())
        if self.proofs:
            self.proofs.save(out)


def verify(
    record: Block | None = None,
    *others: Block,
    sim: str = "icarus",
    seed: int = 0,
    rounds: int = 3,
    dut: Sequence[str | Path] = (),
    top: str | None = None,
    netlist: bool = False,
    time_limit_s: Number | None = None,
    progress: Progress | None = None,
) -> Verification:
    """Seeded, constrained-random co-simulation.

    It runs our Verilog with `record` as constants, and then with parameter ports; or with `netlist`, what Yosys
    makes of the former for an iCE40; or the files of a `dut`, through the six ports alone. Any `others`
    are blocks that are checked after ours. A `dut` has 60 s unless you give a time limit.
    """
    record = record or quantise()
    seed, rounds = as_seed(seed), whole(rounds, "rounds", 1, 1000)
    time_limit_s, others = (60 if dut and time_limit_s is None else time_limit_s), () if dut else others
    if top and not dut:
        raise InputError("--top names a module in the files of --dut")
    limit = None if time_limit_s is None else float(positive(time_limit_s, "time_limit_s"))
    if dut and netlist:
        raise InputError("--netlist is for our own Verilog, and does not go with --dut")
    designs: dict[str, tuple[Design, Block]]
    if dut:
        designs = {"your design": (user_design(dut, top), binary_only(record, "--dut"))}
    elif netlist:
        designs = {"netlist": (Design.synthesised(block_verilog(record)), record)}
    elif not isinstance(record, BinaryRecord):
        designs = {"constants": (Design.of(block_verilog(record)), record)}
    else:
        roomy = replace(record, ltp=_roomy(record.ltp), ltd=_roomy(record.ltd))
        designs = {"constants": (synapse_design(record), record), "ports": (synapse_design(roomy, tunable=True), roomy)}

    for other in others:
        export = block_verilog(other)
        designs[export.module] = (Design.synthesised if netlist else Design.of)(export), other

    runs: dict[str, Run] = {}
    for name, (design, parameters) in designs.items():
        options = {"patience": _GATE_LEVEL_PATIENCE} if netlist else {}
        check, coverage = _random_check(design, parameters, seed=seed, rounds=rounds, **options)
        if dut and (stuck := [bin for bin in coverage.waived if bin.endswith(FLIP)]):
            raise InputError(
                f"with these parameters no burst of spikes brings about {stuck[0]}, so `state` would show nothing; "
                "lower the threshold or the leak"
            )
        report = progress and (lambda fraction: progress((len(runs) + fraction) / len(designs)))
        runs[name] = Run(check.run(sim, time_limit_s=limit, progress=report), coverage)
        if not runs[name].outcome.score.agree:
            break
    return Verification([record, *others], seed, runs)


def testbench(record: Block, export: Export, *, seed: int = 0) -> str:
    """A self-checking bench in plain Verilog for an `export` of `record`, with one round of `verify`'s stimulus."""
    if "tick" not in export.inputs:
        raise InputError("the bench drives the tick port, so --testbench does not go with --clock-mhz")
    return plain_testbench(_random_check(Design.of(export), record, seed=seed, rounds=1)[0])


def _random_check(design: Design, record: Block, *, seed: int, rounds: int, **options: int) -> tuple[Check, Coverage]:
    if isinstance(record, BinaryRecord):
        return random_check(design, record, seed=seed, rounds=rounds, **options)
    return _CHECKS[type(record)](design, record, seed=seed, rounds=rounds)


def _roomy(half: HalfRecord) -> HalfRecord:
    """With room for a threshold of several samples, so that the ports can bring every situation about."""
    bits = min(max(half.bits, half.peak.bit_length() + 3), MAX_BITS - half.leak_shift)
    return replace(half, bits=bits, window=max(half.window, 1 if half.table else 2))
