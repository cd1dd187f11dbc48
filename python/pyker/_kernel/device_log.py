"""The log through which a device prints, and through which a task returns its value.

Word 0 counts the words that were wanted. A message is its site's number plus 1, its item's flat id, and the
words of its values. A site is JSON: ["print", [VALUE...], SEP, END] or ["return", VALUE].
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pyker._vectors import Vector

if TYPE_CHECKING:
    from numpy.typing import NDArray

_CONVERSIONS: dict[str, Callable[[Any], Any]] = {"": lambda value: value, "r": repr, "s": str, "a": ascii}
# What the words of a number hold, by the kind of its dtype.
_CARRIERS = {"b": np.int64, "i": np.int64, "u": np.uint64, "f": np.float64, "c": np.complex128}


@functools.lru_cache(maxsize=1024)
def parse_site(text: str) -> Any:
    import json

    return json.loads(text)


class Reader:
    """Has a method for each kind of VALUE, which takes the rest of its description."""

    def __init__(self, words: NDArray[np.int64], classes: Mapping[Any, type]) -> None:
        self._words = words
        self._classes = classes
        self._position = 0

    def is_at_end(self) -> bool:
        return self._position == len(self._words) or self._words[self._position] == 0

    def word(self) -> int:
        self._position += 1
        return int(self._words[self._position - 1])

    def value(self, description: list[Any]) -> Any:
        kind, *details = description
        return getattr(self, f"_read_{kind}")(*details)

    def _numbers(self, dtype: str, count: int) -> NDArray[Any]:
        kind = np.dtype(dtype).kind
        start = self._position
        self._position += count * (2 if kind == "c" else 1)
        return self._words[start : self._position].view(_CARRIERS[kind]).astype(dtype)

    def _read_none(self) -> None:
        return None

    def _read_text(self, text: str) -> str:
        return text

    def _read_number(self, dtype: str, is_weak: bool) -> Any:
        number = self._numbers(dtype, 1)[0]
        return number.item() if is_weak else number

    def _read_tuple(self, items: list[Any]) -> tuple[Any, ...]:
        return tuple(map(self.value, items))

    def _read_instance(self, key: Any, names: list[str], fields: list[Any]) -> Any:
        kind, values = self._classes[key], self._read_tuple(fields)
        if issubclass(kind, tuple):
            return tuple.__new__(kind, values)
        # The device has run __init__ and __post_init__ already.
        instance: object = object.__new__(kind)
        for name, value in zip(names, values, strict=True):
            object.__setattr__(instance, name, value)
        return instance

    def _read_array(self, dtype: str, rank: int, is_vector: bool) -> NDArray[Any]:
        shape = [self.word() for _ in range(rank)]
        array = self._numbers(dtype, math.prod(shape)).reshape(shape)
        return array.view(Vector) if is_vector else array

    def _read_choice(self, alternatives: list[Any]) -> Any:
        return self.value(alternatives[self.word()])

    def _read_format(self, value: list[Any], conversion: str, specification: list[Any]) -> str:
        return format(_CONVERSIONS[conversion](self.value(value)), self.value(specification))

    def _read_join(self, parts: list[Any]) -> str:
        return "".join(self._read_tuple(parts))


def read_log(words: NDArray[np.int64], sites: Sequence[str], classes: Mapping[Any, type]) -> object:
    """Prints the messages in order of item, and gives the value that was returned, if any."""
    wanted, room = int(words[0]), words.size - 1
    reader = Reader(words[1 : 1 + wanted], classes)
    parsed = [parse_site(site) for site in sites]
    printed: list[Any] = []
    returned = []
    with np.errstate(all="ignore"):
        while not reader.is_at_end():
            (kind, what, *separators), item = parsed[reader.word() - 1], reader.word()
            if kind == "print":
                printed.append((item, [reader.value(value) for value in what], *separators))
            else:
                returned.append(reader.value(what))
    for _, values, separator, end in sorted(printed, key=lambda message: message[0]):
        print(*values, sep=separator, end=end)

    # Where there is a `print`, the launch itself has made room or raised.
    if wanted > room and not returned and all(site[0] == "return" for site in parsed):
        raise RuntimeError(
            f"the task's result was lost: it takes {8 * wanted:,} bytes, and there is room for {8 * room:,}. "
            "Write a large result to an array that is passed in"
        )
    return returned[0] if returned else None
