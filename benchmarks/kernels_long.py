"""A kernel of 50 lines, for timing the compiler: one step of the shallow-water equations."""

import math

from pyker import bind, clrt, kernel

GRAVITY = 9.81
DRY = 1e-6


@kernel
@bind("global_work_size", "bed.shape")
def shallow_water(state, bed, dx, dt, friction, out):
    i = clrt.get_global_id(0)
    j = clrt.get_global_id(1)
    rows, columns = bed.shape
    h = state[0, i, j]
    hu = state[1, i, j]
    hv = state[2, i, j]
    u = hu / max(h, DRY)
    v = hv / max(h, DRY)
    wave = math.sqrt(GRAVITY * h)
    mass = 0.0
    push_x = 0.0
    push_y = 0.0
    for side in range(4):
        nx = (side == 0) * 1 - (side == 1) * 1
        ny = (side == 2) * 1 - (side == 3) * 1
        p = i + ny
        q = j + nx
        if 0 <= p < rows and 0 <= q < columns:
            h2 = state[0, p, q]
            hu2 = state[1, p, q]
            hv2 = state[2, p, q]
            step = bed[p, q] - bed[i, j]
        else:
            h2 = h
            hu2 = -hu if nx != 0 else hu
            hv2 = -hv if ny != 0 else hv
            step = 0.0
        normal = u * nx + v * ny
        normal2 = (hu2 * nx + hv2 * ny) / max(h2, DRY)
        speed = max(abs(normal) + wave, abs(normal2) + math.sqrt(GRAVITY * h2))
        pressure = 0.5 * GRAVITY * (h * h + h2 * h2 + (h + h2) * step)
        mass += h * normal + h2 * normal2 - speed * (h2 - h + step)
        push_x += hu * normal + hu2 * normal2 + pressure * nx - speed * (hu2 - hu)
        push_y += hv * normal + hv2 * normal2 + pressure * ny - speed * (hv2 - hv)
    ratio = 0.5 * dt / dx
    h -= ratio * mass
    hu -= ratio * push_x
    hv -= ratio * push_y
    if h < DRY:
        out[0, i, j] = 0
        out[1, i, j] = 0
        out[2, i, j] = 0
        return
    drag = 1 + dt * friction * math.sqrt(u * u + v * v) / h ** (4 / 3)
    out[0, i, j] = h
    out[1, i, j] = hu / drag
    out[2, i, j] = hv / drag
