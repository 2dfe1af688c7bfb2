"""A check as a self-checking bench in plain Verilog, for simulators without cocotb."""

from .check import Check
from .design import CLOCK_NS

_BITS = 32  # of a row's beats, and of its tick


def plain_testbench(check: Check) -> str:
    """One file, with its vectors in it. It prints PASS or FAIL."""
    design, vectors = check.design, check.vectors
    inputs, outputs, name = design.stimulus.width, design.response.width, f"{design.top}_tb"
    expected = design.response.pack({port: column.astype(object) for port, column in check.expected.items()})
    readings, width = zip(check.ticks.tolist(), expected, strict=True), 2 * _BITS + 1 + outputs + inputs
    rows = []
    for index, (word, beats, read) in enumerate(zip(vectors.words, vectors.beats, vectors.reads, strict=True)):
        tick, response = next(readings) if read else (0, 0)
        row = (((beats << _BITS | tick) << 1 | read) << outputs | response) << inputs | word
        rows.append(f"    rows[{index}] = {width}'h{row:x};\n")
    comparisons = "".join(
        f"""\
        if ({design.response.slice("response", port)} !== {design.response.slice("expected", port)}) begin
          if (mismatches < 10)
            $display("tick %0d: {port} is %0d, and the model expects %0d", tick,
                     {design.response.slice("response", port)}, {design.response.slice("expected", port)});
          mismatches = mismatches + 1;
        end
"""
        for port in design.response.fields
    )
    return f"""\
// {name}: a self-checking bench for {design.top}, written by hebbit. It prints PASS or FAIL.
// Compile it together with that module, with {name} as the top. Its vectors come from the bit-exact model.
`timescale 1ns/1ps
module {name};
  reg clk = 0;
  always #{CLOCK_NS // 2} clk = ~clk;
  reg [{inputs - 1}:0] stimulus;
  wire [{outputs - 1}:0] response;
{design.instance()}
  // A row holds the stimulus for some clocks, and then may compare the response.
  reg [{width - 1}:0] rows [0:{len(rows) - 1}];
  reg [{_BITS - 1}:0] clocks, tick;
  reg compare;
  reg [{outputs - 1}:0] expected;
  integer row, compared = 0, mismatches = 0;

  initial begin
    #1;
    for (row = 0; row < {len(rows)}; row = row + 1) begin
      {{clocks, tick, compare, expected, stimulus}} = rows[row];
      repeat (clocks) #{CLOCK_NS};
      if (compare) begin
        compared = compared + {len(design.response.fields)};
{comparisons}\
      end
    end
    if (mismatches == 0 && compared == {len(check.ticks) * len(design.response.fields)}) begin
      $display("PASS: %0d values agree with the model", compared);
    end else begin
      $display("FAIL: %0d of %0d values differ from the model", mismatches, compared);
`ifdef __ICARUS__
      $fatal;
`else
      $stop;
`endif
    end
    $finish;
  end

  initial begin
{"".join(rows)}\
  end
endmodule
"""
