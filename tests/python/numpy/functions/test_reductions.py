"""Reductions and statistics against NumPy."""

from numerical_rows import checking

ON_HOST = """
xp.<sum | prod | min | amax | ptp | any | all | count_nonzero | mean | var | std>(ANY<, None | , 0>)
xp.<argmin | argmax | cumsum | cumprod | average | nansum | nanmin | nanmean | nanstd>(ANY<, None | , -1>)
xp.<sum | max | any | mean | var | median | nanmedian | average>(t, <(0, 2) | () | 3 | (1, 1)>, keepdims=True)
xp.<sum | min | ptp | all | mean | std | argmax | cumsum | median | nanmax | nanargmin>(<e | e, 0 | e, 1 | z>)
xp.<sum | argmin | cumsum | mean>(<z, 0 | [1, 2] | 3>)
xp.<sum | prod | min | nanmax | nansum>(holes, 1, initial=2, where=b)
xp.<mean | var | std | nanmean | nanvar | any | all>(<f | holes>, <0 | None>, where=<b | b[0]>)
xp.<sum | mean | var | nanmean | cumsum>(<i | m>, 0, dtype='f4')
xp.<sum | mean | nanmean>(m, dtype='i8')
r = xp.<sum | max | ptp | mean | std | median | nanvar>(m, 0, out=<v | m>); r is v
k = i[0]; xp.argmax(m, 0, out=<k | v>)
xp.<var | std | nanvar>(<m | holes>, 0, <ddof=1 | ddof=4 | ddof=9 | correction=1.5 | ddof=1, correction=1>)
xp.<var | nanstd>(f, 1, mean=m.mean(1, keepdims=True))
xp.<argmin | argmax | nanargmin | nanargmax>(<holes | odd | holes.T>, <None | 0 | 1>, keepdims=True)
xp.<nansum | nanprod | nanmin | nanmax | nanmean | nanvar | nanmedian | median>(<holes | odd>, <None | 1>)
xp.<nancumsum | nancumprod>(<holes | i>, <None | 1>)
xp.<cumulative_sum | cumulative_prod>(<v | u | z | e>, axis=<None | 0 | -1>, include_initial=<True | False>)
xp.average(<m | i | f>, <None | 1 | 0>, <w | u | f | v * 0>, returned=True)
xp.average(t, (2, 0), <t[:, 0].T | t[:, 0]>)
xp.average(f, 0, returned=True)
xp.median(<m | f | h | i | u | b>, <None | 0 | 1>)
xp.<quantile | nanquantile>(<m | f | i | holes | odd>, <0.3 | [0, 0.5, 1] | 1 | 1.5>, <None | 1>)
xp.percentile(<t | f | u>, <25 | [[10], [99.5]] | w | -1>, (0, 1), keepdims=True)
xp.quantile(<f | i>, [0, 0.1, 0.5, 0.625, 1], 1, method=<'lower' | 'higher' | 'nearest' | 'midpoint' | 'x'>)
xp.quantile(m, [0, 0.1, 0.4, 0.7, 1], 1, method=<'inverted_cdf' | 'hazen' | 'weibull' | 'median_unbiased'>)
xp.nanpercentile(holes, [5, 60], 1, method=<'interpolated_inverted_cdf' | 'normal_unbiased' | 'lower'>)
xp.quantile(<b | c>, 0.5)
xp.<cov | corrcoef>(<m | f | i | c | v | t | v, w | m, v | m, m.T | m, rowvar=False | m, dtype='f4'>)
xp.cov(m, <bias=True | ddof=2 | ddof=1.5 | aweights=w | aweights=v | aweights=w[1:] | fweights=w>)
xp.cov(<m | c>, fweights=[1, 2, 0, 3, 1], <aweights=w | ddof=0>)
m.sum(0), m.mean(), m.std(1, ddof=1), m.argmax(), m.cumsum(1), np.var(m), np.median(m)
s = xp.mean(m); old = s; s += 1; old
"""

ON_DEVICE = """
xp.<argmax | argmin>(holes, 1)
xp.argmax(abs(t))
xp.std(f, 0, ddof=1)
xp.var(c)
xp.<nanmean | nanmax | nanmedian>(odd, 1)
xp.any(m, 0), xp.count_nonzero(i)
xp.cumulative_sum(u, axis=1, include_initial=True)
xp.percentile(holes, [10, 50], 1)
xp.corrcoef(m)
"""

LEFT_TO_NUMPY = """
xp.median(c)
xp.quantile(m, 0.5, method='closest_observation')
xp.quantile(v, 0.5, method='inverted_cdf', weights=w)
xp.var(i, dtype='i8')
"""

test_row = checking(ON_HOST, ON_DEVICE, LEFT_TO_NUMPY)
