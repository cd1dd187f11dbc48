/* pyker's C API: arrays, and the kernels of packages that `pyker compile` wrote. It needs no Python.
 *
 * - A function that can fail returns a status, and has then set any handle that it was to make to NULL.
 * - Any thread may call any function, but no handle may be released while another thread uses it.
 * - Offsets and strides count bytes. Sizes, offsets and strides must be below 2^48.
 * - A struct that begins with `struct_size` may grow. Start it from its _INIT macro.
 * - Later versions add functions, fields and constants, and change none. */
#ifndef PYKER_H
#define PYKER_H

#include <stddef.h>
#include <stdint.h>

/* Rises with each addition to this header. */
#define PYKER_API_VERSION 2

#if defined(__GNUC__)
#define PYKER_API __attribute__((visibility("default")))
#else
#define PYKER_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* What OpenCL's cl_context and cl_command_queue point to, so that its headers are not needed. */
struct _cl_context;
struct _cl_command_queue;

/* The PYKER_API_VERSION of the library that is loaded. */
PYKER_API int32_t pyker_api_version(void);

/* pyker's release, such as "1.2.3". */
PYKER_API const char* pyker_version(void);

/* ---- Errors ---- */

typedef int32_t pyker_status;
enum {
  PYKER_OK = 0,
  PYKER_INVALID_ARGUMENT = 1,
  PYKER_WRONG_TYPE = 2, /* The kernel was not compiled for this call. */
  PYKER_OUT_OF_MEMORY = 3,
  PYKER_DEVICE_ERROR = 4,  /* The driver failed, or no device can do the work. */
  PYKER_KERNEL_ERROR = 5,  /* A kernel raised an exception. */
  PYKER_PACKAGE_ERROR = 6, /* A package cannot be read, is damaged, or is too new. */
  PYKER_UNSUPPORTED = 7,   /* This library cannot do that, and nothing has run. */
  PYKER_RETURNED_NONE = 8, /* The task has run, and gave None in place of its results. */
  PYKER_INTERNAL_ERROR = 9
};

/* The text of this thread's last failure, in UTF-8, or "". It lasts until the thread's next failure. For a
 * kernel's exception, it has the Python file and line. */
PYKER_API const char* pyker_error_message(void);

/* If that failure was a PYKER_KERNEL_ERROR, the exception's name, such as "IndexError". Otherwise "". */
PYKER_API const char* pyker_error_exception(void);

/* ---- Devices ---- */

/* A device lasts as long as the process. Equal devices have equal addresses. */
typedef struct pyker_device pyker_device;

typedef int32_t pyker_device_kind;
enum { PYKER_DEVICE_GPU = 1, PYKER_DEVICE_CPU = 2, PYKER_DEVICE_ACCELERATOR = 3, PYKER_DEVICE_HOST = 4 };

typedef struct pyker_device_info {
  size_t struct_size;
  const char* name;
  const char* label; /* The shortest name that selects it, such as "gpu:1". */
  pyker_device_kind kind;
  int32_t has_float64;
  int64_t compute_units;
  int64_t memory_bytes;
} pyker_device_info;

#define PYKER_DEVICE_INFO_INIT \
  { sizeof(pyker_device_info), NULL, NULL, 0, 0, 0, 0 }

/* The devices are numbered from 0, best first. The last is the host, which holds arrays but runs nothing. */
PYKER_API pyker_status pyker_device_count(size_t* count);
PYKER_API pyker_status pyker_device_at(size_t index, const pyker_device** device);

/* `name` is a kind, a label or part of a device's name. Of several, as in "gpu,cpu", it takes the first that
 * is present. NULL gives the default device: the one that the variable PYKER_DEVICE names, or the best. */
PYKER_API pyker_status pyker_device_find(const char* name, const pyker_device** device);

PYKER_API pyker_status pyker_device_describe(const pyker_device* device, pyker_device_info* info);

/* Waits for all that pyker has started, and reports the errors of this thread's launches. */
PYKER_API pyker_status pyker_synchronize(void);

/* ---- Arrays ---- */

/* A handle. Views share their memory, which stays on one device and lives until the last is released. */
typedef struct pyker_array pyker_array;

typedef int32_t pyker_dtype;
enum {
  PYKER_BOOL = 1, /* A byte that is 0 or 1. */
  PYKER_INT8 = 2,
  PYKER_INT16 = 3,
  PYKER_INT32 = 4,
  PYKER_INT64 = 5,
  PYKER_UINT8 = 6,
  PYKER_UINT16 = 7,
  PYKER_UINT32 = 8,
  PYKER_UINT64 = 9,
  PYKER_FLOAT16 = 10,
  PYKER_FLOAT32 = 11,
  PYKER_FLOAT64 = 12,
  PYKER_COMPLEX64 = 13, /* The real part, then the imaginary. */
  PYKER_COMPLEX128 = 14
};

