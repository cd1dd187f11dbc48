/* Preloaded, it stands before the OpenCL loader, and makes one call fail. It also counts what is not
 * released. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>

/* Every parameter of these functions is passed as one word, and none has more than ten. */
typedef intptr_t Word;
#define PARAMETERS Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j
#define NEXT(result, name) ((result(*)(PARAMETERS))dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f, g, h, i, j)

/* The test sets and reads these. */
int calls = 0;
int failing_call = -1;
int failing_status = 0;
const char* failed_function = "";
int live_objects = 0;

static int fails(const char* name) {
  if (calls++ != failing_call) return 0;
  failed_function = name;
  return 1;
}

#define GIVES_STATUS(name) \
  int32_t name(PARAMETERS) { return fails(#name) ? failing_status : NEXT(int32_t, name); }

#define GIVES_HANDLE(name, status, count)               \
  Word name(PARAMETERS) {                               \
    if (fails(#name)) {                                 \
      if (status) *(int32_t*)(status) = failing_status; \
      return 0;                                         \
    }                                                   \
    const Word handle = NEXT(Word, name);               \
    live_objects += handle != 0 ? (count) : 0;          \
    return handle;                                      \
  }

#define RELEASES(name)          \
  int32_t name(PARAMETERS) {    \
    --live_objects;             \
    return NEXT(int32_t, name); \
  }

GIVES_STATUS(clBuildProgram)
GIVES_STATUS(clEnqueueFillBuffer)
GIVES_STATUS(clEnqueueMigrateMemObjects)
GIVES_STATUS(clEnqueueNDRangeKernel)
GIVES_STATUS(clEnqueueReadBuffer)
GIVES_STATUS(clEnqueueUnmapMemObject)
GIVES_STATUS(clEnqueueWriteBuffer)
GIVES_STATUS(clFlush)
GIVES_STATUS(clGetEventInfo)
GIVES_STATUS(clGetKernelInfo)
GIVES_STATUS(clGetKernelWorkGroupInfo)
GIVES_STATUS(clGetProgramInfo)
GIVES_STATUS(clSetEventCallback)
GIVES_STATUS(clSetKernelArg)
GIVES_STATUS(clWaitForEvents)
GIVES_HANDLE(clCreateBuffer, e, 1)
GIVES_HANDLE(clCreateCommandQueue, d, 1)
GIVES_HANDLE(clCreateContext, f, 1)
GIVES_HANDLE(clCreateKernel, c, 0)
GIVES_HANDLE(clCreateProgramWithBinary, g, 0)
GIVES_HANDLE(clCreateProgramWithSource, e, 0)
GIVES_HANDLE(clEnqueueMapBuffer, j, 0)
RELEASES(clReleaseCommandQueue)
RELEASES(clReleaseContext)
RELEASES(clReleaseEvent)
RELEASES(clReleaseMemObject)

int32_t clEnqueueMarkerWithWaitList(PARAMETERS) {
  if (fails("clEnqueueMarkerWithWaitList")) return failing_status;
  const int32_t status = NEXT(int32_t, clEnqueueMarkerWithWaitList);
  live_objects += status == 0 && d != 0;
  return status;
}
