// Brings the arrays that a whole function is given to its device, once, and what it wrote back again.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "runtime/launch.h"

namespace pyker::jit {

class ProgramArguments {
 public:
  /// All outlive it. Throws std::invalid_argument if the function could not give Python's answer on these
  /// arrays, and DeviceUnable if they do not fit.
  ProgramArguments(const runtime::Device& device, std::span<const abi::Argument> uses,
                   std::span<const runtime::LaunchArgument> given);

  /// It has no storage unless the function uses that argument's elements.
  const runtime::Array& array(std::size_t index) const { return arrays_[index]; }
  /// Whether the function works on the caller's own memory.
  bool is_in_place(std::size_t index) const { return std::ranges::count(copied_, index) == 0; }
  bool are_all_in_place() const { return copied_.empty(); }
  /// Once the function has ended, with or without an error.
  void write_back() const;
  /// Where the caller has the view, if that is of a copy of the caller's memory.
  std::optional<runtime::HostArray> original_of(const runtime::Array& view) const;

 private:
  /// The caller's memory that a storage is a copy of.
  struct Region {
    const runtime::Storage* storage = nullptr;
    runtime::HostArray memory;
  };

  void check(std::size_t index) const;
  void take_device_array(std::size_t index);
  void pack(std::size_t index);
  void upload(std::span<const std::size_t> members, abi::ByteRange addresses);

  const runtime::Device& device_;
  std::span<const abi::Argument> uses_;
  std::span<const runtime::LaunchArgument> given_;
  SmallVector<runtime::Array, 8> arrays_;
  SmallVector<std::size_t, 8> copied_;
  std::vector<Region> regions_;
  /// So that no other thread moves what machine code is working on.
  SmallVector<runtime::Buffer, 4> held_;
};

/// An array on the caller's own memory.
runtime::Array borrowed(const runtime::HostArray& host, const runtime::Device& device);

}  // namespace pyker::jit
