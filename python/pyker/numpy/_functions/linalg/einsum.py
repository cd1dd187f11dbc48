"""Einstein summation, two operands at a time."""

from __future__ import annotations

import itertools
import math
import operator
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyker._array.ndarray import ndarray
from ..._machinery.dispatch import implements_arithmetic
from ..._machinery.primitives import (
    NotOnDevice,
    as_arrays,
    as_viewables,
    device_dtype,
    finished,
    result_dtype,
    strided,
)
from ..creation import ascontiguousarray
from ..numeric_helpers import cast
from ..products import matrix_products, sum_of_products, summed

# A label is a letter's place here. The axes under an ellipsis are labelled ..., -2, -1.
_LETTERS = string.ascii_uppercase + string.ascii_lowercase


class _Term(NamedTuple):
    """An array with a different label on each axis."""

    array: ndarray
    labels: list[int]

    def arranged(self, labels: Sequence[int]) -> ndarray:
        """A view with these axes, which include all of its own. Those that it lacks have length 1."""
        ordered = self.array.transpose([self.labels.index(k) for k in labels if k in self.labels])
        return ordered[(*(slice(None) if k in self.labels else None for k in labels), ...)]


def _name(label: int) -> str:
    return repr(_LETTERS[label]) if label >= 0 else "'...'"


def _from_text(text: str) -> list[Any]:
    subscripts: list[Any] = []
    for k, piece in enumerate(text.split("...")):
        if k:
            subscripts.append(...)
        for letter in piece.replace(" ", ""):
            if letter not in _LETTERS:
                raise ValueError(f"einsum: subscripts are letters or '...', but {text!r} has {letter!r}")
            subscripts.append(_LETTERS.index(letter))
    return subscripts


def _from_list(given: Iterable[Any]) -> list[Any]:
    subscripts = [k if k is ... else operator.index(k) for k in given]
    if any(k is not ... and not 0 <= k < len(_LETTERS) for k in subscripts):
        raise ValueError(f"einsum: subscripts must be from 0 to {len(_LETTERS) - 1}, not {subscripts}")
    return subscripts


def _parsed(arguments: Sequence[Any]) -> tuple[Sequence[Any], list[list[Any]], list[Any] | None]:
    """The operands, their subscripts, and the result's if they are given."""
    if len(arguments) < 2:
        raise ValueError("einsum needs subscripts and at least one operand")
    if not isinstance(arguments[0], str | bytes):
        pairs = len(arguments) // 2 * 2
        output = _from_list(arguments[-1]) if len(arguments) % 2 else None
        return arguments[:pairs:2], [_from_list(x) for x in arguments[1::2]], output
    text = arguments[0] if isinstance(arguments[0], str) else arguments[0].decode()
    before, arrow, after = text.partition("->")
    inputs = [_from_text(piece) for piece in before.split(",")]
    if len(inputs) != len(arguments) - 1:
        raise ValueError(
            f"einsum: {text!r} is for {len(inputs)} operands, but there are {len(arguments) - 1}"
        )
    return arguments[1:], inputs, _from_text(after) if arrow else None


def _expanded(subscripts: list[Any], hidden: int) -> list[int]:
    """With labels for `hidden` axes in place of the ellipsis."""
    if subscripts.count(...) > 1:
        raise ValueError("einsum: an operand or result can have only one '...'")
    return [label for k in subscripts for label in (range(-hidden, 0) if k is ... else [k])]


def _labelled(a: ndarray, subscripts: list[Any]) -> _Term:
    """A repeated label takes the diagonal."""
    labels = _expanded(subscripts, a.ndim - len(subscripts) + 1)
    if len(labels) != a.ndim:
        raise ValueError(f"einsum: an operand of shape {a.shape} has {len(labels)} subscripts")
    if len(set(labels)) == a.ndim:
        return _Term(a, labels)
    lengths: dict[int, int] = {}
    strides: dict[int, int] = {}
    for label, length, stride in zip(labels, a.shape, a.strides, strict=True):
        if lengths.setdefault(label, length) != length:
            raise ValueError(
                f"einsum: the axes {_name(label)} of an operand of shape {a.shape} differ in length"
            )
        strides[label] = strides.get(label, 0) + stride
    diagonal = strided(a, tuple(lengths.values()), tuple(strides.values()), read_only=not a.flags.writeable)
    return _Term(diagonal, list(lengths))


def _lengths(terms: list[_Term]) -> dict[int, int]:
    lengths: dict[int, int] = {}
    for term in terms:
        for label, length in zip(term.labels, term.array.shape, strict=True):
            known = lengths.get(label, 1)
            if 1 not in (known, length) and known != length:
                raise ValueError(
                    f"einsum: {_name(label)} has length {known} in one operand and {length} in another"
                )
            lengths[label] = length if known == 1 else known
    return lengths


