"""Element-wise functions that are not ufuncs, against NumPy."""

from numerical_rows import checking

ON_HOST = """
xp.clip(ANY, <0, 1 | None, 0.5 | -300, 300 | v, w | 2, 1 | min=1 | max=f>)
xp.clip(<odd | z | 3 | m>, <0, 1 | np.nan, 1 | None, None>)
xp.clip(m, 0, 1, out=<m | i | v>)
xp.clip(m, None, None)[0] = 7
m.clip(0), m.clip(max=1), m.round(1)
xp.<round | around>(<m * 99 | f * 99 | i * 5 | u | c | odd | z | b>, <0 | 1 | -1 | 1.0>)
xp.round(m, 2, out=m)
xp.<fix | isposinf | isneginf | isreal | iscomplex | iscomplexobj | isrealobj | angle>(<ANY | odd | z | 2>)
xp.angle(c, deg=True)
xp.sinc(<m | f | i | c | odd | 0>)
xp.nan_to_num(<odd | odd.astype('f4') | odd + c | i | z>, <True | False | nan=1, posinf=2, neginf=-3>)
xp.isclose(<m | f | i | u | odd | c | 1 | np.inf>, <m + 1e-9 | f | odd | 1 | np.nan | v[1:]>, equal_nan=True)
xp.<isclose | allclose>(<m | odd>, <m + 0.1 | odd>, <0.2 | 0, 0.2 | w>)
xp.<array_equal | array_equiv>(<m | odd | v | [1, [2]]>, <m | odd | m[:2] | xp.stack([v, v])>)
xp.array_equal(<odd | i>, <odd | i>, equal_nan=True)
xp.polyval(<v | [1, 2, 3] | f[0] | [] | m | 2>, <f | i | 2 | c>)
"""

ON_DEVICE = """
xp.clip(odd, 0, w)
xp.round(<m | c>, 2)
xp.nan_to_num(odd, copy=False)
xp.isclose(odd, odd + 1e-9, equal_nan=True)
xp.sinc(i), xp.angle(c)
xp.polyval(v, m)
"""

LEFT_TO_NUMPY = """
xp.clip(m, 0, 1, dtype='f4')
"""

test_row = checking(ON_HOST, ON_DEVICE, LEFT_TO_NUMPY)
