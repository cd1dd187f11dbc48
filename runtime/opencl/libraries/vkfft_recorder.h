// Stands in for the driver that VkFFT expects, and writes down what it is asked to do. So VkFFT's kernels are
// built, cached, given memory and launched as pyker's own are.
#pragma once

#include <CL/cl.h>

#include <deque>

#include "runtime/opencl/libraries/fft_recipe.h"

namespace pyker::runtime::opencl {

/// Its static functions have the signatures of OpenCL's. Its address is their device, context and queue.
class VkfftRecorder {
 public:
  explicit VkfftRecorder(const Device& device) : device_(device) {}
  VkfftRecorder(const VkfftRecorder&) = delete;
  VkfftRecorder& operator=(const VkfftRecorder&) = delete;

  template <typename Handle>
  Handle as() {
    return reinterpret_cast<Handle>(this);
  }

  cl_mem handle_for(std::size_t buffer);
  /// What has been launched so far is the preparation.
  void end_preparation();
  /// Without the preparation and the contents that no step needs.
  FftRecipe take_recipe();

  static cl_int get_device_info(cl_device_id device, cl_device_info what, std::size_t, void* answer,
                                std::size_t*);
  static cl_command_queue create_queue(cl_context context, cl_device_id, cl_command_queue_properties,
                                       cl_int* status);
  static cl_mem create_buffer(cl_context context, cl_mem_flags, std::size_t bytes, const void* contents,
                              cl_int* status);
  static cl_int write_buffer(cl_command_queue queue, cl_mem memory, cl_bool, std::size_t offset,
                             std::size_t bytes, const void* contents, cl_uint, const cl_event*, cl_event*);
  static cl_program create_program(cl_context context, cl_uint, const char** source, const std::size_t*,
                                   cl_int* status);
  static cl_kernel create_kernel(cl_program program, const char* name, cl_int* status);
  static cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t bytes, const void* value);
  static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint, const std::size_t*,
                       const std::size_t* global_size, const std::size_t* local_size, cl_uint,
                       const cl_event*, cl_event*);

 private:
  std::size_t add_buffer(std::size_t bytes, const void* contents);

  const Device& device_;
  FftRecipe recipe_;
  /// A cl_mem points into the first, and a cl_program or cl_kernel into the second.
  std::deque<std::size_t> buffer_handles_;
  std::deque<FftRecipe::Step> kernels_;
};

}  // namespace pyker::runtime::opencl
