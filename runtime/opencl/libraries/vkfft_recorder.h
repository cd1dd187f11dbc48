// Stands in for the driver that VkFFT expects, and writes down what it is asked to do. So VkFFT's kernels are
// built, cached, given memory and launched as pyker's own are.
#pragma once

#include <CL/cl.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "runtime/opencl/libraries/fft_recipe.h"

namespace pyker::runtime::opencl {

/// The static functions have the signatures of OpenCL's. The recorder's address is their device, context and
/// queue.
class VkfftRecorder {
 public:
  explicit VkfftRecorder(const Device& device) : device_(device) {}
  VkfftRecorder(const VkfftRecorder&) = delete;
  VkfftRecorder& operator=(const VkfftRecorder&) = delete;

  template <typename Handle>
  Handle as() {
    return reinterpret_cast<Handle>(this);
  }

  cl_mem handle_for(std::size_t buffer) {
    return reinterpret_cast<cl_mem>(&buffer_handles_.emplace_back(buffer));
  }

  /// What has been launched so far is the preparation.
  void end_preparation() { recipe_.preparation = std::exchange(recipe_.steps, {}); }

  /// The recipe, without the preparation and the contents that no step needs.
  FftRecipe take_recipe() {
    // VkFFT also prepares for an axis that it is told to leave out.
    std::vector<bool> is_needed(recipe_.buffers.size());
    const auto need = [&](const FftRecipe::Step& step) {
      for (const std::size_t buffer : step.arguments) is_needed[buffer] = true;
    };
    std::ranges::for_each(recipe_.steps, need);
    for (std::size_t left = recipe_.preparation.size(); left-- > 0;) {
      const auto step = recipe_.preparation.begin() + static_cast<std::ptrdiff_t>(left);
      if (is_needed[step->written()]) {
        need(*step);
      } else {
        recipe_.preparation.erase(step);
      }
    }
    for (std::size_t buffer = 0; buffer < is_needed.size(); ++buffer) {
      if (!is_needed[buffer]) recipe_.buffers[buffer] = {};
    }
    return std::move(recipe_);
  }

  static cl_int get_device_info(cl_device_id device, cl_device_info what, std::size_t, void* answer,
                                std::size_t*) {
    // No device is planned for as larger than a usual GPU, so that most get the same kernels.
    const Device& real = recorder_of(device).device_;
    const std::int64_t local_bytes = std::min<std::int64_t>(real.local_memory_bytes, 48 << 10);
    const std::int64_t group_size = std::min<std::int64_t>(real.max_group_size, 1024);
    switch (what) {
      case CL_DEVICE_VENDOR_ID: *static_cast<cl_uint*>(answer) = kNvidia; break;
      case CL_DEVICE_LOCAL_MEM_SIZE: *static_cast<cl_ulong*>(answer) = local_bytes; break;
      case CL_DEVICE_MAX_WORK_GROUP_SIZE: *static_cast<std::size_t*>(answer) = group_size; break;
      case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: *static_cast<cl_uint*>(answer) = 3; break;
      case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        for (int axis = 0; axis < 3; ++axis)
          static_cast<std::size_t*>(answer)[axis] = std::min(real.max_group_shape[axis], group_size);
        break;
      default: return CL_INVALID_VALUE;
    }
    return CL_SUCCESS;
  }

  static cl_command_queue create_queue(cl_context context, cl_device_id, cl_command_queue_properties,
                                       cl_int* status) {
    *status = CL_SUCCESS;
    return recorder_of(context).as<cl_command_queue>();
  }

  static cl_mem create_buffer(cl_context context, cl_mem_flags, std::size_t bytes, const void* contents,
                              cl_int* status) {
    *status = CL_SUCCESS;
    VkfftRecorder& recorder = recorder_of(context);
    return recorder.handle_for(recorder.add_buffer(bytes, contents));
  }

  static cl_int write_buffer(cl_command_queue queue, cl_mem memory, cl_bool, std::size_t offset,
                             std::size_t bytes, const void* contents, cl_uint, const cl_event*, cl_event*) {
    VkfftRecorder& recorder = recorder_of(queue);
    const auto whole = static_cast<std::size_t>(recorder.recipe_.buffers[buffer_of(memory)].bytes);
    if (offset != 0 || bytes != whole) return CL_INVALID_VALUE;
    // Earlier steps keep the old contents.
    buffer_of(memory) = recorder.add_buffer(bytes, contents);
    return CL_SUCCESS;
  }

  static cl_program create_program(cl_context context, cl_uint, const char** source, const std::size_t*,
                                   cl_int* status) {
    *status = CL_SUCCESS;
    return reinterpret_cast<cl_program>(
        &recorder_of(context).kernels_.emplace_back(FftRecipe::Step{*source}));
  }

  static cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
    *status = CL_SUCCESS;
    step_of(program).entry_point = name;
    return reinterpret_cast<cl_kernel>(program);
  }

  static cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t bytes, const void* value) {
    if (bytes != sizeof(cl_mem)) return CL_INVALID_ARG_SIZE;
    std::vector<std::size_t>& arguments = step_of(kernel).arguments;
    arguments.resize(std::max<std::size_t>(arguments.size(), index + 1));
    arguments[index] = buffer_of(*static_cast<const cl_mem*>(value));
    return CL_SUCCESS;
  }

  static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint, const std::size_t*,
                       const std::size_t* global_size, const std::size_t* local_size, cl_uint,
                       const cl_event*, cl_event*) {
    FftRecipe::Step& step = recorder_of(queue).recipe_.steps.emplace_back(step_of(kernel));
    std::copy_n(global_size, 3, step.sizes.global.values.begin());
    std::copy_n(local_size, 3, step.sizes.local.values.begin());
    return CL_SUCCESS;
  }

 private:
  /// VkFFT plans by vendor. Naming one for every device makes the plans that are tested the plans that run.
  static constexpr cl_uint kNvidia = 0x10DE;

  static VkfftRecorder& recorder_of(void* handle) { return *static_cast<VkfftRecorder*>(handle); }
  static FftRecipe::Step& step_of(void* handle) { return *static_cast<FftRecipe::Step*>(handle); }
  static std::size_t& buffer_of(void* handle) { return *static_cast<std::size_t*>(handle); }

  std::size_t add_buffer(std::size_t bytes, const void* contents) {
    const auto* first = static_cast<const std::byte*>(contents);
    recipe_.buffers.push_back({static_cast<std::int64_t>(bytes), {first, first + (first ? bytes : 0)}});
    return recipe_.buffers.size() - 1;
  }

  const Device& device_;
  FftRecipe recipe_;
  /// A cl_mem points into the first, and a cl_program or cl_kernel into the second.
  std::deque<std::size_t> buffer_handles_;
  std::deque<FftRecipe::Step> kernels_;
};

}  // namespace pyker::runtime::opencl
