#include "array/host_cache.h"

#include <algorithm>
#include <cstring>
#include <list>
#include <vector>

namespace pyker::array {
namespace {

// Copying this much takes little longer than the wait that any copy needs.
constexpr std::int64_t kBlockBytes = 32 << 10;
constexpr std::size_t kMostBlocks = 32;

struct Block {
  std::weak_ptr<runtime::Storage> storage;
  std::uint64_t writes = 0;
  std::int64_t begin = 0;
  std::vector<std::byte> bytes;

  bool is_of(const StoragePtr& other, std::uint64_t others_writes) const {
    return writes == others_writes && !storage.owner_before(other) && !other.owner_before(storage);
  }
  abi::ByteRange range() const { return {begin, begin + std::ssize(bytes)}; }
};

/// The most recently used is first.
std::list<Block>& blocks() {
  static auto& all = *new std::list<Block>;
  return all;
}

}  // namespace

bool suits_host_cache(const Array& array) {
  const runtime::Device& device = array.storage->device();
  const std::int64_t span = array.layout.extent().length();
  return span > 0 && span <= kBlockBytes / 4 && device.runs_compiled_code &&
         !device.has_addressable_buffers && !array.storage->is_shared();
}

const std::byte* find_cached(const Array& array) {
  if (array.storage->definition() != nullptr || !suits_host_cache(array)) return nullptr;
  const abi::ByteRange wanted = array.layout.extent();
  const std::uint64_t writes = array.storage->write_count();
  const auto found = std::ranges::find_if(blocks(), [&](const Block& block) {
    return block.is_of(array.storage, writes) && block.begin <= wanted.begin &&
           wanted.end <= block.range().end;
  });
  if (found == blocks().end()) return nullptr;
  blocks().splice(blocks().begin(), blocks(), found);
  return found->bytes.data() + (array.layout.offset - found->begin);
}

void read_through_cache(const Array& array, const runtime::HostArray& target) {
  const auto copy_out = [&](const std::byte* first) {
    Layout layout = array.layout;
    layout.offset = 0;
    runtime::copy_elements({const_cast<std::byte*>(first), std::move(layout)}, target);
  };
  if (const std::byte* first = find_cached(array)) return copy_out(first);
  const StoragePtr& storage = array.storage;
  Block block{storage, storage->write_count()};
  abi::ByteRange range = array.layout.extent();
  // A program that looks at an element or two after each step gains nothing from more.
  constexpr int kReadsBeforeBlocks = 3;
  const auto is_current = [&](const Block& other) { return other.is_of(storage, block.writes); };
  if (std::ranges::count_if(blocks(), is_current) >= kReadsBeforeBlocks) {
    range.begin -= range.begin % kBlockBytes;
    range.end = std::min((range.end + kBlockBytes - 1) / kBlockBytes * kBlockBytes, storage->bytes());
  }
  block.begin = range.begin;
  block.bytes.resize(range.length());
  const Layout bytes = Layout::contiguous(DType::UInt8, {range.length()});
  Array{storage, {DType::UInt8, range.begin, bytes.shape, bytes.strides}}.copy_to(
      {block.bytes.data(), bytes});
  copy_out(block.bytes.data() + (array.layout.offset - range.begin));
  // Each other thread that reads a failed kernel's result has still to be told.
  if (!storage->errors().watches.empty()) return;
  blocks().remove_if([](const Block& other) { return other.storage.expired(); });
  blocks().push_front(std::move(block));
  if (blocks().size() > kMostBlocks) blocks().pop_back();
}

void write_through_cache(const Array& element, const std::byte* value, std::uint64_t writes_before) {
  if (element.storage->write_count() != writes_before + 1) return;
  const abi::ByteRange written = element.layout.extent();
  for (Block& block : blocks()) {
    if (!block.is_of(element.storage, writes_before)) continue;
    ++block.writes;
    const std::int64_t begin = std::max(written.begin, block.begin);
    const std::int64_t end = std::min(written.end, block.range().end);
    if (begin < end)
      std::memcpy(&block.bytes[begin - block.begin], value + (begin - written.begin), end - begin);
  }
}

}  // namespace pyker::array
