#include "jit/inspector.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "runtime/errors.h"

namespace pyker::jit {
namespace {

using runtime::Array;

constexpr std::size_t kFingerprintsKept = 64;
/// With fewer marks, the inspector costs no more than one launch.
constexpr std::int64_t kFewMarks = 1 << 15;
constexpr std::int64_t kFingerprintParts = 1024;

const runtime::Device& launch_with(TunedKernel& kernel, Call call, const Array& last) {
  std::vector<runtime::LaunchArgument> arguments(call.arguments.begin(), call.arguments.end());
  arguments.push_back({.array = &last});
  call.arguments = arguments;
  return kernel.launch(call);
}

std::int64_t count_marks(const abi::Formula& count, const Call& call) {
  abi::LaunchFacts facts;
  facts.arguments.reserve(call.arguments.size());
  for (const auto& [scalar, array, host_array] : call.arguments) {
    facts.arguments.push_back({scalar, array != nullptr        ? &array->layout
                                       : host_array != nullptr ? &host_array->layout
                                                               : nullptr});
  }
  return abi::evaluate(count, facts).as_integer();
}

Array zeroed_marks(const runtime::Device& device, std::int64_t count) {
  try {
    Array marks = Array::allocate(device, abi::DType::UInt32, {count});
    marks.clear_storage();
    return marks;
  } catch (const runtime::OutOfMemory&) {
    // The launch goes on to a device that has room.
    if (device.is_host()) throw;
    return zeroed_marks(runtime::host_device(), count);
  }
}

}  // namespace

Inspector::Inspector(const ir::Module& loop, const ir::OrderedWrites& writes,
                     const frontend::Options& options)
    : mark_count_(ir::to_formula(ir::count_marks(loop, writes))),
      inspector_(TypedKernel(ir::make_inspector(loop, writes, false).value(), options)) {
  if (writes.products.empty())
    fingerprinter_.emplace(TypedKernel(ir::make_fingerprinter(loop, writes), options));
}

std::optional<std::uint64_t> Inspector::take_fingerprint(const Call& call, const runtime::Device*& device) {
  const Array parts = Array::allocate(runtime::host_device(), abi::DType::Int64, {2, kFingerprintParts});
  device = &launch_with(*fingerprinter_, call, parts);
  if (device->is_host()) return std::nullopt;
  std::vector<std::uint64_t> words(2 * kFingerprintParts);
  parts.copy_to({.data = reinterpret_cast<std::byte*>(words.data()), .layout = parts.layout});
  const auto sums = std::span(words).subspan(kFingerprintParts, words[0]);
  return std::accumulate(sums.begin(), sums.end(), std::uint64_t{0});
}

Inspector::Finding Inspector::inspect(const Call& call) {
  Finding found;
  const std::int64_t count = count_marks(mark_count_, call);
  std::optional<std::uint64_t> fingerprint;
  if (fingerprinter_ && count > kFewMarks) {
    fingerprint = take_fingerprint(call, found.device);
    const std::lock_guard lock(mutex_);
    if (!fingerprint || std::ranges::count(distinct_, *fingerprint) > 0) return found;
  }
  found.marks = zeroed_marks(*call.devices.front(), count);
  found.device = &launch_with(inspector_, call, found.marks);
  if (found.device->is_host()) return found;
  std::array<std::uint32_t, ir::kInspectorFlags> flags{};
  const abi::Layout layout = abi::Layout::contiguous(abi::DType::UInt32, {ir::kInspectorFlags});
  Array{found.marks.storage, layout}.copy_to(
      {.data = reinterpret_cast<std::byte*>(flags.data()), .layout = layout});
  found.has_repeated_stores = flags[ir::kStoredByTwoIterations] != 0;
  found.product_may_leave_range = flags[ir::kProductMayLeaveRange] != 0;
  // A fingerprint does not tell whether it is one iteration that repeats a place.
  if (fingerprint && flags[ir::kStoredTwice] == 0) {
    const std::lock_guard lock(mutex_);
    distinct_.push_back(*fingerprint);
    if (distinct_.size() > kFingerprintsKept) distinct_.pop_front();
  }
  return found;
}

}  // namespace pyker::jit
