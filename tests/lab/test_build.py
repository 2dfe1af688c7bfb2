import json
import os
from pathlib import Path
from unittest.mock import Mock

import pytest
from amaranth_boards import arty_a7, icebreaker, ulx3s

from hebbit.hdl import yowasp
from hebbit.hdl.board import build
from hebbit.hdl.board.boards import BOARDS
from hebbit.hdl.board.protocol import BAUD
from hebbit.hdl.board.top import divisor

TINY = "--inputs 4 --neurons 4 --lanes 1"


def test_the_icebreaker_bitstream_is_built(hebbit):
    done = hebbit("build --board icebreaker --json")
    report = done.json
    assert done.status == 0
    assert (report["core"]["inputs"], report["core"]["neurons"], report["bits_a_synapse"]) == (256, 256, 16)
    assert report["fmax_mhz"] >= 24
    assert report["luts"] <= 5280
    assert (report["large_rams"], report["dsps"]) == (4, 4)
    bitstream = Path(report["bitstream"]).read_bytes()
    assert bytes.fromhex("7eaa997e") in bitstream[:20]  # an iCE40's preamble
    assert len(bitstream) > 100_000
    assert json.loads(Path("build/icebreaker/build.json").read_text())["luts"] == report["luts"]


def test_a_design_that_does_not_fit_says_what_to_reduce(hebbit, refused):
    assert "38 bits take 2,490,368 bits of RAM" in refused("build --threshold 4")
    done = hebbit("build --inputs 512 --neurons 64 --lanes 1 --window-bits 13")
    assert done.status == 1
    assert "ram blocks, and the icebreaker has 30: reduce" in done.err
    assert [path.name for path in Path("build/icebreaker").iterdir()] == ["failed"]


def tools_that_write(monkeypatch, name, content):
    monkeypatch.setattr(yowasp, "run", lambda tool, folder, *arguments: (folder / name).write_text(json.dumps(content)))


def test_a_design_that_misses_timing_gives_no_bitstream(hebbit, monkeypatch):
    cells = dict.fromkeys(["TRELLIS_COMB", "DP16KD", "MULT18X18D"], {"used": 1, "available": 2})  # noqa: RUF024
    tools_that_write(monkeypatch, "report.json", {"utilization": cells, "fmax": {"clk": {"achieved": 99.9}}})
    done = hebbit(f"build --board ulx3s {TINY} --json")
    assert (done.status, done.json["bitstream"]) == (1, None)
    assert "99.9 MHz, and the clock is 100; try another --seed, or reduce lanes" in done.err


@pytest.mark.long
def test_without_vivado_the_arty_gets_a_project_and_counts(hebbit, monkeypatch):
    monkeypatch.setattr(build, "shutil", Mock(which=lambda name: None))
    done = hebbit(f"build --board arty-a7 {TINY} --out arty")
    assert done.status == 0
    assert "nothing was routed" in done.out
    report = json.loads(Path("arty/build.json").read_text())
    assert (report["bitstream"], report["fmax_mhz"]) == (None, None)
    assert 1000 < report["luts"] < 5000
    for name in "hebbit_top.v", "pins.xdc":
        assert name in Path("arty/build.tcl").read_text()
        assert "oscillator" in Path("arty", name).read_text()


@pytest.mark.parametrize(
    ("script", "status", "said"),
    [
        ("echo hebbit slack 2.0; echo bits > hebbit.bit", 0, "Routed for 125.0 MHz"),
        ("echo hebbit slack -2.5", 1, "reaches 80.0 MHz"),
        ("echo ERROR: no licence; exit 1", 1, "Vivado failed: ERROR: no licence"),
    ],
)
def test_a_stand_in_for_vivado_is_run_and_believed(hebbit, monkeypatch, tmp_path, script, status, said):
    tools_that_write(monkeypatch, "cells.json", {"design": {"num_cells_by_type": {"LUT6": 9}}})
    (tmp_path / "vivado").write_text(f"#!/bin/sh\ntest -f build.tcl || exit 9\n{script}\n")
    (tmp_path / "vivado").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    done = hebbit(f"build --board arty-a7 {TINY}")
    assert (done.status, Path("build/arty-a7/hebbit.bit").exists()) == (status, not status)
    assert said in done.out + done.err


@pytest.mark.parametrize(
    ("name", "platform"),
    [
        ("icebreaker", icebreaker.ICEBreakerPlatform),
        ("ulx3s", ulx3s.ULX3S_85F_Platform),
        ("arty-a7", arty_a7.ArtyA7_35Platform),
    ],
)
def test_the_pins_are_those_of_amaranth_boards(name, platform):
    board, resources = BOARDS[name], {(each.name, each.number): each for each in platform.resources}
    clock, uart = (
        resources[platform.default_clk, 0],
        {each.name: each.ios[0].names for each in resources["uart", 0].ios},
    )
    assert {port: [pin] for port, pin in board.pins.items()} == {
        "oscillator": clock.ios[0].names,
        "rx": uart["rx"],
        "tx": uart["tx"],
    }
    assert clock.clock.frequency == board.oscillator_mhz * 1e6
    assert board.clock_mhz * 1e6 / divisor(board) == pytest.approx(BAUD, rel=0.011)
