"""The FPGA core: an array of learning synapses and their neurons. Start at `core.py`."""
