import pyker as pk
from pyker import bind, clrt, kernel


@kernel
@bind("global_work_size", "len(image)")
def brightest(image: pk.uint8[:, :], out: pk.int16[:]):
    row = clrt.get_global_id(0)
    best = -1
    for column in range(image.shape[1]):
        if image[row, column] > best:
            best = image[row, column]
    out[row] = best
