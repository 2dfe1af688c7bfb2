"""The trace synapse as gateware, generated from a rule's record: a single synapse, and a lane of the core."""
