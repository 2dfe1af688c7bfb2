"""What each family's tools are given: constraints, a synthesis script, and options."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..synthesis import SYNTH_ECP5
from .boards import Board
from .top import TOP

# A queue never uses a word that it reads while writing it, so Yosys need add no logic for that.
_READ = f"read_verilog {TOP}.v\nsetattr -set no_rw_check 1 m:storage\n"
_SMALLER = "scratchpad -copy abc9.script.flow3 abc9.script\n"


@dataclass(frozen=True, kw_only=True)
class Flow:
    """`tools` route and pack. `resources` are nextpnr's names for what is reported."""

    sources: Callable[[Board], dict[str, str]]
    bitstream: str
    tools: tuple[str, ...] = ()
    routing: str = ""
    routed: str = ""
    resources: dict[str, str] = field(default_factory=dict)


def _ice40(board: Board) -> dict[str, str]:
    return {
        "pins.pcf": "".join(f"set_io {port} {pin}\n" for port, pin in board.pins.items()),
        "synthesis.ys": f"{_READ}{_SMALLER}synth_ice40 -dsp -spram -top {TOP} -json netlist.json\n",
    }


def _ecp5(board: Board) -> dict[str, str]:
    pins = [
        f'LOCATE COMP "{port}" SITE "{pin}";\nIOBUF PORT "{port}" IO_TYPE=LVCMOS33;\n'
        for port, pin in board.pins.items()
    ]
    # Each lane's sums are a few wide words. As LUTs they would be an eighth of the design.
    script = f'{_READ}setattr -set ram_style "block" m:sums*\n{SYNTH_ECP5} -top {TOP} -json netlist.json\n'
    return {
        "pins.lpf": "".join(pins) + f'FREQUENCY PORT "oscillator" {board.oscillator_mhz} MHZ;\n',
        "synthesis.ys": script,
    }


def _xilinx(board: Board) -> dict[str, str]:
    pins = [
        f"set_property -dict {{PACKAGE_PIN {pin} IOSTANDARD LVCMOS33}} [get_ports {port}]"
        for port, pin in board.pins.items()
    ]
    constraints = [
        *pins,
        f"create_clock -period {1000 / board.oscillator_mhz:g} [get_ports oscillator]",
        "set_false_path -from [get_ports rx]",
        "set_false_path -to [get_ports tx]",
        "set_property CFGBVS VCCO [current_design]",
        "set_property CONFIG_VOLTAGE 3.3 [current_design]",
    ]
    script = [
        "# Run it in this folder with: vivado -mode batch -source build.tcl",
        f"create_project -force hebbit project -part {board.device}",
        f"add_files {TOP}.v",
        "add_files -fileset constrs_1 pins.xdc",
        f"synth_design -top {TOP}",
        "opt_design",
        "place_design",
        "route_design",
        "report_utilization",
        "set slack [get_property SLACK [get_timing_paths -setup]]",
        'puts "hebbit slack $slack"',
        "if {$slack >= 0} {write_bitstream -force hebbit.bit}",
    ]
    return {
        "pins.xdc": "\n".join(constraints) + "\n",
        "build.tcl": "\n".join(script) + "\n",
        "synthesis.ys": f"{_READ}synth_xilinx -flatten -top {TOP}\ntee -q -o cells.json stat -json\n",
    }


FLOWS = {
    "ice40": Flow(
        sources=_ice40,
        bitstream="hebbit.bin",
        tools=("nextpnr-ice40", "icepack"),
        routing="--pcf pins.pcf",
        routed="--asc routed.asc",
        resources={
            "luts": "ICESTORM_LC",
            "ram_blocks": "ICESTORM_RAM",
            "large_rams": "ICESTORM_SPRAM",
            "dsps": "ICESTORM_DSP",
        },
    ),
    "ecp5": Flow(
        sources=_ecp5,
        bitstream="hebbit.bit",
        tools=("nextpnr-ecp5", "ecppack"),
        routing="--lpf pins.lpf --placer static",  # the default one scatters each lane's RAMs, and misses timing
        routed="--textcfg routed.config",
        resources={"luts": "TRELLIS_COMB", "ram_blocks": "DP16KD", "dsps": "MULT18X18D"},
    ),
    "xilinx": Flow(sources=_xilinx, bitstream="hebbit.bit"),
}
