import numpy as np
import pyker as pk
from pyker import bind, clrt, kernel


@kernel
@bind("global_work_size", "len(points)")
def nearest(points: pk.float32[:, :], centres: pk.float32[:, :], counts: pk.int32[:], total: pk.float32[:]):
    point = points[clrt.get_global_id(0)]
    best, least = 0, np.float32(np.inf)
    for k, centre in enumerate(centres):
        distance = sum(d * d for d in point - centre)
        if distance < least:
            best, least = k, distance
    pk.atomic.add(counts, best, 1)
    pk.atomic.add(total, 0, least)
