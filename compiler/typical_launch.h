#pragma once

#include <algorithm>
#include <deque>

#include "abi/launch.h"

namespace pyker::compiler {

/// A made-up launch on large C-ordered arrays of one shape, with a work-item for each element.
class TypicalLaunch {
 public:
  /// An int argument is as likely to be a size as a small number, such as a radius.
  enum class Ints : std::uint8_t { Sizes, Small };

  /// A `side` other than 0 is the length of each axis of the launch.
  TypicalLaunch(const abi::Signature& signature, int rank, Ints ints, std::int64_t side = 0) {
    constexpr int kLog2Elements = 24;
    if (side == 0) side = std::int64_t{1} << (kLog2Elements / rank);
    facts.rank = rank;
    std::fill_n(facts.global_size.begin(), rank, side);
    std::fill_n(facts.local_size.begin(), rank, rank == 1 ? 64 : 8);
    for (const abi::Argument& argument : signature.arguments) {
      abi::ArgumentFacts& each = facts.arguments.emplace_back();
      if (!argument.type.is_array()) {
        each.scalar = abi::Scalar::integer(ints == Ints::Sizes ? side : 2, argument.type.dtype);
        continue;
      }
      abi::Shape shape(argument.type.rank, 8);
      std::fill_n(shape.begin(), std::min(rank, argument.type.rank), side);
      each.buffer = each.layout =
          &layouts_.emplace_back(abi::Layout::contiguous(argument.type.dtype, std::move(shape)));
    }
  }
  TypicalLaunch(const TypicalLaunch&) = delete;
  TypicalLaunch& operator=(const TypicalLaunch&) = delete;

  abi::LaunchFacts facts;

 private:
  std::deque<abi::Layout> layouts_;
};

}  // namespace pyker::compiler
