// Copies between any two arrays. No byte between the destination's elements is written.
#include <fmt/core.h>

#include <algorithm>

#include "capi/boundary.h"
#include "capi/handles.h"
#include "runtime/embedder.h"
#include "runtime/errors.h"
#include "runtime/opencl/library_work.h"
#include "runtime/views.h"

using namespace pyker;
using namespace pyker::capi;

namespace {

using abi::Layout;
using runtime::Array;
using runtime::HostArray;

// The most that one command spans, since a driver may count its bytes, rows or pitches in 32 bits.
constexpr std::int64_t kLongestPiece = std::int64_t{1} << 30;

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

  Rectangles(const Layout& source, const Layout& destination)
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

cl_int enqueue_rectangle(cl_command_queue queue, std::span<const cl_mem> buffers, const Rectangles& plan,
                         std::int64_t number) {
  std::int64_t from = plan.from;
  std::int64_t to = plan.to;
  for (const Step& step : plan.outer) {
    from += number % step.count * step.from;
    to += number % step.count * step.to;
    number /= step.count;
  }
  const auto enqueue_piece = [&](std::int64_t row, std::int64_t rows, std::int64_t byte) {
    const std::size_t source[3] = {static_cast<std::size_t>(from + row * plan.rows.from + byte)};
    const std::size_t target[3] = {static_cast<std::size_t>(to + row * plan.rows.to + byte)};
    const std::size_t region[3] = {static_cast<std::size_t>(std::min(plan.run - byte, kLongestPiece)),
                                   static_cast<std::size_t>(rows), 1};
    if (rows == 1) {
      return runtime::cl().EnqueueCopyBuffer(queue, buffers[0], buffers[1], source[0], target[0], region[0],
                                             0, nullptr, nullptr);
    }
    return runtime::cl().EnqueueCopyBufferRect(queue, buffers[0], buffers[1], source, target, region,
                                               plan.rows.from, 0, plan.rows.to, 0, 0, nullptr, nullptr);
  };
  const std::int64_t pitch = std::min(std::max({plan.run, plan.rows.from, plan.rows.to}), kLongestPiece);
  const std::int64_t most_rows = kLongestPiece / pitch;
  cl_int status = CL_SUCCESS;
  for (std::int64_t row = 0; row < plan.rows.count; row += most_rows) {
    for (std::int64_t byte = 0; byte < plan.run && status == CL_SUCCESS; byte += kLongestPiece)
      status = enqueue_piece(row, std::min(most_rows, plan.rows.count - row), byte);
  }
  return status;
}

/// They are in different buffers of one device. It does not wait.
void copy_on_device(const Array& source, const Array& destination) {
  // Few enough for the runtime to keep the queue's backlog short.
  constexpr std::int64_t kBatch = 64;
  const Rectangles plan(source.layout, destination.layout);
  const runtime::LibraryOperand operands[] = {{&source},
                                              {.array = &destination, .read = false, .written = true}};
  for (std::int64_t first = 0; first < plan.count(); first += kBatch) {
    // Reported afterwards, so that the runtime still counts the commands that were accepted.
    cl_int status = CL_SUCCESS;
    const auto enqueue = [&](cl_command_queue queue, std::span<const cl_mem> buffers) {
      for (std::int64_t number = first;
           number < std::min(first + kBatch, plan.count()) && status == CL_SUCCESS; ++number)
        status = enqueue_rectangle(queue, buffers, plan, number);
      return 0;
    };
    runtime::run_library_work(source.storage->device(), "copy", operands, enqueue);
    runtime::check(status, "copy on the device");
  }
}

/// A layout with no gaps, whose axes lie in the same order and run in the same directions.
Layout closed_up(const Layout& layout) {
  Layout packed = runtime::packed_layout(layout);
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.strides[axis] >= 0) continue;
    packed.offset += (layout.shape[axis] - 1) * packed.strides[axis];
    packed.strides[axis] = -packed.strides[axis];
  }
  return packed;
}

