"""What runs a design: the models on recorded spikes, and the gateware under cocotb."""