typedef int32_t pyker_context_kind;
enum {
  PYKER_CONTEXT_HOST = 1,   /* `data` is an address. */
  PYKER_CONTEXT_OPENCL = 2, /* `data` is a cl_mem. */
  PYKER_CONTEXT_CUDA = 3    /* `data` is a CUDA device pointer. */
};

/* The element (i, j) lies at offset + i * strides[0] + j * strides[1] in `data`. */
typedef struct pyker_descriptor {
  size_t struct_size;
  void* data;
  int64_t offset;
  int32_t rank; /* From 0 to 64. */
  pyker_dtype dtype;
  const int64_t* shape;
  const int64_t* strides; /* They may be zero or negative. */
  int32_t is_read_only;
  pyker_context_kind context;
  const pyker_device* device;
  /* Both are NULL on the host. */
  struct _cl_context* opencl_context;
  struct _cl_command_queue* opencl_queue;
} pyker_descriptor;

#define PYKER_DESCRIPTOR_INIT \
  { sizeof(pyker_descriptor), NULL, 0, 0, 0, NULL, NULL, 0, 0, NULL, NULL, NULL }

/* Flags for pyker_array_allocate. */
enum {
  PYKER_ZEROED = 1,
  PYKER_FORTRAN_ORDER = 2,
  PYKER_SHARED_WITH_CUDA = 4 /* For NVIDIA's GPUs. Its descriptor's context is CUDA. */
};

/* With no flags, it is in C order and holds anything. A NULL `device` is the default one. */
PYKER_API pyker_status pyker_array_allocate(const pyker_device* device, pyker_dtype dtype, int32_t rank,
                                            const int64_t* shape, uint32_t flags, pyker_array** array);

/* An array in the caller's memory, with no copy. NULL `strides` mean C order. `device` and `opencl_context`
 * are not read.
 * - Host memory must outlive the array and its views.
 * - A cl_mem is retained, and so is `opencl_queue`. Unless that is NULL, pyker waits for it before each use.
 * - A CUDA pointer must be into an array that was allocated with PYKER_SHARED_WITH_CUDA. */
PYKER_API pyker_status pyker_array_wrap(const pyker_descriptor* descriptor, pyker_array** array);

/* The same, for host memory in C order. */
PYKER_API pyker_status pyker_array_wrap_host(void* data, pyker_dtype dtype, int32_t rank,
                                             const int64_t* shape, pyker_array** array);

/* What it gives is valid until `array` is released. It does not wait. `opencl_queue` is pyker's own in-order
 * queue, so commands that are put there run in order with the kernels. */
PYKER_API pyker_status pyker_array_describe(const pyker_array* array, pyker_descriptor* descriptor);

/* PYKER_WRONG_TYPE, with `name` in the message, unless the array has this dtype and rank. */
PYKER_API pyker_status pyker_array_expect(const pyker_array* array, pyker_dtype dtype, int32_t rank,
                                          const char* name);

/* Kernels that use the array may still be running. NULL is ignored. */
PYKER_API void pyker_array_release(pyker_array* array);

/* Python's start:stop:step along one axis. For a bound that is left out, give the furthest int64_t in its
 * direction: ::-1 is INT64_MAX, INT64_MIN, -1. */
PYKER_API pyker_status pyker_array_slice(const pyker_array* array, int32_t axis, int64_t start, int64_t stop,
                                         int64_t step, pyker_array** view);

/* Fixes one axis, which the view lacks. A negative index counts from the end. */
PYKER_API pyker_status pyker_array_index(const pyker_array* array, int32_t axis, int64_t index,
                                         pyker_array** view);

/* The view's axis k is the array's axes[k]. NULL reverses them. */
PYKER_API pyker_status pyker_array_transpose(const pyker_array* array, const int32_t* axes,
                                             pyker_array** view);

/* The same elements in C order. It fails if that needs a copy. */
PYKER_API pyker_status pyker_array_reshape(const pyker_array* array, int32_t rank, const int64_t* shape,
                                           pyker_array** view);

/* Any view that lies within the array's memory. `offset` counts from the array's first element. */
PYKER_API pyker_status pyker_array_view(const pyker_array* array, int64_t offset, int32_t rank,
                                        const int64_t* shape, const int64_t* strides, pyker_array** view);

/* The arrays have one shape and dtype. They may be anywhere, have any strides, and overlap each other. A copy
 * that reaches the host waits for the kernels that write `source`, and reports their errors. */
PYKER_API pyker_status pyker_array_copy(const pyker_array* destination, const pyker_array* source);

