#include "frontend/lower/values/local_values.h"

#include <array>

namespace pyker::frontend {
namespace {

constexpr int kDigitBits = 4;
constexpr std::size_t kDigits = std::size_t{1} << kDigitBits;

/// A Value at level 0, and a Branch above. It is null if all below it is unset.
using Tree = std::shared_ptr<const void>;
using Branch = std::array<Tree, kDigits>;

const Branch& branch_of(const Tree& tree) {
  static const Branch unset;
  return tree ? *static_cast<const Branch*>(tree.get()) : unset;
}

std::size_t digit_of(std::size_t local, int level) { return (local >> (level - 1) * kDigitBits) % kDigits; }

Tree with_leaf(const Tree& tree, int level, std::size_t local, Tree leaf) {
  if (level == 0) return leaf;
  auto copy = std::make_shared<Branch>(branch_of(tree));
  Tree& child = (*copy)[digit_of(local, level)];
  child = with_leaf(child, level - 1, local, std::move(leaf));
  return copy;
}

void find_differences(const Tree& left, const Tree& right, int level, std::size_t leading_digits,
                      std::vector<std::size_t>& locals) {
  if (left == right) return;
  if (level == 0) return locals.push_back(leading_digits);
  for (std::size_t digit = 0; digit < kDigits; ++digit) {
    find_differences(branch_of(left)[digit], branch_of(right)[digit], level - 1,
                     leading_digits * kDigits + digit, locals);
  }
}

}  // namespace

LocalValues::LocalValues(std::size_t locals) {
  for (std::size_t room = 1; room < locals; room *= kDigits) ++levels_;
}

std::shared_ptr<const Value> LocalValues::at(std::size_t local) const {
  const Tree* tree = &root_;
  for (int level = levels_; level > 0; --level) tree = &branch_of(*tree)[digit_of(local, level)];
  return std::static_pointer_cast<const Value>(*tree);
}

void LocalValues::set(std::size_t local, std::shared_ptr<const Value> value) {
  root_ = with_leaf(root_, levels_, local, std::move(value));
}

std::vector<std::size_t> LocalValues::differences(const LocalValues& other) const {
  std::vector<std::size_t> locals;
  find_differences(root_, other.root_, levels_, 0, locals);
  return locals;
}

}  // namespace pyker::frontend