Array device_twin(const Array& array) {
  Layout layout = closed_up(array.layout);
  return {std::make_shared<runtime::Storage>(array.storage->device(), layout.extent().end),
          std::move(layout)};
}

HostArray host_twin(const Array& array) {
  Layout layout = closed_up(array.layout);
  const std::shared_ptr<std::byte> memory = runtime::allocate_host_memory(layout.extent().end);
  return {.data = memory.get(), .layout = std::move(layout), .owner = memory};
}

HostArray in_place(const Array& array) {
  return {.data = array.storage->place().owner.get(), .layout = array.layout};
}

void fetch(const Array& source, const HostArray& destination) {
  if (!source.storage->device().is_host()) {
    // The runtime would read the gaps too: all of a matrix, for one column.
    constexpr std::int64_t kGapBytesWorthACommand = std::int64_t{64} << 10;
    const Layout packed = closed_up(source.layout);
    const abi::ByteRange extent = source.layout.extent();
    const std::int64_t gaps = extent.end - extent.begin - packed.extent().end;
    if (gaps / kGapBytesWorthACommand <= Rectangles(source.layout, packed).count() ||
        gaps < 16 * packed.extent().end || std::ranges::count(source.layout.strides, 0) > 0) {
      return source.copy_to(destination);
    }
    const Array twin = device_twin(source);
    copy_on_device(source, twin);
    return twin.copy_to(destination);
  }
  const HostArray origin = in_place(source);
  const runtime::BlockingSection section;
  runtime::copy_elements(origin, destination);
}

void send(const HostArray& source, const Array& destination) {
  if (destination.storage->device().is_host()) {
    const HostArray target = in_place(destination);
    const runtime::BlockingSection section;
    return runtime::copy_elements(source, target);
  }
  if (runtime::is_dense(destination.layout)) return destination.copy_from(source);
  const Array twin = device_twin(destination);
  twin.copy_from(source);
  copy_on_device(twin, destination);
}

/// Whether a few commands do it. They do not if the two disagree on the order or direction of a long axis.
bool suits_device(const Layout& source, const Layout& destination) {
  constexpr std::int64_t kFewCommands = 64;
  return Rectangles(source, destination).count() <=
         std::max(kFewCommands, Rectangles(closed_up(destination), destination).count());
}

void copy(const Array& source, const Array& destination) {
  const runtime::Device& from = source.storage->device();
  const runtime::Device& to = destination.storage->device();
  if (from.is_host() && (!to.is_host() || !runtime::may_share_bytes(in_place(source), in_place(destination))))
    return send(in_place(source), destination);
  if (!from.is_host() && to.is_host()) return fetch(source, in_place(destination));
  if (&from == &to && !from.is_host() && suits_device(source.layout, destination.layout)) {
    if (source.storage != destination.storage) return copy_on_device(source, destination);
    const Array twin = device_twin(destination);
    copy_on_device(source, twin);
    return copy_on_device(twin, destination);
  }
  const HostArray twin = host_twin(destination);
  fetch(source, twin);
  send(twin, destination);
}

bool repeats_elements(const Layout& layout) {
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] == 0) return true;
  }
  return runtime::may_overlap_itself(layout);
}

}  // namespace

pyker_status pyker_array_copy(const pyker_array* destination, const pyker_array* source) {
  return guarded(__func__, [&] {
    const Array& to = required(destination, "destination").array;
    const Array& from = required(source, "source").array;
    if (from.layout.dtype != to.layout.dtype || from.layout.shape != to.layout.shape) {
      throw std::invalid_argument(
          fmt::format("the source is {} of shape {}, but the destination is {} of shape {}",
                      abi::name_of(from.layout.dtype), runtime::to_string(from.layout.shape),
                      abi::name_of(to.layout.dtype), runtime::to_string(to.layout.shape)));
    }
    if (to.is_read_only) throw std::invalid_argument("the destination is read-only");
    if (to.layout.size() == 0) return;
    if (repeats_elements(to.layout))
      throw std::invalid_argument("the destination's strides may make its elements overlap");
    copy(from, to);
  });
}
