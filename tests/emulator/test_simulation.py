"""A simulation must not be able to pass falsely."""

import os
from dataclasses import replace

import numpy as np
import pytest

from hebbit.emulator.binary.design import synapse_design
from hebbit.emulator.cosim import simulators
from hebbit.emulator.cosim.design import Bus
from hebbit.emulator.cosim.outcome import Score
from hebbit.emulator.cosim.scoreboard import score
from hebbit.emulator.cosim.simulation import passed, simulation
from hebbit.emulator.cosim.vectors import Vectors
from hebbit.sw_model.binary import quantise
from hebbit.sw_model.errors import ToolError


def test_no_output_is_unknown_after_reset(sim):
    design = synapse_design(quantise())
    with simulation(design, sim) as rtl:
        (readings,) = rtl.run([Vectors.of(design, {"rst": np.array([1, 0, 0, 0, 0])})])
    assert readings == ["0" * 37] * 5


def test_an_unknown_bit_is_a_mismatch_and_not_a_zero():
    result = score(
        Bus({"state": 1, "level": 2}), ["000", "0X0"], {"state": np.zeros(2, int), "level": np.zeros(2, int)}, [4, 9]
    )
    assert (result.compared, result.mismatches) == (4, 1)
    assert str(result.first) == "tick 9: level is X in the RTL, and the model expects 0"


def test_comparing_nothing_is_not_agreement():
    assert not Score().agree
    with simulation(synapse_design(quantise()), "icarus") as rtl, pytest.raises(ToolError, match="nothing"):
        rtl.run([])


def test_verilog_that_breaks_after_a_green_run_fails(sim):
    design = synapse_design(quantise())
    with simulation(design, sim) as rtl:
        assert rtl.run([Vectors([1], [1], [True])]) == [["0" * 37]]
    broken = replace(design, sources={name: text.replace("endmodule", "", 1) for name, text in design.sources.items()})
    with pytest.raises(ToolError, match=r"hebbit_synapse.v:\d+"), simulation(broken, sim):
        pass


def test_a_simulation_that_ends_early_fails():
    design = synapse_design(quantise())
    early = {
        name: text.replace("endmodule", "initial #50 $finish; endmodule", 1) for name, text in design.sources.items()
    }
    with simulation(replace(design, sources=early), "icarus") as rtl, pytest.raises(ToolError, match="did not finish"):
        rtl.run([Vectors([1], [100], [True])])


def test_a_stray_test_filter_does_not_skip_the_bench(monkeypatch):
    monkeypatch.setenv("COCOTB_TEST_FILTER", "nothing")
    with simulation(synapse_design(quantise()), "icarus") as rtl:
        assert rtl.run([Vectors([1], [1], [True])]) == [["0" * 37]]


@pytest.mark.parametrize(
    ("cases", "verdict"),
    [
        ("<testcase/>", True),
        ("", False),
        ("<testcase><skipped/></testcase>", False),
        ("<testcase><failure/></testcase>", False),
        ("<testcase><error/></testcase>", False),
        ("<testcase", False),
    ],
)
def test_only_a_test_that_ran_and_passed_counts(tmp_path, cases, verdict):
    assert not passed(tmp_path / "results.xml")
    (tmp_path / "results.xml").write_text(f"<testsuites><testsuite>{cases}</testsuite></testsuites>")
    assert passed(tmp_path / "results.xml") == verdict


@pytest.mark.parametrize(("version", "used"), [("5.006", False), ("5.040", True)])
def test_a_simulator_on_path_is_used_if_it_is_recent(tmp_path, monkeypatch, version, used):
    (tmp_path / "verilator").write_text(f"#!/bin/sh\necho Verilator {version} 2025-01-01\n")
    (tmp_path / "verilator").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HEBBIT_CACHE", str(tmp_path / "cache"))
    assert (simulators.find_simulator("verilator") is not None) == used


def test_a_failed_fetch_says_what_to_do(tmp_path, monkeypatch, refused, caplog):
    async def offline(need, prefix):
        raise OSError("no network")

    monkeypatch.setattr(simulators, "_install", offline)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HEBBIT_CACHE", str(tmp_path / "cache"))
    assert "(no network); put iverilog 11.0 or later on PATH, or use --sim none" in refused("pairing")
    assert "Fetching icarus from conda-forge" in caplog.text
