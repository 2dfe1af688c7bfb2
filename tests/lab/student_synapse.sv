// The default synapse as a student might write it: with a multiplier, a scale of its own, and SystemVerilog.
`include "student_constants.svh"

module student_half (input logic clk, rst, tick, start, sample, same_tick, output logic reached);
  int age, level, left, total;
  assign left = start && same_tick ? `WINDOW : `WINDOW - age;
  assign total = (level > `LEAK ? level - `LEAK : 0) + (sample ? 3 * left * left : 0);
  assign reached = tick && total >= `THRESHOLD;
  always_ff @(posedge clk)
    if (rst) begin
      age <= `WINDOW;
      level <= 0;
    end else if (tick) begin
      age <= start ? 1 : age < `WINDOW ? age + 1 : age;
      level <= reached ? 0 : total;
    end
endmodule

module student (input logic clk, rst, tick, pre, post, output logic state);
  logic up, down;
  student_half ltp (.clk, .rst, .tick, .start(pre), .sample(post), .same_tick(1'b1), .reached(up));
  student_half ltd (.clk, .rst, .tick, .start(post), .sample(pre), .same_tick(1'b0), .reached(down));
  always_ff @(posedge clk) state <= !rst && (up || state && !down);
endmodule
