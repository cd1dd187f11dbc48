"""SciPy's special functions of real numbers, for device arrays, NumPy's arrays and compiled code."""

from ._bessel import i0, i0e, i1, i1e, j0, j1, k0, k0e, k1, k1e, y0, y1
from ._bessel_orders import iv, jv, kv, spherical_jn, yn, yv
from ._beta import beta, betainc, betaln
from ._error_functions import erf, erfc, erfcinv, erfcx, erfinv, log_ndtr, ndtr, ndtri
from ._gamma import gamma, gammaln, gammasgn, psi, rgamma
from ._incomplete_gamma import gammainc, gammaincc
from ._logistic import expit, log_expit, logit, xlog1py, xlogy
from ._reductions import log_softmax, logsumexp, softmax

__all__ = [
    "beta",
    "betainc",
    "betaln",
    "digamma",
    "erf",
    "erfc",
    "erfcinv",
    "erfcx",
    "erfinv",
    "expit",
    "gamma",
    "gammainc",
    "gammaincc",
    "gammaln",
    "gammasgn",
    "i0",
    "i0e",
    "i1",
    "i1e",
    "iv",
    "j0",
    "j1",
    "jn",
    "jv",
    "k0",
    "k0e",
    "k1",
    "k1e",
    "kv",
    "log_expit",
    "log_ndtr",
    "log_softmax",
    "logit",
    "logsumexp",
    "ndtr",
    "ndtri",
    "psi",
    "rgamma",
    "softmax",
    "spherical_jn",
    "xlog1py",
    "xlogy",
    "y0",
    "y1",
    "yn",
    "yv",
]

digamma, jn = psi, jv

for _function in log_softmax, logsumexp, softmax, spherical_jn:
    _function.__module__ = __name__  # Pickles and `help` then name it by its public path.
