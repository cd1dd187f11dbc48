from pyker import bind, clrt, kernel


@kernel
@bind("global_work_size", "u.shape")
def jacobi(u, out):
    i, j = clrt.get_global_id(0), clrt.get_global_id(1)
    height, width = u.shape
    if 0 < i < height - 1 and 0 < j < width - 1:
        out[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
