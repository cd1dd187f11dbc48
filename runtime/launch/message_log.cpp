#include "runtime/launch/message_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "runtime/errors.h"

namespace pyker::runtime {
namespace {

/// Each launch that prints pays for the copy, though few need it. This much costs about what the log does.
constexpr std::int64_t kMostSavedMebibytes = 8;
constexpr std::int64_t kMostLogMebibytes = 1024;

/// The elements of the arrays that a launch writes, from before it.
class Snapshot {
 public:
  Snapshot(const abi::Signature& signature, std::span<const LaunchArgument> arguments) {
    std::int64_t bytes = 0;
    for (int index = 0; index < std::min(std::ssize(arguments), std::ssize(signature.arguments)); ++index) {
      const LaunchArgument& argument = arguments[index];
      if (!signature.arguments[index].written || index == signature.log.argument) continue;
      const abi::Layout& layout =
          argument.array != nullptr ? argument.array->layout : argument.host_array->layout;
      // A device array with gaps is read together with them.
      const auto [begin, end] = layout.extent();
      bytes += argument.array != nullptr ? end - begin : layout.size() * abi::size_of(layout.dtype);
      saved_.push_back({argument, {.layout = packed_layout(layout)}});
    }
    is_complete_ = bytes <= kMostSavedMebibytes << 20;
    if (!is_complete_) return;
    for (auto& [argument, copy] : saved_) {
      const std::shared_ptr<std::byte> memory =
          allocate_host_memory(std::max<std::int64_t>(copy.layout.extent().end, 1));
      copy.data = memory.get();
      copy.owner = memory;
      if (argument.array != nullptr) {
        argument.array->copy_to(copy);
      } else {
        copy_elements(*argument.host_array, copy);
      }
    }
  }

  bool is_complete() const { return is_complete_; }

  void restore() const {
    for (const auto& [argument, copy] : saved_) {
      if (argument.array == nullptr) {
        copy_elements(copy, *argument.host_array);
      } else if (is_dense(argument.array->layout)) {
        argument.array->copy_from(copy);
      } else {
        copy_elements(copy, argument.array->lend());
      }
    }
  }

 private:
  std::vector<std::pair<LaunchArgument, HostArray>> saved_;
  bool is_complete_ = false;
};

std::string describe_overflow(std::int64_t wanted, bool can_repeat) {
  return fmt::format(
      "some of what the kernel printed is missing: its values take {} bytes, and {}", 8 * wanted,
      can_repeat
          ? fmt::format("a call has room for {} MiB", kMostLogMebibytes)
          : fmt::format("a call that writes arrays of over {} MiB has room for 1 MiB", kMostSavedMebibytes));
}

/// From calloc, so that only the pages which messages reach are ever touched.
HostArray empty_log(std::int64_t words) {
  const std::shared_ptr<std::byte> memory(static_cast<std::byte*>(std::calloc(words, 8)), std::free);
  if (!memory) throw std::bad_alloc();
  return {
      .data = memory.get(), .layout = abi::Layout::contiguous(abi::DType::Int64, {words}), .owner = memory};
}

LogWords words_of(const HostArray& log) {
  return {reinterpret_cast<const std::int64_t*>(log.data), static_cast<std::size_t>(log.layout.size())};
}

/// Gives the error that is to be raised once the log has been read.
std::optional<KernelError> launch_until_log_fits(const Snapshot& snapshot, HostArray& log,
                                                 const std::function<void()>& launch) {
  constexpr std::int64_t kMostWords = (kMostLogMebibytes << 20) / 8;
  // The first one is kept: if it came from an earlier launch, it will not come again.
  std::optional<KernelError> failure;
  while (true) {
    try {
      launch();
    } catch (const KernelError& error) {
      if (!failure) failure = error;
    }
    const std::int64_t wanted = words_of(log).front();
    if (wanted < log.layout.size()) return failure;
    if (!snapshot.is_complete() || wanted >= kMostWords) {
      const std::string overflow = describe_overflow(wanted, snapshot.is_complete());
      if (failure)
        return KernelError(failure->exception(), fmt::format("{}\nAlso, {}", failure->what(), overflow));
      return KernelError("RuntimeError", overflow + ". Print less, or fewer items at a time");
    }
    // With room to spare, since items that race may print more the next time.
    log = empty_log(wanted + wanted / 4 + 1);
    snapshot.restore();
  }
}

}  // namespace

bool prints(const abi::Log& log) {
  return std::ranges::any_of(log.sites,
                             [](const std::string& site) { return site.starts_with(R"(["print")"); });
}

void launch_with_log(const abi::Signature& signature, std::span<LaunchArgument> arguments,
                     const std::function<void()>& launch, const std::function<void(LogWords)>& read) {
  if (signature.log.argument < 0) return launch();
  HostArray log = empty_log(signature.log.words);
  arguments[signature.log.argument] = {.host_array = &log};
  std::optional<KernelError> failure;
  if (prints(signature.log)) {
    failure = launch_until_log_fits(Snapshot(signature, arguments), log, launch);
  } else {
    launch();
  }
  read(words_of(log));
  if (failure) throw KernelError(*failure);
}

}  // namespace pyker::runtime
