"""`@offload`: the parallel loops of an ordinary function run on a device, and the rest stays Python."""

from .decorator import Offloaded, offload

__all__ = ["Offloaded", "offload"]
