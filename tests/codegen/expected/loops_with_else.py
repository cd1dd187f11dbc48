import pyker as pk
from pyker import bind, clrt, kernel


@kernel
@bind("global_work_size", "numbers.size")
def smallest_factor(numbers: pk.int64[:], out: pk.int64[:]):
    i = clrt.get_global_id(0)
    n = numbers[i]
    while n > 100:
        n -= 100
    for factor in range(2, n):
        if n % factor == 0:
            out[i] = factor
            break
    else:
        out[i] = n
