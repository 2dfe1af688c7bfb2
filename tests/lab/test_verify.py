import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from oracles import small_records

from hebbit.emulator.binary.design import synapse_design
from hebbit.emulator.binary.scenes import random_check
from hebbit.emulator.cosim.simulators import get_simulator
from hebbit.emulator.cosim.user_design import user_design
from hebbit.hdl import yowasp
from hebbit.lab.config import load_synapse
from hebbit.lab.verify import verify
from hebbit.sw_model.binary import BinaryRule, Half, quantise

STUDENT = Path(__file__).with_name("student_synapse.sv").read_text()
COARSE = "--tick-ms 1 --leak-per-s 2.5"


def student(window=20, leak=3, threshold=4800, text=STUDENT):
    """By default right for COARSE, in levels of 1/1200."""
    Path("student_constants.svh").write_text(
        f"`define WINDOW {window}\n`define LEAK {leak}\n`define THRESHOLD {threshold}\n"
    )
    Path("student.sv").write_text(text)


def test_the_defaults_agree_with_every_bin_hit(hebbit, sim):
    done = hebbit(f"verify --sim {sim} --rounds 1 --json")
    assert (done.status, done.json["mismatches"]) == (0, 0)
    assert done.json["compared"] > 10_000
    assert all(all(run["hits"].values()) and not run["waived"] for run in done.json["coverage"].values())


@settings(max_examples=5, phases=[Phase.generate])
@given(small_records, st.integers(0, 1000))
def test_random_rules_agree_with_full_coverage(record, seed):
    result = verify(record, seed=seed, rounds=1)
    assert not result.score.first
    assert [run.coverage.missing for run in result.runs.values()] == [[], []]


def test_the_seed_alone_decides_the_stimulus():
    record = load_synapse(tick_ms=1)
    first, again, other = (
        random_check(synapse_design(record), record, seed=seed, rounds=1)[0].vectors for seed in (1, 1, 2)
    )
    assert first == again != other


def test_a_hole_in_the_coverage_fails_the_run(hebbit, monkeypatch):
    monkeypatch.setattr("hebbit.emulator.binary.scenes._Director.freeze_and_load", lambda self: None)
    done = hebbit(f"verify {COARSE} --rounds 1")
    assert done.status == 1
    assert "Coverage is not full: a sample while frozen" in done.out


@pytest.mark.parametrize("options", [{}, {"tau_ms": 3}])
def test_the_netlist_agrees(options):
    assert verify(load_synapse(**options), netlist=True, rounds=1).agree


def test_a_students_systemverilog_passes(hebbit, sim):
    student()
    done = hebbit(f"verify {COARSE} --sim {sim} --dut student.sv --json")
    assert (done.status, done.json["mismatches"]) == (0, 0)


@pytest.mark.parametrize(
    "slip",
    [
        {"threshold": 4896},
        {"threshold": 4704},
        {"threshold": 4801},
        {"leak": 4},
        {"window": 21},
        {"text": STUDENT.replace("(sample ? 3", "(sample && left > 1 ? 3")},
        {"text": STUDENT.replace("level <= 0;", "")},
        {"text": STUDENT.replace("level <= 0;", "").replace("int age, level,", "int level = 0;\nint age,")},
        {
            "text": STUDENT.replace("age < `WINDOW ? age + 1 : age", "(age + 1) % 65536").replace(
                "? 3 *", "&& left > 0 ? 3 *"
            )
        },
        {"text": STUDENT.replace("tick && total", "total")},
        {"text": STUDENT.replace("up || state && !down", "(up || state) && !down")},
    ],
)
def test_a_students_slip_is_caught_through_the_bit_alone(hebbit, slip):
    student(**slip)
    done = hebbit(f"verify {COARSE} --dut student.sv --rounds 1 --json")
    assert (done.status, done.json["first_mismatch"]["signal"]) == (1, "state")


def test_a_mismatch_leaves_a_waveform_and_the_command_that_repeats_it(hebbit):
    hebbit("verilog synapse --threshold 4.08 -o", "my copy.v")
    done = hebbit("verify --seed 5 --rounds 1 --json --dut", "my copy.v")
    assert done.status == 1
    assert Path(done.json["waveform"]).stat().st_size > 500
    again = hebbit("", *shlex.split(done.json["repeat"])[1:])
    first = done.json["first_mismatch"]
    assert f"tick {first['tick']} (at {first['at_ns']:,} ns): state is {first['actual']} in the RTL" in again.out


