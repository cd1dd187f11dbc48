// The value of each local at one point. Copies share whatever has not changed since, so that a branch costs
// in proportion to the names that it assigns to, and not to all of the function's.
#pragma once

#include <memory>
#include <vector>

namespace pyker::frontend {

struct Value;

class LocalValues {
 public:
  /// All are unset.
  explicit LocalValues(std::size_t locals = 0);

  /// Null where the local is unset.
  std::shared_ptr<const Value> at(std::size_t local) const;
  void set(std::size_t local, std::shared_ptr<const Value> value);

  /// The locals for which the two have different pointers, in rising order.
  std::vector<std::size_t> differences(const LocalValues& other) const;

 private:
  /// A tree that branches on the digits of a local's number, with the values as its leaves.
  std::shared_ptr<const void> root_;
  int levels_ = 0;
};

}  // namespace pyker::frontend
