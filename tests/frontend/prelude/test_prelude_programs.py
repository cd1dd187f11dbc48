"""NumPy's functions as whole functions compile them in: each gives NumPy's result, with no call of NumPy."""

import re

import numpy as np
import pyker as pk
import pytest
from like_python import module_of
from prelude_cases import ROOT

# `m` is a matrix, `v` and `w` vectors as long as its rows, and `k` a matrix of int32.
GROUPS = {
    "sums": "np.sum(m); m.sum(0); np.sum(k, axis=(0, 1), dtype=np.float32); np.mean(k, -1); "
    "m.mean(keepdims=True)",
    "spreads": "np.var(m, 1, ddof=1); k.var(); np.std(m); m.std(0); np.linalg.norm(m, axis=0); "
    "np.linalg.norm(k)",
    "extremes": "np.min(m, 0); k.min(); np.max(k, 1, keepdims=True); m.max(); np.count_nonzero(k, 0)",
    "truth": "np.any(k); k.any(0); np.all(k, 1); k.all()",
    "products": "np.matmul(m, v); np.dot(v, m.T); v.dot(w); np.inner(v, m); np.vdot(v * 1j, w); "
    "np.trace(k); m.trace()",
    "outer": "np.outer(v, w); np.add.outer(v, k); np.subtract.outer(v, w); np.multiply.outer(w, v); "
    "np.minimum.outer(v, w); np.maximum.outer(v, w)",
    "lengths": "np.shape(m)[1]; np.size(m); np.size(m, 0); np.ndim(k)",
    "axes": "m.transpose(1, 0); np.transpose(k); np.permute_dims(m, (1, 0)); np.swapaxes(m, 0, -1); "
    "k.swapaxes(0, 1); "
    "np.expand_dims(m, -1); np.flip(m); np.flipud(k); np.fliplr(m)",
    "rolls": "np.roll(v, 9); np.roll(m, (1, -2), (0, 1)); np.triu(m, 1); np.tril(k, -1); "
    "np.round(m, 1); v.round()",
    "contractions": "np.einsum('ij,kj', m, k); np.dot(v, k[:, :, None]); k[:, None] @ m[:, :, None]",
    "joins": "np.concatenate((m, k), 1); np.concat((v, w)); np.stack((v, w), 1); np.hstack((v, w)); "
    "np.vstack((m, v)); np.column_stack((v, m.T))",
    "creation": "np.eye(3, 4, 1, np.int8); np.identity(2); np.linspace(0, 1, 5, False); "
    "np.meshgrid(v, w[:3])[1]",
}
# The library makes these views, since only the strides tell whether they must be copies. Python makes lists.
RESHAPES = "m.reshape(-1, 3); np.reshape(k, (3, 2, 5)); np.ravel(m.T); k.ravel(); m.flatten(); v.tolist()"


@pytest.mark.parametrize("calls", [*GROUPS.values(), RESHAPES], ids=[*GROUPS, "reshapes"])
def test_the_results_are_numpys(calls):
    function = module_of(f"def function(m, v, w, k):\n    return {calls.replace(';', ',')}\n").function
    random = np.random.default_rng(0)
    arguments = (
        random.random((5, 6)),
        random.random(6),
        random.random(6),
        random.integers(0, 3, (5, 6), np.int32),
    )
    results = zip(calls.split(";"), pk.jit(function)(*arguments), function(*arguments), strict=True)
    for call, got, want in results:
        np.testing.assert_allclose(got, want, rtol=1e-12, err_msg=call, strict=True)
    assert ("It calls" in pk.jit(function).explain(*arguments)) == (calls == RESHAPES)


def test_every_function_has_a_case():
    text = "".join(
        path.read_text(encoding="utf-8") for path in (ROOT / "frontend/prelude/programs").glob("*.py")
    )
    names = re.findall(r'"(numpy|ndarray)\.([\w.]+)"', text)
    calls = " ".join([*GROUPS.values(), RESHAPES])
    assert names
    assert not [
        name
        for home, name in names
        if not re.search(rf"\b{'np' if home == 'numpy' else '[mvk]'}\.{name}\(", calls)
    ]
