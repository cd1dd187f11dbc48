"""Random numbers from Philox4x32-10: for arrays on a device, and inside kernels and loops."""

from ._generator import Generator, default_rng
from ._prelude.philox import Stream, stream

__all__ = ["Generator", "Stream", "default_rng", "stream"]
