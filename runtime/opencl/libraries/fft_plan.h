// A recipe of VkFFT's, with its kernels built and its tables on a device.
#pragma once

#include <vector>

#include "runtime/array.h"
#include "runtime/opencl/libraries/fft_recipe.h"
#include "runtime/program.h"

namespace pyker::runtime::opencl {

class FftPlan {
 public:
  /// Throws OutOfMemory, or DeviceUnable if the driver refuses a kernel.
  FftPlan(const Device& device, FftRecipe recipe);

  /// Takes its scratch memory from the pool, and does not wait.
  void run(const Array& source, const Array& target) const;

  std::int64_t table_bytes() const;

 private:
  struct Launch {
    std::shared_ptr<const KernelFunction> kernel;
    FftRecipe::Step step;
  };

  std::vector<Launch> build(std::vector<FftRecipe::Step> steps) const;
  void enqueue(const std::vector<Launch>& launches, const std::vector<const Array*>& buffers) const;

  const Device& device_;
  std::vector<Launch> launches_;
  /// These two are by the recipe's numbering. A buffer that is no table has no storage.
  std::vector<Array> tables_;
  std::vector<std::int64_t> scratch_bytes_;
};

}  // namespace pyker::runtime::opencl
