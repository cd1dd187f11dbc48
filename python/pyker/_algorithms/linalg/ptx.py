"""Instructions of NVIDIA's GPUs that OpenCL C has no name for. NVIDIA's PTX ISA describes each.

They need the compute capability 8.0, and `multiply_16_rows` 9.0. A copy goes from `skip` bytes past its
source to `shift` bytes past its target. With a `count` of no bytes, it reads nothing and writes a zero.
"""

from pyker._annotations import complex128, float64, int32
from pyker._kernel.externs import extern
from pyker._vectors import double4

_PRODUCT = """
double4 multiply_16_rows(double upper, double lower, double factor, double4 sums) {
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(sums.x), "+d"(sums.y), "+d"(sums.z), "+d"(sums.w) : "d"(upper), "d"(lower), "d"(factor));
  return sums;
}
"""

_HALF_PRODUCTS = """
double4 multiply_8_rows_twice(double upper, double lower, double factor, double4 sums) {
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+d"(sums.x), "+d"(sums.y) : "d"(upper), "d"(factor));
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+d"(sums.z), "+d"(sums.w) : "d"(lower), "d"(factor));
  return sums;
}
"""

_COPIES = """
void copy_real(global const double* source, long skip, int count, local double* target, int shift) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;"
               :: "r"((uint)(size_t)target + shift), "l"((size_t)source + skip), "r"(count) : "memory");
}
void copy_complex(global const double2* source, long skip, int count, local double2* target, int shift) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;"
               :: "r"((uint)(size_t)target + shift), "l"((size_t)source + skip), "r"(count) : "memory");
}
void end_batch_of_copies(void) { asm volatile("cp.async.commit_group;" ::: "memory"); }
void await_all_batches(void) { asm volatile("cp.async.wait_group 0;" ::: "memory"); }
void await_all_batches_but_one(void) { asm volatile("cp.async.wait_group 1;" ::: "memory"); }
"""


@extern(_PRODUCT)
def multiply_16_rows(upper: float64, lower: float64, factor: float64, sums: double4) -> double4: ...


@extern(_HALF_PRODUCTS)
def multiply_8_rows_twice(upper: float64, lower: float64, factor: float64, sums: double4) -> double4: ...


@extern(_COPIES)
def copy_real(source: float64[:], skip: int, count: int32, target: float64[:], shift: int32) -> None: ...


@extern(_COPIES)
def copy_complex(
    source: complex128[:], skip: int, count: int32, target: complex128[:], shift: int32
) -> None: ...


@extern(_COPIES)
def end_batch_of_copies() -> None: ...


@extern(_COPIES)
def await_all_batches_but_one() -> None: ...


@extern(_COPIES)
def await_all_batches() -> None: ...
