import subprocess
from pathlib import Path

import pytest

from hebbit.emulator.cosim.simulators import get_simulator
from hebbit.hdl.core.registers import AddressMap
from hebbit.hdl.core.shape import CoreShape
from hebbit.lab.core_config import load_core

ROOT = Path(__file__).parent.parent.parent
SIMULATED = "--backend board --port simulated"


@pytest.mark.parametrize("backend", [pytest.param("--backend rtl", marks=pytest.mark.long), SIMULATED])
def test_pairing_counts_on_a_core_are_the_model_s(hebbit, backend):
    """At 50 Hz the bit also flips back."""
    options = "--tick-ms 1 --integrator-bits 7 --rate-hz 10,50 --tdiff-ms=-19,-10,-5,0,5,10,19 --max-pairings 22 --json"
    done = hebbit(f"pairing {options} {backend}")
    rows = done.json["rows"]
    assert (done.status, done.json["mismatches"]) == (0, 0)
    assert [row["rtl"] for row in rows] == [row["model"] for row in rows]
    assert [row["rtl"] for row in rows[2:5]] == [8, 5, 8]
    assert any(row["flips_back_at"] for row in rows)


def test_a_core_that_counts_wrongly_fails_the_pairing(hebbit, monkeypatch):
    monkeypatch.setattr("hebbit.emulator.core.transfer.window_samples", lambda shape, half: [0] + [31] * half.window)
    done = hebbit("pairing --tick-ms 1 --integrator-bits 7 --tdiff-ms 5 --max-pairings 9 --backend rtl")
    assert done.status == 1
    assert "DISAGREE" in done.out


@pytest.mark.parametrize("backend", ["--backend rtl", SIMULATED])
def test_run_writes_the_same_files_on_any_back_end(hebbit, backend):
    line = f"run {ROOT}/examples/core.toml --seconds 0.05 --json"
    native, core = hebbit(f"{line} --out native").json, hebbit(f"{line} --out core {backend}").json
    assert (core["spikes"], core["state_digest"]) == (native["spikes"], native["state_digest"])
    assert core["counters"]["ticks"] == 500
    tables = sorted(Path("native").glob("*.csv"))
    assert len(tables) == 5
    assert [Path("core", each.name).read_text() for each in tables] == [each.read_text() for each in tables]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"run {ROOT}/examples/network.toml --backend rtl", "inhibition: on the core a neuron's spike takes one tick"),
        (f"run {ROOT}/examples/core.toml --backend board", "name the board's serial port"),
        (f"run {ROOT}/examples/core.toml --port x", "--port goes with --backend board"),
        ("pairing --backend rtl --core icebraker", "did you mean 'icebreaker'"),
        ("pairing --backend rtl --core icebreaker", "give the rule integrator_bits = 7"),
        ("verilog core --neurons 100", "a power of two, such as 128"),
        ("verilog core --inputs 100", "a multiple of the 32 lanes, such as 128"),
        ("verilog core --inputs 32768 --neurons 1024", "2^24 synapses"),
        ("verilog core --window-bits 4", "window_bits = 8"),
        ("verilog core --module a;b", "module name"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_mend(refused, line, message):
    assert message in refused(line)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("", {}, {"integrator_bits": 8, "lanes": 32}),
        ("", {"board": "icebreaker", "neurons": 2}, {"integrator_bits": 7, "lanes": 2, "compact": True}),
        ("[synapse]\nwindow_ms = 200", {}, {"integrator_bits": 24, "window_bits": 11}),
        (
            "[core]\nlanes = 8\nrecurrent = true\nintegrator_bits = 9",
            {"lanes": 2},
            {"lanes": 2, "rows": 512, "integrator_bits": 9},
        ),
    ],
)
def test_a_core_is_made_to_hold_its_configuration(tmp_path, text, options, expected):
    (tmp_path / "a.toml").write_text(text)
    shape, _ = load_core(tmp_path / "a.toml", **options)
    assert {name: getattr(shape, name) for name in expected} == expected


def test_the_default_export_is_clean_verilog_2005(hebbit):
    assert hebbit("verilog core --json").json["path"] == "hebbit_core.v"
    for name, options in ("icarus", ["-g2005", "-o", "a.out"]), ("verilator", ["--lint-only"]):
        simulator = get_simulator(name)
        subprocess.run([simulator.program, *options, "hebbit_core.v"], check=True, env=simulator.environment())


def test_the_manual_has_the_address_map():
    """If this fails, its message is the table to paste."""
    addresses, page = AddressMap(CoreShape()), (ROOT / "docs" / "core.md").read_text()
    for header, *rows in addresses.register_table(), addresses.region_table():
        table = "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
        assert table in page, table
