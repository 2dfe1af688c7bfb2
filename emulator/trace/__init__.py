"""The trace synapse under cocotb. Its model is the engine, with a network of one synapse."""
