"""Products, einsum and norms against NumPy."""

import pytest
from numerical_rows import check_row, checking

ON_HOST = """
xp.<matmul | dot | inner | vdot | outer | kron | vecdot>(ANY, <ANY | ANY.T | ANY[0]>)
xp.<matmul | dot | inner | kron | linalg.matmul>(<v | m | t | z | e | 2>, <v | f.T | t.mT | z | e.T>)
xp.matmul(t[:, None], <t.mT | t[:2].mT[:, None]>), e.T @ e
xp.<matmul | dot>(m, <w | m.T>, out=<v[:4] | f[0, :4]>)
xp.matmul(m, w, dtype=<'f4' | 'i8'>)
xp.linalg.vecdot(<c | t | v>, <c | m[:1]>, axis=<0 | -1 | -2>)
xp.tensordot(t, <t | m | m.T>, <0 | 1 | 2 | ([1, 2], [0, 1]) | (2, -1) | ([2, 1], [1, 0])>)
xp.linalg.tensordot(t, m, axes=2)
xp.einsum(<'ij' | 'ji' | 'ij->' | 'ij->j' | '...j->...' | 'Ba' | 'aB'>, ANY)
xp.einsum(<'ij,kj' | 'ij,ij->i' | 'ij,kl->li' | 'ij,ij' | 'ij,ij->ji'>, ANY, ANY)
xp.einsum(<'ii' | 'ii->i' | 'i' | 'ijk' | 'ij->k' | 'ij->ii' | 'i1' | 'i..j' | 'ij,j' | '...->'>, <big | m>)
xp.einsum(<'...j,...j' | 'bij,kj->kbi' | '...ij,...kj->...ik' | 'bij,ik' | 'bij,ji'>, t, <m | m[:1] | e>)
xp.einsum('ij,kj,kl,l,->i', m, f, i, v, 2, optimize=<True | False>)
xp.einsum(t, [..., 1, 2], v, [2]<, [1, ...] | , [60] | >)
xp.einsum('ij,j', m, w, <dtype='f4' | dtype='f4', casting='same_kind' | out=v[:4] | order='C'>)
xp.einsum(<'ii->i' | 'ij->ji'>, big)[1] = 7
xp.einsum('ij->j', m[:1])[1] = 7
xp.<cross | linalg.cross>(<m[:, :3] | i[0, :3] | m>, <f[:, 2:] | v[:3]>)
xp.cross(t, t[::-1], <axis=0 | axisa=0, axisb=0, axisc=1 | axis=3>)
xp.<trace | linalg.trace | linalg.diagonal>(<t | u | b | v>, offset=<0 | 1 | -9>)
xp.linalg.<matrix_transpose(t) | matrix_transpose(v) | outer(v, w) | outer(m, v)>
xp.linalg.norm(ANY, <None | 1 | -1 | np.inf | -np.inf | 'fro' | 3>)
xp.linalg.norm(<f | i | c>, <None | 0 | 1 | 2 | 3 | -1.5 | np.inf | -np.inf | 'fro'>, 1, True)
xp.linalg.norm(t, <None | 1 | np.inf>, <None | (2, 0) | (1, 1) | (0, 1, 2) | 5>)
xp.linalg.vector_norm(t, axis=<None | (0, 2) | 1>, ord=<2 | 1 | np.inf>, keepdims=<True | False>)
xp.linalg.matrix_norm(<t | v>, ord=<'fro' | -1>, keepdims=True)
xp.linalg.matrix_power(<big | i[:, :4] | t[..., :4] | m | v>, <0 | 1 | 2 | 5 | 1.0>)
xp.linalg.multi_dot(<[m, m.T, f] | [v, m.T, m, w] | [v, m.T, m] | [m, v] | [m] | [m, v, m] | [m, m, m]>)
"""

ON_DEVICE = """
big @ big.T
m @ v, v @ v
<b | u | h> @ b.T
t @ m.T
xp.vdot(c, c)
xp.einsum('ii', big), xp.einsum('bij,ij,j->b', t, m, v)
xp.kron(m, i)
xp.cross(m[:, :3], v[:3])
xp.linalg.norm(f, axis=1)
"""

LEFT_TO_NUMPY = """
xp.linalg.norm(m, <2 | 'nuc'>)
"""

test_row = checking(ON_HOST, ON_DEVICE, LEFT_TO_NUMPY)


@pytest.mark.parametrize(
    ("text", "formula"),
    [("xp.matvec(t, c[0])", "t @ c[0]"), ("xp.vecmat(c[:3, :4], t)", "(c[:3, None, :4].conj() @ t)[:, 0]")],
)
def test_products_that_older_numpy_lacks(text, formula):
    check_row(f"{formula} if xp is np else {text}", "host")
