// The one file that includes VkFFT, which is slow to compile.
#include <clocale>
#include <cstdio>
#include <memory>

#include "runtime/opencl/libraries/vkfft_recorder.h"
#include "support/system_process.h"

#define clCreateBuffer pyker::runtime::opencl::VkfftRecorder::create_buffer
#define clCreateCommandQueue pyker::runtime::opencl::VkfftRecorder::create_queue
#define clCreateKernel pyker::runtime::opencl::VkfftRecorder::create_kernel
#define clCreateProgramWithSource pyker::runtime::opencl::VkfftRecorder::create_program
#define clEnqueueNDRangeKernel pyker::runtime::opencl::VkfftRecorder::launch
#define clEnqueueWriteBuffer pyker::runtime::opencl::VkfftRecorder::write_buffer
#define clGetDeviceInfo pyker::runtime::opencl::VkfftRecorder::get_device_info
#define clSetKernelArg pyker::runtime::opencl::VkfftRecorder::set_argument
// VkFFT prints only when a build fails, and none does here.
#define clBuildProgram(...) CL_SUCCESS
#define clFinish(...) CL_SUCCESS
#define clReleaseCommandQueue(...) CL_SUCCESS
#define clReleaseKernel(...) CL_SUCCESS
#define clReleaseMemObject(...) CL_SUCCESS
#define clReleaseProgram(...) CL_SUCCESS
#define clCreateProgramWithBinary(...) nullptr
#define clGetProgramBuildInfo(...) CL_INVALID_OPERATION
#define clGetProgramInfo(...) CL_INVALID_OPERATION
// It would leave the whole process in the C locale. PlainLocale does that for one thread, and undoes it.
#define setlocale(...) nullptr

#define VKFFT_BACKEND 3
#include <vkFFT.h>

namespace pyker::runtime::opencl {
namespace {

VkFFTConfiguration configuration_for(const FftProblem& problem) {
  VkFFTConfiguration wanted{};
  const bool is_strided = problem.inner > 1;
  wanted.FFTdim = is_strided ? 2 : 1;
  wanted.omitDimension[0] = is_strided;
  wanted.size[0] = problem.inner;
  wanted.size[wanted.FFTdim - 1] = problem.length;
  wanted.numberBatches = problem.outer;
  wanted.doublePrecision = problem.is_double;
  wanted.normalize = problem.divides_by_length;
  wanted.makeInversePlanOnly = problem.kind == FftKind::Inverse || problem.kind == FftKind::ToReal;
  wanted.makeForwardPlanOnly = !wanted.makeInversePlanOnly;
  wanted.isInputFormatted = 1;
  wanted.inputBufferStride[0] = wanted.size[0];
  wanted.performR2C = problem.kind == FftKind::FromReal || problem.kind == FftKind::ToReal;
  wanted.inverseReturnToInputBuffer = problem.kind == FftKind::ToReal;
  // Two real rows in one complex transform would share their rounding errors, and their NaNs.
  wanted.disableMergeSequencesR2C = 1;
  // Or it calls native_sin, which promises no accuracy.
  wanted.useLUT = 1;
  // Bluestein's algorithm may pad to four times the length.
  wanted.useUint64 = problem.outer * problem.length * problem.inner >= std::int64_t{1} << 30;
  wanted.registerBoost = 1;
  return wanted;
}

}  // namespace

std::optional<FftRecipe> ask_vkfft(const FftProblem& problem, const Device& real_device) {
  // VkFFT prints numbers into its kernels, where the user's decimal comma would spoil them.
  const system::PlainLocale locale;
  VkfftRecorder recorder(real_device);
  auto* device = recorder.as<cl_device_id>();
  auto* context = recorder.as<cl_context>();
  auto* queue = recorder.as<cl_command_queue>();
  cl_mem source = recorder.handle_for(FftRecipe::kSource);
  cl_mem target = recorder.handle_for(FftRecipe::kTarget);

  VkFFTConfiguration wanted = configuration_for(problem);
  wanted.device = &device;
  wanted.context = &context;
  const auto application = std::make_unique<VkFFTApplication>();
  VkFFTResult result = initializeVkFFT(application.get(), wanted);
  if (result == VKFFT_ERROR_MALLOC_FAILED) throw std::bad_alloc();
  if (result != VKFFT_SUCCESS) return std::nullopt;
  recorder.end_preparation();

  VkFFTLaunchParams launch{};
  launch.commandQueue = &queue;
  // To VkFFT, the real side is the input in both directions.
  launch.inputBuffer = problem.kind == FftKind::ToReal ? &target : &source;
  launch.buffer = problem.kind == FftKind::ToReal ? &source : &target;
  result = VkFFTAppend(application.get(), wanted.makeInversePlanOnly ? 1 : -1, &launch);
  deleteVkFFT(application.get());
  return result == VKFFT_SUCCESS ? std::optional(recorder.take_recipe()) : std::nullopt;
}

}  // namespace pyker::runtime::opencl
