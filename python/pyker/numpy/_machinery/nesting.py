"""Arrays inside lists, tuples and dictionaries."""

import operator
from collections.abc import Callable
from typing import Any


def map_nested(change: Callable[[Any], Any], value: Any) -> Any:
    """Applies `change` to all that lists, tuples and dictionaries hold. An unchanged list is kept."""
    if type(value) in (list, tuple):
        items = [map_nested(change, item) for item in value]
        return value if all(map(operator.is_, items, value)) else type(value)(items)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return tuple.__new__(type(value), [map_nested(change, item) for item in value])
    if type(value) is dict:
        return {key: map_nested(change, item) for key, item in value.items()}
    return change(value)
