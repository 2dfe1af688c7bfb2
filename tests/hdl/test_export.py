import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hebbit.hdl.binary import synapse_verilog
from hebbit.sw_model.binary import BinaryRule, quantise


def test_the_same_bytes_each_time_and_no_paths(tmp_path):
    environment = os.environ | {"PYTHONHASHSEED": "7", "YOSYS": "/nowhere", "AMARANTH_USE_YOSYS": "system"}
    command = [Path(sys.executable).with_name("hebbit"), "verilog", "synapse"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True)
    text = (tmp_path / "hebbit_synapse.v").read_text()
    assert text == synapse_verilog(quantise()).text
    assert not re.search(r"\.py|\.cc|Yosys|src *=", text)


@pytest.mark.parametrize("options", [{}, {"tunable": True}, {"clock_mhz": 12}])
@pytest.mark.parametrize("bits", [None, 8])
def test_no_multiplier_and_every_port_is_in_the_header(options, bits):
    header, body = synapse_verilog(quantise(BinaryRule(integrator_bits=bits)), **options).text.split("\n\n", 1)
    assert " * " not in body
    ports = re.search(r"module hebbit_synapse\((.*?)\);", body, re.DOTALL)[1].replace(",", " ").split()
    assert ports == re.findall(r"//   (?:input|output) +(?:\[\S+ +)?(\w+)", header.split("Ports")[1])
    assert {"clk", "rst", "pre", "post", "state"} <= set(ports)


def test_the_command_names_the_module_and_the_file(hebbit):
    done = hebbit("verilog synapse --module fast --threshold 2 -o rtl/a.v --json")
    assert (done.json["module"], done.json["path"]) == ("fast", "rtl/a.v")
    assert re.search(r"ltp threshold +2 +2 +80000 levels", Path("rtl/a.v").read_text())


@pytest.mark.parametrize("name", ["a; endmodule", "1st", "wire", "logic", "state", "a\n", "../a"])
def test_a_module_name_stays_a_name(refused, name):
    assert "module name" in refused("verilog synapse --module", name)
    assert not list(Path().iterdir())


def test_a_clock_slower_than_the_tick_is_refused(refused):
    assert "faster clock" in refused("verilog synapse --clock-mhz 0.001")


def test_the_output_never_replaces_the_configuration_or_a_stream(hebbit, refused):
    Path("a.toml").write_text("tick_ms = 1")
    assert "is the configuration" in refused("verilog synapse a.toml -o ./a.toml")
    assert "not a regular file" in refused("verilog synapse -o /dev/stdout")
    assert Path("a.toml").read_text() == "tick_ms = 1"
    assert hebbit("verilog synapse -o -").out == synapse_verilog(quantise()).text
