#include "jit/program/arguments.h"

#include <fmt/core.h>

#include <algorithm>

namespace pyker::jit {
namespace {

using runtime::Array;
using runtime::HostArray;

/// No element is wider.
constexpr std::int64_t kAlignment = 16;

bool repeats_elements(const abi::Layout& layout) {
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.strides[axis] == 0 && layout.shape[axis] > 1) return layout.size() > 0;
  }
  return runtime::may_overlap_itself(layout);
}

/// NumPy leaves any stride on an axis of length 1.
abi::Layout with_whole_strides(abi::Layout layout) {
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] <= 1) layout.strides[axis] = abi::size_of(layout.dtype);
  }
  return layout;
}

}  // namespace

Array borrowed(const HostArray& host, const runtime::Device& device) {
  const abi::ByteRange extent = host.layout.extent();
  Array array{std::make_shared<runtime::Storage>(device, extent.length(),
                                                 std::shared_ptr<std::byte>(host.owner, host.lowest_byte())),
              with_whole_strides(host.layout), !host.writable};
  array.layout.offset -= extent.begin;
  return array;
}

ProgramArguments::ProgramArguments(const runtime::Device& device, std::span<const abi::Argument> uses,
                                   std::span<const runtime::LaunchArgument> given)
    : device_(device), uses_(uses), given_(given), arrays_(given.size()) {
  SmallVector<std::size_t, 8> to_upload;
  for (std::size_t index = 0; index < given.size(); ++index) {
    if (!uses[index].read) continue;
    check(index);
    const HostArray* host = given[index].host_array;
    if (host == nullptr) {
      take_device_array(index);
    } else if (!host->is_regular() || host->layout.size() == 0) {
      pack(index);
    } else if (device.is_native()) {
      arrays_[index] = borrowed(*host, device);
    } else {
      to_upload.push_back(index);
    }
  }
  const auto addresses_of = [&](std::size_t index) { return given[index].host_array->addresses(); };
  std::ranges::sort(to_upload, {}, [&](std::size_t index) { return addresses_of(index).begin; });
  for (auto first = to_upload.begin(), last = first; first != to_upload.end(); first = last) {
    abi::ByteRange joined = addresses_of(*last++);
    while (last != to_upload.end() && addresses_of(*last).begin < joined.end)
      joined.end = std::max(joined.end, addresses_of(*last++).end);
    upload({first, last}, joined);
  }
}

void ProgramArguments::check(std::size_t index) const {
  const auto& [scalar, array, host] = given_[index];
  const std::string& name = uses_[index].name;
  const abi::Layout& layout = host != nullptr ? host->layout : array->layout;
  if (layout.size() >= abi::kSizeLimit)
    throw std::invalid_argument(fmt::format("'{}' has 2**48 elements or more, which is too many", name));
  if (!uses_[index].written) return;
  if (host != nullptr ? !host->writable : array->is_read_only)
    throw std::invalid_argument(fmt::format("the function writes to '{}', which is read-only", name));
  if (repeats_elements(layout))
    throw std::invalid_argument(
        fmt::format("the function writes to '{}', which overlaps itself: pass a copy", name));
  for (std::size_t other = 0; host != nullptr && other < given_.size(); ++other) {
    const HostArray* second = given_[other].host_array;
    if (other == index || second == nullptr || !uses_[other].read ||
        !runtime::may_share_bytes(*host, *second))
      continue;
    const bool is_alike =
        host->layout.dtype == second->layout.dtype && host->is_regular() && second->is_regular();
    if (is_alike || !runtime::shares_bytes(*host, *second)) continue;
    throw std::invalid_argument(fmt::format(
        "'{}' and '{}' share memory that the function writes, but their dtypes or alignments differ. "
        "Pass a copy of one of them",
        name, uses_[other].name));
  }
}

void ProgramArguments::take_device_array(std::size_t index) {
  arrays_[index] = *given_[index].array;
  runtime::Storage& storage = *arrays_[index].storage;
  uses_[index].written ? storage.prepare_for_write() : storage.materialise();
  if (!storage.lent_memory()) storage.move_to(device_);
  if (!device_.is_native()) return;
  runtime::raise_pending(storage.errors(), device_.backend);
  held_.push_back(storage.place().buffer);
  if (uses_[index].written) storage.record_write();
}

void ProgramArguments::pack(std::size_t index) {
  const HostArray& host = *given_[index].host_array;
  abi::Layout layout = runtime::packed_layout(host.layout);
  arrays_[index] = {std::make_shared<runtime::Storage>(device_, layout.extent().end), std::move(layout)};
  arrays_[index].copy_from(host);
  arrays_[index].is_read_only = !host.writable;
  copied_.push_back(index);
}

void ProgramArguments::upload(std::span<const std::size_t> members, abi::ByteRange addresses) {
  const HostArray& first = *given_[members[0]].host_array;
  const std::int64_t padding = members.size() > 1 ? addresses.begin % kAlignment : 0;
  const auto storage = std::make_shared<runtime::Storage>(device_, padding + addresses.length());
  Array bytes{storage, abi::Layout::contiguous(abi::DType::UInt8, {addresses.length()})};
  HostArray memory{.data = first.lowest_byte(), .layout = bytes.layout, .owner = first.owner};
  bytes.layout.offset = padding;
  bytes.copy_from(memory);
  memory.data -= padding;
  for (const std::size_t index : members) {
    const HostArray& host = *given_[index].host_array;
    arrays_[index] = {storage, with_whole_strides(host.layout), !host.writable};
    arrays_[index].layout.offset += host.data - memory.data;
    copied_.push_back(index);
  }
  regions_.push_back({storage.get(), std::move(memory)});
}

void ProgramArguments::write_back() const {
  for (const std::size_t index : copied_) {
    if (uses_[index].written) arrays_[index].copy_to(*given_[index].host_array);
  }
}

std::optional<HostArray> ProgramArguments::original_of(const Array& view) const {
  const auto found = std::ranges::find(regions_, view.storage.get(), &Region::storage);
  if (found == regions_.end()) return std::nullopt;
  return HostArray{.data = found->memory.data,
                   .layout = view.layout,
                   .writable = !view.is_read_only,
                   .owner = found->memory.owner};
}

}  // namespace pyker::jit
