from pyker import bind, clrt, kernel


def dot(half, float4):
    return half * float4


@kernel
@bind("global_work_size", "local.size")
def step(local, local_offset, größe):
    long = clrt.get_global_id(0)
    M_PI = local[long]
    __global = dot(M_PI, local_offset[long])
    position = chunk = __global + M_PI
    größe[long] = position * chunk
