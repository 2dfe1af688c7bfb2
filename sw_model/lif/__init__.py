"""The leaky integrate-and-fire neuron in integers: `record` quantises it, and `steps` is its arithmetic."""
