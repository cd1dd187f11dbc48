"""The part of `pyker compile` that works from live objects. The extension imports it only if it must."""

from .errors import Refusal
from .live_file import LiveFile

__all__ = ["LiveFile", "Refusal"]
