"""The native engine: one compiled tick loop that runs any network, on the model's own step functions.

The loop is given tables (`layout`) with a row for each part of the network. A row has the part's parameters, and
the addresses of the NumPy arrays that hold its state. So no network needs compiling, and nothing is copied.
"""
