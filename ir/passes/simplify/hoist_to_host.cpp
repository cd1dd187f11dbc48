#include "ir/passes/simplify/hoist_to_host.h"

#include <algorithm>

#include "ir/traverse.h"

namespace pyker::ir {
namespace {

class Hoister {
 public:
  explicit Hoister(Hoist what) : what_(what) {}

  Expr hoist(const Expr& expr) {
    if (expr->operands.empty()) return expr;
    if (expr->uniform && (what_ == Hoist::Everything || has_floats(expr))) {
      const auto earlier =
          std::ranges::find_if(hoisted_, [&](const Expr& host) { return same(host->operands[0], expr); });
      if (earlier != hoisted_.end()) return *earlier;
      if (hoisted_.size() < kMostArguments) return hoisted_.emplace_back(on_host(expr));
    }
    return map_operands(expr, [&](const Expr& operand) { return hoist(operand); });
  }

 private:
  /// A device may allow a kernel only 1024 bytes of arguments, and arrays need some too.
  static constexpr std::size_t kMostArguments = 64;

  static bool has_floats(const Expr& expr) {
    return any_node(expr, [](const Expr& node) { return abi::is_float(element_of(node)); });
  }

  Hoist what_;
  std::vector<Expr> hoisted_;
};

}  // namespace

void hoist_to_host(Module& module, Hoist what) {
  Hoister hoister(what);
  for_each_body(module, [&](Block& body) {
    for_each_stmt(body, [&](Stmt& stmt) {
      for (Expr& value : stmt.values) value = hoister.hoist(value);
    });
  });
}

}  // namespace pyker::ir
