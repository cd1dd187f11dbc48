"""The calls that go from a lower layer to a higher one, which it may not import."""

from collections.abc import Callable
from typing import Any


class Hooks(dict[str, Callable[..., Any]]):
    """Functions that a higher layer enters as it is imported, which is put off until one is missing."""

    load: Callable[[], object]  # Set by the package, which alone knows all the layers.

    def __missing__(self, name: str) -> Callable[..., Any]:
        self.load()
        return dict(self)[name]


# What the methods of `pk.ndarray` call. Most come from `pyker.numpy`.
array_operations = Hooks()
reducers = Hooks()  # From `_pickling`.
