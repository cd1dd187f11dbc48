#include "runtime/launch/gathered_records.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace pyker::runtime {
namespace {

using Member = abi::Parameter::Member;

bool is_used(const abi::Argument& argument) { return argument.read || argument.written; }

/// Where the field's elements are among records in C order.
abi::Layout layout_in_struct(const abi::Layout& given, const Member& member, std::int64_t record_bytes) {
  abi::Layout layout = given;
  layout.offset = member.offset;
  std::int64_t stride = abi::size_of(given.dtype);
  for (int axis = given.rank() - 1; axis >= 0; --axis) {
    if (axis == given.rank() - 1 - std::ssize(member.lengths)) stride = record_bytes;
    layout.strides[axis] = stride;
    stride *= given.shape[axis];
  }
  return layout;
}

/// A copy would hide what one of two such arrays writes from the other.
void refuse_aliases(const abi::Parameter& parameter, const abi::Signature& signature,
                    const abi::LaunchFacts& facts) {
  const std::vector<Member>& members = parameter.layout.members;
  for (const Member& member : members) {
    const abi::Argument& field = signature.arguments[member.argument];
    const abi::ArgumentFacts& own = facts.arguments[member.argument];
    for (int index = 0; is_used(field) && index < std::ssize(signature.arguments); ++index) {
      const abi::Argument& argument = signature.arguments[index];
      const abi::ArgumentFacts& other = facts.arguments[index];
      if (!is_used(argument) || !(field.written || argument.written) || other.buffer != own.buffer ||
          std::ranges::count(members, index, &Member::argument) > 0 ||
          !own.layout->extent().overlaps(other.layout->extent()))
        continue;
      throw std::invalid_argument(
          fmt::format("'{}' and '{}' may share memory, which a plain entry point that takes records cannot "
                      "follow: pass a copy of one, or use the package's tuned code",
                      field.name, argument.name));
    }
  }
}

}  // namespace

GatheredRecords::GatheredRecords(Backend& backend, const abi::Parameter& parameter,
                                 const abi::Signature& signature, const abi::LaunchFacts& facts,
                                 std::span<const BufferHandle> buffers)
    : backend_(&backend), bytes_(parameter.layout.bytes) {
  const Member& first = parameter.layout.members.front();
  abi::Shape outer = facts.arguments[first.argument].layout->shape;
  outer.resize(outer.size() - first.lengths.size());
  for (const std::int64_t length : outer) bytes_ *= length;
  for (const Member& member : parameter.layout.members) {
    const abi::Layout& given = *facts.arguments[member.argument].layout;
    const abi::Argument& argument = signature.arguments[member.argument];
    abi::Shape shape = outer;
    for (const std::int64_t length : member.lengths) shape.push_back(length);
    if (given.shape != shape)
      throw std::invalid_argument(
          fmt::format("'{}' lacks the shape that it was compiled for", argument.name));
    if (is_used(argument) && given.size() > 0) {
      fields_.push_back({buffers[member.argument], given,
                         layout_in_struct(given, member, parameter.layout.bytes), argument.written});
    }
  }

  refuse_aliases(parameter, signature, facts);
  bytes_ = std::max(bytes_, parameter.layout.bytes);  // No buffer is empty.
  const std::shared_ptr<std::byte> memory = allocate_host_memory(bytes_);
  for (const Field& field : fields_)
    copy_elements(fetch(field.buffer, field.given), {memory.get(), field.in_struct});
  copy_ = backend.allocate(bytes_);
  backend.copy(CopyDirection::ToDevice, buffer(), 0, memory.get(), bytes_);
}

void GatheredRecords::scatter() const {
  if (std::ranges::none_of(fields_, &Field::is_written)) return;
  const HostArray records = fetch(buffer(), abi::Layout::contiguous(abi::DType::UInt8, {bytes_}));
  for (const Field& field : fields_) {
    if (!field.is_written) continue;
    const HostArray around = fetch(field.buffer, field.given);
    copy_elements({records.data, field.in_struct}, around);
    const abi::ByteRange extent = field.given.extent();
    backend_->copy(CopyDirection::ToDevice, field.buffer, extent.begin, around.lowest_byte(),
                   extent.length());
  }
}

HostArray GatheredRecords::fetch(BufferHandle buffer, const abi::Layout& layout) const {
  HostArray array = HostArray::allocate(layout);
  const abi::ByteRange extent = layout.extent();
  backend_->copy(CopyDirection::ToHost, buffer, extent.begin, array.lowest_byte(), extent.length());
  return array;
}

}  // namespace pyker::runtime