def test_our_own_file_passes_beside_a_systemverilog_wrapper(hebbit):
    hebbit(f"verilog synapse {COARSE} --testbench -o ours.v")
    ports = "input logic clk, rst, tick, pre, post, output logic state"
    Path("top.sv").write_text(
        f"module top ({ports});\nhebbit_synapse inner (.clk, .rst, .tick, .pre, .post, .state);\nendmodule"
    )
    assert hebbit(f"verify {COARSE} --dut top.sv ours.v ours_tb.v").status == 0


def test_the_top_module_is_found_or_asked_for(hebbit, refused):
    student(text=STUDENT + STUDENT[STUDENT.index("module student (") :].replace("student (", "other ("))
    assert "could be student or other; choose with --top" in refused("verify --dut student.sv")
    assert user_design(["student.sv"], "other").top == "other"
    assert "module name" in refused("verify --dut student.sv --top", "a; $finish")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (STUDENT.replace("logic up, down;", "logic up, down"), "student.sv:21"),
        (
            STUDENT.replace("output logic state", "output logic state_")
            .replace("state <=", "state_ <=")
            .replace("| state", "| state_"),
            "state",
        ),
        (
            STUDENT.replace("logic up, down;", "logic up, down; initial begin #20; while (1) begin end end"),
            "within 3 s",
        ),
        ("", "no Verilog module"),
    ],
    ids=["syntax", "port", "hang", "empty"],
)
def test_a_design_that_cannot_run_gets_status_2(refused, text, cause):
    student(text=text)
    assert cause in refused("verify --dut student.sv --rounds 1 --time-limit-s 3")


def test_pairing_draws_their_curve(hebbit):
    student(threshold=3600)
    done = hebbit(f"pairing {COARSE} --dut student.sv --tdiff-ms=-5,5,12 --out results --json")
    assert done.status == 1
    assert [(row["model"], row["rtl"]) for row in done.json["rows"]] == [(12, 9), (12, 9), (None, None)]
    assert hebbit(f"pairing {COARSE} --threshold 3 --dut student.sv").status == 0


def test_pairing_allows_for_the_leaks_phase_in_their_narrow_design(hebbit):
    hebbit("verilog synapse --tick-ms 1 --integrator-bits 6 -o narrow.v")
    assert (
        hebbit("pairing --tick-ms 1 --integrator-bits 6 --dut narrow.v --tdiff-ms=-14:-8 --max-pairings 100").status
        == 0
    )


def run_tool(sim, command):
    environment = {"PATH": get_simulator(sim).environment()["PATH"]}
    return subprocess.run(command, shell=True, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("options", ["", "--tunable"])
def test_the_plain_testbench_passes_and_can_fail(hebbit, options):
    hebbit(f"verilog --testbench {COARSE} {options} -o a.v")
    command = "iverilog -g2005 a.v a_tb.v && vvp a.out"
    good = run_tool("icarus", command)
    assert (good.returncode, "PASS" in good.stdout) == (0, True)
    Path("a.v").write_text(Path("a.v").read_text().replace(" >= ", " > "))
    bad = run_tool("icarus", command)
    assert (bad.returncode, "FAIL" in bad.stdout, "PASS" in bad.stdout) == (1, True, False)


@pytest.mark.long
def test_the_plain_testbench_under_verilator(hebbit):
    hebbit(f"verilog --testbench {COARSE} -o a.v")
    assert (
        "PASS"
        in run_tool(
            "verilator", "verilator --binary -j 2 --top-module hebbit_synapse_tb a_tb.v a.v -o tb && obj_dir/tb"
        ).stdout
    )


@pytest.mark.parametrize(
    "options", ["", "--tunable --integrator-bits 8", "--clock-mhz 12", "--tau-ms 3", "--leak-per-s 0"]
)
def test_yosys_and_verilators_lint_accept_the_file(hebbit, options):
    hebbit(f"verilog synapse {options} -o a.v")
    lint = run_tool("verilator", "verilator --lint-only a.v")
    assert (lint.returncode, lint.stderr) == (0, "")
    log = yowasp.run(
        "yosys", Path.cwd(), "-p", "prep -top hebbit_synapse; check -assert; select -assert-none t:$mul", "a.v"
    )
    assert "Warning" not in log


def test_halves_of_very_different_widths():
    rule = BinaryRule(Half(window_ms=13, threshold=40.3), Half(window_ms=3, threshold=1))
    assert verify(quantise(rule, tick_ms=1), rounds=1).agree
