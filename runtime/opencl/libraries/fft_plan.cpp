#include "runtime/opencl/libraries/fft_plan.h"

#include <algorithm>
#include <utility>

#include "runtime/opencl/library_work.h"
#include "runtime/opencl/program.h"

namespace pyker::runtime::opencl {
namespace {

Array allocate_bytes(const Device& device, std::int64_t bytes) {
  return Array::allocate(device, abi::DType::UInt8, {bytes});
}

}  // namespace

FftPlan::FftPlan(const Device& device, FftRecipe recipe)
    : device_(device),
      launches_(build(std::move(recipe.steps))),
      tables_(recipe.buffers.size()),
      scratch_bytes_(recipe.buffers.size()) {
  for (const Launch& launch : launches_) {
    scratch_bytes_[launch.step.written()] = recipe.buffers[launch.step.written()].bytes;
  }
  std::vector<const Array*> buffers;
  for (std::size_t index = 0; index < tables_.size(); ++index) {
    buffers.push_back(&tables_[index]);
    auto& [bytes, contents] = recipe.buffers[index];
    if (bytes == 0 || scratch_bytes_[index] > 0) continue;
    const Array& table = tables_[index] = allocate_bytes(device, bytes);
    if (!contents.empty()) table.copy_from({.data = contents.data(), .layout = table.layout});
  }
  if (!recipe.preparation.empty()) enqueue(build(std::move(recipe.preparation)), buffers);

  std::vector<Array> kept(tables_.size());
  for (const Launch& launch : launches_) {
    for (const std::size_t index : launch.step.arguments) kept[index] = tables_[index];
  }
  tables_ = std::move(kept);
}

std::vector<FftPlan::Launch> FftPlan::build(std::vector<FftRecipe::Step> steps) const {
  std::vector<Launch> launches;
  for (FftRecipe::Step& step : steps) {
    abi::EntryPoint entry_point;
    entry_point.name = step.entry_point;
    entry_point.parameters.resize(step.arguments.size());
    auto kernel = load_kernel(device_, std::exchange(step.source, {}), entry_point, "");
    launches.push_back({std::move(kernel), std::move(step)});
  }
  return launches;
}

void FftPlan::run(const Array& source, const Array& target) const {
  std::vector<Array> scratch(tables_.size());
  std::vector<const Array*> buffers = {&source, &target};
  for (std::size_t index = buffers.size(); index < tables_.size(); ++index) {
    if (scratch_bytes_[index] > 0) scratch[index] = allocate_bytes(device_, scratch_bytes_[index]);
    buffers.push_back(scratch_bytes_[index] > 0 ? &scratch[index] : &tables_[index]);
  }
  enqueue(launches_, buffers);
}

void FftPlan::enqueue(const std::vector<Launch>& launches, const std::vector<const Array*>& buffers) const {
  std::vector<LibraryOperand> operands;
  std::vector<std::size_t> operand_for(buffers.size());
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    if (!buffers[index]->storage) continue;
    const bool is_written =
        std::ranges::any_of(launches, [&](const Launch& launch) { return launch.step.written() == index; });
    operand_for[index] = operands.size();
    operands.push_back({buffers[index], !is_written || index == FftRecipe::kSource, is_written});
  }
  run_library_work(
      device_, "fft", operands, [&](cl_command_queue queue, std::span<const BufferHandle> memories) {
        for (const auto& [function, step] : launches) {
          const auto& kernel = static_cast<const OpenCLKernel&>(*function);
          for (cl_uint place = 0; place < step.arguments.size(); ++place)
            check(kernel.set_buffer(place, memories[operand_for[step.arguments[place]]]), "set up an FFT");
          check(kernel.enqueue(queue, step.sizes), "launch an FFT");
        }
        return static_cast<int>(launches.size());
      });
}

std::int64_t FftPlan::table_bytes() const {
  std::int64_t bytes = 0;
  for (const Array& table : tables_) bytes += table.storage ? table.storage->bytes() : 0;
  return bytes;
}

}  // namespace pyker::runtime::opencl
