"""What runs a design: networks in the native engine or on a core, and the gateware under cocotb."""
