"""`pk.jit`: a whole function as machine code and kernels."""

from .decorator import Jitted, jit

__all__ = ["Jitted", "jit"]
