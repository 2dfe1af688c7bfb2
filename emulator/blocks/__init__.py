"""Seeded random checks, under cocotb, of the blocks that have no weight to load: short-term plasticity and neurons."""
