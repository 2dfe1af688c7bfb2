"""Networks to and from the Neuromorphic Intermediate Representation (NIR)."""

from ...sw_model.errors import needing

with needing("files"):
    from .exporting import to_nir
    from .importing import from_nir

__all__ = ["from_nir", "to_nir"]