/* ---- Values ---- */

typedef int32_t pyker_value_kind;
enum {
  PYKER_VALUE_ARRAY = 1,
  PYKER_VALUE_PYTHON = 2, /* A Python bool, int or float: PYKER_BOOL, PYKER_INT64 or PYKER_FLOAT64. */
  PYKER_VALUE_NUMPY = 3   /* A NumPy scalar, which is not complex. */
};

/* An argument or a result. Its size is fixed. */
typedef struct pyker_value {
  pyker_value_kind kind;
  pyker_dtype dtype; /* Of a number. */
  union {
    const pyker_array* array;
    int64_t integer;           /* A bool or a signed integer. */
    uint64_t unsigned_integer; /* An unsigned one. */
    double real;               /* Any float. It is rounded to the dtype. */
  } as;
} pyker_value;

static inline pyker_value pyker_array_value(const pyker_array* array) {
  pyker_value value = {PYKER_VALUE_ARRAY, 0, {array}};
  return value;
}

static inline int pyker_is_real(pyker_dtype dtype) {
  return dtype == PYKER_FLOAT16 || dtype == PYKER_FLOAT32 || dtype == PYKER_FLOAT64;
}

/* An integer is converted to a float dtype. A launch refuses a real number with any other dtype. */
static inline pyker_value pyker_integer_value(pyker_value_kind kind, pyker_dtype dtype, int64_t integer) {
  pyker_value value;
  value.kind = kind;
  value.dtype = dtype;
  value.as.integer = integer;
  if (pyker_is_real(dtype)) value.as.real = (double)integer;
  return value;
}

static inline pyker_value pyker_unsigned_value(pyker_value_kind kind, pyker_dtype dtype, uint64_t integer) {
  pyker_value value = pyker_integer_value(kind, dtype, 0);
  value.as.unsigned_integer = integer;
  if (pyker_is_real(dtype)) value.as.real = (double)integer;
  return value;
}

static inline pyker_value pyker_real_value(pyker_value_kind kind, pyker_dtype dtype, double real) {
  pyker_value value = pyker_integer_value(pyker_is_real(dtype) ? kind : -1, dtype, 0);
  value.as.real = real;
  return value;
}

/* ---- Packages ---- */

typedef struct pyker_package pyker_package;

/* With a rank of 0, it is what the kernel has bound. */
typedef struct pyker_work_size {
  int64_t rank;
  int64_t values[3];
} pyker_work_size;

typedef struct pyker_launch_options {
  size_t struct_size;
  /* NULL for that of the arrays. If they are all on the host, the default devices are tried in turn. */
  const pyker_device* device;
  pyker_work_size global_work_size;
  pyker_work_size local_work_size;
  pyker_work_size global_work_offset;
} pyker_launch_options;

/* clang-format off */
#define PYKER_LAUNCH_OPTIONS_INIT \
  { sizeof(pyker_launch_options), NULL, {0, {0, 0, 0}}, {0, {0, 0, 0}}, {0, {0, 0, 0}} }
/* clang-format on */

/* Reads the folder's files now. Each kernel is built at its first launch. */
PYKER_API pyker_status pyker_package_load(const char* folder, pyker_package** package);

/* Its kernels may still be running. NULL is ignored. */
PYKER_API void pyker_package_release(pyker_package* package);

/* The arguments have exactly the types that were compiled. `options` may be NULL.
 *
 * It does not wait if all arrays are in pyker's own device memory, and the kernel writes one of them and
 * does not print. An exception then comes from pyker_synchronize or from a copy to the host, whichever is
 * first. */
PYKER_API pyker_status pyker_launch(const pyker_package* package, const char* kernel,
                                    const pyker_value* arguments, size_t argument_count,
                                    const pyker_launch_options* options);

/* The same for a task, which takes no work sizes. `results` gets the numbers that it returns, with tuples
 * flattened, and a complex number as two. A `result_count` of 0 discards them; any other must be exact. */
PYKER_API pyker_status pyker_run_task(const pyker_package* package, const char* task,
                                      const pyker_value* arguments, size_t argument_count,
                                      const pyker_launch_options* options, pyker_value* results,
                                      size_t result_count);

/* The same for a @pk.jit function, from a package that was compiled with --emit c. It runs on one device, and
 * waits for its kernels' errors. An array among the results is a new handle, which the caller releases.
 * Since version 2. */
PYKER_API pyker_status pyker_run_function(const pyker_package* package, const char* function,
                                          const pyker_value* arguments, size_t argument_count,
                                          const pyker_launch_options* options, pyker_value* results,
                                          size_t result_count);

#ifdef __cplusplus
}
#endif

#endif
