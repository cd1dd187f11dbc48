#include "frontend/lower/assignments.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/lower/arrays.h"
#include "frontend/lower/conversions.h"
#include "frontend/lower/operators.h"
#include "frontend/lower/unsupported.h"

namespace pyker::frontend {
namespace {

using Kind = syntax::Expr::Kind;

/// Whether assigning to one of the pattern's targets could change what `value` gives for another.
bool may_disturb(const syntax::Expr& target, const syntax::Expr& value) {
  if (target.kind == Kind::Name) return mentions(value, target.text);
  if (target.kind != Kind::Tuple && target.kind != Kind::List) return true;
  return std::ranges::any_of(target.operands,
                             [&](const syntax::Expr& part) { return may_disturb(part, value); });
}

class Assigner {
 public:
  Assigner(Expressions& expressions, const Locals& locals)
      : expressions_(expressions), code_(expressions.code), locals_(locals) {}

  void assign(const syntax::Expr& target, const Value& value) {
    const AtSpan at(code_, target.span);
    switch (target.kind) {
      case Kind::Name: return expressions_.bindings.assign(*locals_.find(target.text), value);
      case Kind::Tuple:
      case Kind::List: return unpack(target, value);
      case Kind::Starred: refuse_unsupported(target);
      default: {
        std::vector<Value> stored{value};
        const Array place = code_.after(stored, [&] { return element(target); }).array;
        code_.store(element_of(place), to_element(code_, stored[0], place.dtype));
      }
    }
  }

  void augment(const syntax::Stmt& stmt) {
    const syntax::Expr& target = stmt.targets[0];
    const bool is_name = target.kind == Kind::Name;
    std::vector<Value> earlier{is_name ? expressions_.lower(target) : element(target)};
    if (is_name && earlier[0].kind == Value::Kind::Array) {
      code_.refuse("a kernel cannot update a whole array at once",
                   "update one element at a time, as in a[i] += x");
    }
    if (!is_name) earlier.emplace_back(Number{element_of(earlier[0].array)});
    const Value operand = code_.after(earlier, [&] { return expressions_.lower(stmt.value); });
    const Value result = binary_operation(code_, stmt.op, earlier.back(), operand);
    if (is_name) return assign(target, result);
    code_.store(element_of(earlier[0].array), to_element(code_, result, earlier[0].array.dtype));
  }

 private:
  /// The one element that a target names, as an array of rank 0.
  Value element(const syntax::Expr& target) {
    const AtSpan at(code_, target.span);
    if (target.kind != Kind::Subscript) {
      code_.refuse("a kernel cannot assign to an attribute", "store the result in an array");
    }
    const std::vector<Value> parts = expressions_.lower_all(target.operands);
    Value place = parts[0];
    if (place.kind != Value::Kind::Array) {
      code_.refuse(
          fmt::format("only an array's elements can be assigned to, and this is {}", describe(place)));
    }
    place.array = index_array(code_, place.array, parts[1]);
    if (place.array.rank() > 0) {
      code_.refuse(fmt::format("a kernel assigns one element at a time, and this array has {} dimensions",
                               place.array.full_rank),
                   "give an index for each dimension");
    }
    return place;
  }

  void unpack(const syntax::Expr& pattern, const Value& value) {
    for (const syntax::Expr& part : pattern.operands) {
      if (part.kind == Kind::Starred) refuse_unsupported(part);
    }
    if (value.kind != Value::Kind::Tuple || value.elements.size() != pattern.operands.size()) {
      code_.refuse(
          fmt::format("{} cannot be unpacked into {} names", describe(value), pattern.operands.size()));
    }
    for (std::size_t index = 0; index < value.elements.size(); ++index)
      assign(pattern.operands[index], value.elements[index]);
  }

  Expressions& expressions_;
  Code& code_;
  const Locals& locals_;
};

}  // namespace

void lower_assignment(Expressions& expressions, const Locals& locals, const syntax::Stmt& stmt) {
  Assigner assigner(expressions, locals);
  if (stmt.kind == syntax::Stmt::Kind::AugmentedAssign) return assigner.augment(stmt);
  if (!stmt.value.present()) return;
  Value value = expressions.lower(stmt.value);
  const syntax::Expr& first = stmt.targets[0];
  const bool unpacks = first.kind == Kind::Tuple || first.kind == Kind::List;
  if (stmt.targets.size() > 1 || (unpacks && may_disturb(first, stmt.value))) {
    value = expressions.code.snapshot(value, "next");
  }
  for (const syntax::Expr& target : stmt.targets) assigner.assign(target, value);
}

}  // namespace pyker::frontend
