"""The binary synapse's Verilog under cocotb, beside its model."""
