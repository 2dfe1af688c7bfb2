"""Neurons as blocks of their own. The leaky integrate-and-fire neurons are in the core."""
