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

const runtime::Device& launch_with(TunedKernel& kernel, runtime::Call call, std::span<const Array> more) {
  std::vector<runtime::LaunchArgument> arguments(call.arguments.begin(), call.arguments.end());
  for (const Array& array : more) arguments.push_back({.array = &array});
  call.arguments = arguments;
  return kernel.launch(call);
}

std::int64_t evaluate_for(const abi::Formula& count, const runtime::Call& call) {
  abi::LaunchFacts facts;
  facts.arguments.reserve(call.arguments.size());
  for (const auto& [scalar, array, host_array] : call.arguments) {
    facts.arguments.push_back({scalar, array != nullptr        ? &array->layout
                                       : host_array != nullptr ? &host_array->layout
                                                               : nullptr});
  }
  return abi::evaluate(count, facts).as_integer();
}

Array zeros(const runtime::Device& device, abi::DType dtype, std::int64_t count) {
  try {
    Array array = Array::allocate(device, dtype, {count});
    array.clear_storage();
    return array;
  } catch (const runtime::OutOfMemory&) {
    // The launch goes on to a device that has room.
    if (&device == &runtime::host_device()) throw;
    return zeros(runtime::host_device(), dtype, count);
  }
}

}  // namespace

Inspector::Inspector(const ir::Module& loop, const ir::OrderedWrites& writes,
                     const frontend::Options& options)
    : mark_count_(ir::to_formula(ir::count_marks(loop, writes))),
      product_count_(ir::to_formula(ir::count_products(loop, writes))),
      inspector_(ir::make_inspector(loop, writes, false).value(), options) {
  if (!writes.products.empty()) {
    range_test_ = std::make_unique<TunedKernel>(ir::make_range_test(loop, writes), options, false);
  } else if (!writes.counts_reads) {
    fingerprinter_ = std::make_unique<TunedKernel>(ir::make_fingerprinter(loop, writes), options);
  }
}

std::optional<std::uint64_t> Inspector::take_fingerprint(const runtime::Call& call,
                                                         const runtime::Device*& device) {
  const Array parts = Array::allocate(runtime::host_device(), abi::DType::Int64, {2, kFingerprintParts});
  device = &launch_with(*fingerprinter_, call, {&parts, 1});
  if (!device->runs_compiled_code) return std::nullopt;
  std::vector<std::uint64_t> words(2 * kFingerprintParts);
  parts.copy_to({.data = reinterpret_cast<std::byte*>(words.data()), .layout = parts.layout});
  const auto sums = std::span(words).subspan(kFingerprintParts, words[0]);
  return std::accumulate(sums.begin(), sums.end(), std::uint64_t{0});
}

Inspector::Finding Inspector::inspect(const runtime::Call& call) {
  Finding found;
  const std::int64_t count = evaluate_for(mark_count_, call);
  std::optional<std::uint64_t> fingerprint;
  if (fingerprinter_ && count > kFewMarks) {
    fingerprint = take_fingerprint(call, found.device);
    const std::lock_guard lock(mutex_);
    if (!fingerprint || std::ranges::count(distinct_, *fingerprint) > 0) return found;
  }
  found.marks = zeros(*call.devices.front(), abi::DType::UInt32, count);
  std::vector<Array> own{found.marks};
  const std::int64_t products = evaluate_for(product_count_, call);
  if (range_test_) own.push_back(zeros(*call.devices.front(), abi::DType::Float32, 2 * products));
  found.device = &launch_with(inspector_, call, own);
  if (range_test_ && found.device->runs_compiled_code)
    found.device =
        &launch_with(*range_test_, {call.arguments, {{1, {products}}}, call.devices, call.subject}, own);
  if (!found.device->runs_compiled_code) return found;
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
