"""A design under test, and the Verilog harness that clocks it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...hdl.synthesis import ice40_netlist
from ...hdl.verilog import Export

HARNESS = "hebbit_harness"
CLOCK_NS = 10


class Bus:
    """Ports side by side in one word, with the first in the lowest bits. One access then serves them all."""

    def __init__(self, widths: Mapping[str, int]) -> None:
        self.fields = {}
        self.width = 0
        for name, width in widths.items():
            self.fields[name] = self.width, width
            self.width += width

    def pack(self, values: Mapping[str, Any]) -> Any:
        """Takes ints, or object arrays of them. Ports that are left out are 0."""
        return sum(value << self.fields[name][0] for name, value in values.items())

    def unpack(self, bits: str) -> dict[str, int | None]:
        """From a simulator's string of bits. A port with an X or a Z in it is None, never 0."""
        fields = {name: bits[self.width - low - width : self.width - low] for name, (low, width) in self.fields.items()}
        return {name: int(field, 2) if field.isdecimal() else None for name, field in fields.items()}

    def slice(self, word: str, name: str) -> str:
        low, width = self.fields[name]
        return f"{word}[{low + width - 1}:{low}]"


@dataclass(frozen=True, kw_only=True)
class Design:
    """A module with a `clk` and a `rst`, and the other ports that are driven and watched.

    Time is counted in beats. A beat is one clock, and then `idle` more in which `tick` is held low. The outputs
    answer `latency` beats after the inputs.
    """

    top: str
    sources: dict[str, str] = field(default_factory=dict)  # file names, and their text
    files: tuple[Path, ...] = ()  # more sources, which are compiled where they are
    stimulus: Bus
    response: Bus
    latency: int
    idle: int = 0
    driven: dict[str, int] = field(default_factory=dict)  # ports, with their widths, that a bus driver finds by name
    watched: dict[str, int] = field(default_factory=dict)

    @property
    def clocks_a_beat(self) -> int:
        return 1 + self.idle

    @classmethod
    def of(cls, export: Export) -> "Design":
        return cls(
            top=export.module,
            sources={f"{export.module}.v": export.text},
            stimulus=Bus({"rst": 1} | export.inputs),
            response=Bus(export.outputs),
            latency=export.latency,
        )

    @classmethod
    def synthesised(cls, export: Export) -> "Design":
        """As iCE40 cells."""
        return replace(cls.of(export), sources=ice40_netlist(export))

    def instance(self) -> str:
        """The design in Verilog, wired to `clk`, `stimulus` and `response`."""
        ports = {name: self.stimulus.slice("stimulus", name) for name in self.stimulus.fields}
        ports |= {name: self.response.slice("response", name) for name in self.response.fields}
        ports |= {name: name for name in self.driven} | {name: f"{name}_now" for name in self.watched}
        nets = "".join(f"  reg [{width - 1}:0] {name} = 0;\n" for name, width in self.driven.items())
        for name, width in self.watched.items():  # late, so that a driver woken by an edge sees what the edge took
            nets += f"  wire [{width - 1}:0] {name}, {name}_now;\n  assign #1 {name} = {name}_now;\n"
        if self.idle:
            nets += f"  reg [{self.idle}:0] beat = 1;\n"
            nets += f"  always #{CLOCK_NS} beat = {{beat[{self.idle - 1}:0], beat[{self.idle}]}};\n"
            ports["tick"] += " & beat[0]"
        connections = "".join(f",\n    .{name}({wire})" for name, wire in ports.items())
        return f"{nets}  {self.top} dut (\n    .clk(clk){connections}\n  );\n"

    def harness(self) -> str:
        """The clock runs in Verilog, so that a wait of any length wakes Python once."""
        return f"""\
`timescale 1ns/1ps
module {HARNESS};
  reg clk = 0;
  always #{CLOCK_NS // 2} clk = ~clk;
  reg [{self.stimulus.width - 1}:0] stimulus;
  wire [{self.response.width - 1}:0] response;
{self.instance()}\
`ifdef HEBBIT_WAVES
  initial begin
    $dumpfile("dump.fst");
    $dumpvars(0, {HARNESS});
  end
`endif
endmodule
"""
