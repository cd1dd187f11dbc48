from pyker import bind, clrt, kernel


@kernel
@bind("global_work_size", "work.size")
@bind("local_work_size", 64)
def group_sums(work, out):
    i = clrt.get_global_id(0)
    step = clrt.get_local_size(0) // 2
    while step > 0:
        if clrt.get_local_id(0) < step:
            work[i] += work[i + step]
        clrt.barrier(clrt.CLK_GLOBAL_MEM_FENCE)
        step //= 2
    if clrt.get_local_id(0) == 0:
        out[clrt.get_group_id(0)] = work[i]
