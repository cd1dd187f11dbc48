#include "runtime/opencl/strided_copy.h"

#include <algorithm>

#include "runtime/opencl/library_work.h"

namespace pyker::runtime::opencl {
namespace {

// The most that one command spans, since a driver may count its bytes, rows or pitches in 32 bits.
constexpr std::int64_t kLongestChunk = std::int64_t{1} << 30;

/// One axis of a copy.
struct Step {
  std::int64_t count = 1;
  std::int64_t from = 0;
  std::int64_t to = 0;
};

/// A copy on one device, as OpenCL's rectangles: `rows` of `run` adjacent bytes, at each index of `outer`.
struct Rectangles {
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::int64_t run = 0;
  Step rows;
  std::vector<Step> outer;

  Rectangles(const abi::Layout& source, const abi::Layout& destination)
      : from(source.offset), to(destination.offset), run(abi::size_of(source.dtype)) {
    std::vector<Step> steps;
    for (int axis = 0; axis < source.rank(); ++axis) {
      Step step{source.shape[axis], source.strides[axis], destination.strides[axis]};
      if (step.to < 0) {
        from += (step.count - 1) * step.from;
        to += (step.count - 1) * step.to;
        step = {step.count, -step.from, -step.to};
      }
      if (step.count > 1) steps.push_back(step);
    }
    std::ranges::sort(steps, {}, &Step::to);
    for (const Step& step : steps) add(step);
    const auto rows_along = [&](const Step& step) { return step.from >= run ? step.count : 0; };
    const auto longest = std::ranges::max_element(outer, {}, rows_along);
    if (longest == outer.end() || rows_along(*longest) == 0) return;
    rows = *longest;
    outer.erase(longest);
  }

  std::int64_t count() const {
    std::int64_t product = 1;
    for (const Step& step : outer) product *= step.count;
    return product;
  }

 private:
  void add(const Step& step) {
    const Step last = outer.empty() ? Step{run, 1, 1} : outer.back();
    if (step.from != last.count * last.from || step.to != last.count * last.to) {
      outer.push_back(step);
    } else {
      (outer.empty() ? run : outer.back().count) *= step.count;
    }
  }
};

cl_int enqueue_rectangle(cl_command_queue queue, std::span<const BufferHandle> buffers,
                         const Rectangles& plan, std::int64_t number) {
  std::int64_t from = plan.from;
  std::int64_t to = plan.to;
  for (const Step& step : plan.outer) {
    from += number % step.count * step.from;
    to += number % step.count * step.to;
    number /= step.count;
  }
  const auto from_buffer = static_cast<cl_mem>(buffers[0]);
  const auto to_buffer = static_cast<cl_mem>(buffers[1]);
  const auto enqueue_chunk = [&](std::int64_t row, std::int64_t rows, std::int64_t byte) {
    const std::size_t source[3] = {static_cast<std::size_t>(from + row * plan.rows.from + byte)};
    const std::size_t target[3] = {static_cast<std::size_t>(to + row * plan.rows.to + byte)};
    const std::size_t region[3] = {static_cast<std::size_t>(std::min(plan.run - byte, kLongestChunk)),
                                   static_cast<std::size_t>(rows), 1};
    if (rows == 1) {
      return cl().EnqueueCopyBuffer(queue, from_buffer, to_buffer, source[0], target[0], region[0], 0,
                                    nullptr, nullptr);
    }
    return cl().EnqueueCopyBufferRect(queue, from_buffer, to_buffer, source, target, region, plan.rows.from,
                                      0, plan.rows.to, 0, 0, nullptr, nullptr);
  };
  const std::int64_t pitch = std::min(std::max({plan.run, plan.rows.from, plan.rows.to}), kLongestChunk);
  const std::int64_t most_rows = kLongestChunk / pitch;
  cl_int status = CL_SUCCESS;
  for (std::int64_t row = 0; row < plan.rows.count; row += most_rows) {
    for (std::int64_t byte = 0; byte < plan.run && status == CL_SUCCESS; byte += kLongestChunk)
      status = enqueue_chunk(row, std::min(most_rows, plan.rows.count - row), byte);
  }
  return status;
}

}  // namespace

std::int64_t commands_to_copy(const abi::Layout& source, const abi::Layout& destination) {
  return Rectangles(source, destination).count();
}

void copy_on_device(const Array& source, const Array& destination) {
  // Few enough for the runtime to keep the queue's backlog short.
  constexpr std::int64_t kBatch = 64;
  const Rectangles plan(source.layout, destination.layout);
  const LibraryOperand operands[] = {{&source}, {.array = &destination, .read = false, .written = true}};
  for (std::int64_t first = 0; first < plan.count(); first += kBatch) {
    // Reported afterwards, so that the runtime still counts the commands that were accepted.
    cl_int status = CL_SUCCESS;
    const auto enqueue = [&](cl_command_queue queue, std::span<const BufferHandle> buffers) {
      for (std::int64_t number = first;
           number < std::min(first + kBatch, plan.count()) && status == CL_SUCCESS; ++number)
        status = enqueue_rectangle(queue, buffers, plan, number);
      return 0;
    };
    run_library_work(source.storage->device(), "copy", operands, enqueue);
    check(status, "copy on the device");
  }
}

}  // namespace pyker::runtime::opencl