def _output_labels(inputs: list[list[Any]], output: list[Any] | None, lengths: dict[int, int]) -> list[int]:
    hidden = -min([0, *lengths])
    if output is None:
        uses = Counter(k for subscripts in inputs for k in subscripts if k is not ...)
        output = [..., *sorted(k for k, count in uses.items() if count == 1)]
    elif hidden and ... not in output:
        raise ValueError("einsum: the operands have axes under '...', so the result needs '...' too")
    labels = _expanded(output, hidden)
    for label in labels:
        if label not in lengths:
            raise ValueError(f"einsum: the result has {_name(label)}, but no operand does")
        if labels.count(label) > 1:
            raise ValueError(f"einsum: the result has {_name(label)} more than once")
    return labels


def _without_unit_axes(term: _Term) -> _Term:
    """After this a label has one length everywhere, and broadcasting needs no more thought."""
    kept = {k: length for k, length in zip(term.labels, term.array.shape, strict=True) if length != 1}
    return _Term(term.array.reshape(list(kept.values())), list(kept))


def _keeping(term: _Term, needed: set[int]) -> _Term:
    axes = tuple(axis for axis, k in enumerate(term.labels) if k not in needed)
    return _Term(summed(term.array, axes), [k for k in term.labels if k in needed]) if axes else term


def _product(a: _Term, b: _Term, needed: set[int], lengths: dict[int, int]) -> _Term:
    a, b = _keeping(a, needed | set(b.labels)), _keeping(b, needed | set(a.labels))
    stack = [k for k in a.labels if k in b.labels and k in needed]
    inner = [k for k in a.labels if k not in needed]
    rows = [k for k in a.labels if k not in b.labels]
    columns = [k for k in b.labels if k not in a.labels]

    def grouped(term: _Term, *groups: list[int]) -> ndarray:
        arranged = term.arranged([k for group in groups for k in group])
        return arranged.reshape([math.prod(lengths[k] for k in group) for group in groups])

    if rows and inner and columns:
        product = matrix_products(grouped(a, stack, rows, inner), grouped(b, stack, inner, columns))
        labels = stack + rows + columns
        return _Term(product.reshape([lengths[k] for k in labels]), labels)
    labels = a.labels + columns
    if not inner:
        return _Term(a.arranged(labels) * b.arranged(labels), labels)
    product = sum_of_products(a.arranged(labels), b.arranged(labels), tuple(map(labels.index, inner)))
    return _Term(product, [k for k in labels if k in needed])


def _contracted(terms: list[_Term], output: list[int], lengths: dict[int, int]) -> _Term:
    """Takes next the pair that shrinks most. That is not always the best order, but is quick to find."""

    def needed_after(pair: tuple[int, int]) -> set[int]:
        return set(output).union(*(term.labels for k, term in enumerate(terms) if k not in pair))

    def growth(pair: tuple[int, int]) -> int:
        a, b = (terms[k] for k in pair)
        kept = {*a.labels, *b.labels} & needed_after(pair)
        return math.prod(lengths[k] for k in kept) - a.array.size - b.array.size

    while len(terms) > 1:
        pair = min(itertools.combinations(range(len(terms)), 2), key=growth)
        product = _product(terms[pair[0]], terms[pair[1]], needed_after(pair), lengths)
        terms = [product, *(term for k, term in enumerate(terms) if k not in pair)]
    return _keeping(terms[0], set(output))


@implements_arithmetic("einsum")
def einsum(
    *operands: Any,
    out: Any = None,
    optimize: Any = False,
    dtype: Any = None,
    order: str = "K",
    casting: Any = "safe",
) -> ndarray:
    """`numpy.einsum`, on a device. It always chooses an order of contraction, whatever `optimize` says."""
    if order not in ("K", "C"):
        raise NotOnDevice(f"order={order!r}")
    given, inputs, output = _parsed(operands)
    arrays = as_viewables(*given) if len(given) == 1 else as_arrays(*given)
    terms = [_labelled(a, subscripts) for a, subscripts in zip(arrays, inputs, strict=True)]
    lengths = _lengths(terms)
    labels = _output_labels(inputs, output, lengths)
    if len(terms) == 1 and len(labels) == len(lengths) and out is None:
        return finished(terms[0].arranged(labels))

    if dtype is None:
        dtype = result_dtype(*arrays, *([out.dtype] if hasattr(out, "dtype") else []))
    dtype = device_dtype(dtype)
    for a in arrays:
        if not np.can_cast(a.dtype, dtype, casting):
            raise TypeError(f"einsum: casting={casting!r} does not allow {a.dtype} to become {dtype}")
    terms = [_Term(cast(a, dtype), kept) for a, kept in map(_without_unit_axes, terms)]
    result = _contracted(terms, labels, lengths).arranged(labels)
    if len(terms) == 1 and result.size == terms[0].array.size:  # Only axes of length 1 were summed.
        result = result.copy()
    return finished(ascontiguousarray(result) if order == "C" and result.ndim else result, out, casting)
