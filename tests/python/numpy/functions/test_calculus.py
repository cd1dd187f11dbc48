"""Differences, interpolation, convolution and histograms against NumPy."""

from numerical_rows import checking

ON_HOST = """
xp.diff(ANY, <0 | 1 | 2 | 7 | -1>, <0 | -1>)
xp.diff(<f | i | z>, <prepend=0 | append=m | prepend=1.5, append=i[:, :1] | prepend=v | axis=2>)
xp.ediff1d(<m | i | e | b>, <None | [1, 2] | 0.5>, <None | 7>)
xp.gradient(<m | f | u | c | v | t | e | holes>, <1 | 0.5 | z>, edge_order=<1 | 2>)
xp.gradient(<m | f | holes>, <w.cumsum() | [0, 1, 3, 4, 9] | xp.arange(5)>, axis=1, edge_order=<1 | 2>)
xp.gradient(m, <w[1:] | m>, axis=1)
xp.gradient(m, <2, w.cumsum() | 1, 2, 3 | edge_order=3 | axis=(1, 0) | axis=2>)
xp.trapezoid(<m | f | i | c>, <None | w | m | dx=0.5 | axis=0 | w[:4], axis=0>)
xp.unwrap(<m * 9 | f * 9 | i>, <None | 5 | axis=0 | period=4 | period=5 | period=2.5>)
xp.interp(<m | i | odd | 0.25 | e>, [-1, 0, 0, 1, 2], <v | c[0] | odd[2] | i[0]>, <None | -7, 7 | period=2.5>)
xp.interp(odd, <[1], [2] | [], [] | v, m | v, w[1:] | v, w, period=0>)
xp.<convolve | correlate>(<v[:4] | v[:2] | c[0]>, <w | w[:2] | w[:1] | c[1, :4]>, <'full' | 'same' | 'valid'>)
xp.<convolve | correlate>(ANY[0], ANY[1, :3], 'same')
xp.<convolve | correlate>(<long, long[:200] | v, odd[1]>, <'full' | 'same' | 'valid' | 'x'>)
xp.<convolve | correlate>(<m | e[:, 0] | z>, v)
xp.bincount(<u[0] | b[0] | i[0] | v | u | [3, 1, 1, 0, 3]>, <None | w | w[1:] | i[0]>, minlength=<0 | 300>)
xp.bincount(<[] | u[0, :0] | u[0]>, minlength=<2 | -1>)
xp.histogram(<m | f | i | u | e | z | holes>, <10 | 3 | 0 | 2.5 | [-1, 0, 0, 2] | [2, 1] | w.cumsum()>)
xp.histogram(<m | f | i | odd>, 4, <(-1, 1) | (1, 1) | (2, 1) | (0, np.inf) | (m.min(), m.max())>)
xp.histogram(m, <5 | [-1, 0, 2]>, density=<True | False>, weights=<None | i | c | v>)
xp.histogram(m, <5 | [-1, 0, 2]>, weights=f)
xp.histogram((xp.arange(101) / 100).astype(<'f4' | 'f8'>), <10 | 100 | 7>)
xp.histogram_bin_edges(<f | i>, <4 | [1, 2]>, <None | (0, 3)>)
xp.histogram2d(<m | f | i>.ravel(), f.ravel(), <3 | (2, 4) | [-1, 0, 1] | ([-1, 0, 2], 3) | 0>)
xp.histogram2d(v, w, 3, <None | [(-1, 1), (0, 2)]>, <True | False>, <None | w>)
xp.histogram2d(v, w[1:])
"""

ON_DEVICE = """
xp.diff(m, 2, prepend=0)
xp.gradient(v, 0.5)
xp.gradient(v, [0, 1, 3, 4, 9], edge_order=2)
xp.interp(odd, [-1, 0, 1, 2, 3], v, -7)
xp.convolve(long, odd[1], <'same' | 'valid'>)
xp.bincount(u[0], w)
xp.histogram(long, 7)
"""

LEFT_TO_NUMPY = """
xp.histogram(long, 'auto')
"""

test_row = checking(ON_HOST, ON_DEVICE, LEFT_TO_NUMPY)
