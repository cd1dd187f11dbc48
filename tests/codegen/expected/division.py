import pyker as pk
from pyker import bind, clrt, kernel


@kernel
@bind("global_work_size", "a.size")
def divide(a: pk.int32[:], x: pk.float32[:], n: int):
    i = clrt.get_global_id(0)
    a[i] = a[i] // 3 + a[i] % 8 + i // 2 + i % n
    x[i] = x[i] % 1.5 + i / n
