"""Amaranth components and their export as Verilog."""
