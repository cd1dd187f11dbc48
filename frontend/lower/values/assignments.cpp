#include "frontend/lower/values/assignments.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/objects/classes.h"
#include "frontend/lower/values/attributes.h"
#include "frontend/lower/values/operators.h"
#include "frontend/lower/values/sequences.h"
#include "frontend/lower/values/subscripts.h"

namespace pyker::frontend {
namespace {

using Kind = syntax::Expr::Kind;

bool is_pattern(const syntax::Expr& target) {
  return target.kind == Kind::Tuple || target.kind == Kind::List;
}

/// Whether assigning to one of the pattern's targets could change what `value` gives for another.
bool may_disturb(const syntax::Expr& target, const syntax::Expr& value) {
  if (target.kind == Kind::Name) return mentions(value, target.text);
  if (!is_pattern(target)) return true;
  return std::ranges::any_of(target.operands,
                             [&](const syntax::Expr& part) { return may_disturb(part, value); });
}

class Assigner {
 public:
  explicit Assigner(Expressions& expressions) : expressions_(expressions), code_(expressions.code) {}

  void assign(const syntax::Expr& target, Value value) {
    const AtSpan at(code_, target.span);
    if (target.kind == Kind::Name)
      return expressions_.bind(*expressions_.locals.find(target.text), std::move(value));
    if (is_pattern(target)) return unpack_into(target, value);
    if (target.kind == Kind::Attribute && assign_field(target, value)) return;
    std::vector<Value> stored{std::move(value)};
    const Value place = code_.after(stored, [&] { return place_of(target); });
    write(target, place, stored[0]);
  }

  bool augment(const syntax::Stmt& stmt) {
    const syntax::Expr& target = stmt.targets[0];
    const bool is_local = target.kind == Kind::Name || expressions_.field_path(target);
    std::vector<Value> earlier{is_local ? expressions_.lower(target) : place_of(target)};
    if (!is_local) earlier.push_back(read(target, earlier[0]));
    const int assignments = code_.assignments;
    const Value operand = code_.after(earlier, [&] { return expressions_.lower(stmt.value); });
    if (is_never_reached(code_, {operand})) return false;
    Value result = augmented_operation(code_, stmt.op, earlier.back(), operand);
    // A view has been updated in place, and its name needs nothing more unless the operand rebound it.
    const bool may_be_rebound = is_local && code_.assignments != assignments;
    const bool is_copy = !is_local && target.kind == Kind::Subscript &&
                         earlier[0].kind == Value::Kind::Tuple &&
                         (code_.is_in_program() || earlier[0].elements[0].is_array());
    if (!may_be_rebound && !is_copy && result.is_array() && !result.array.is_temporary &&
        same(result, earlier.back()))
      return true;
    is_local ? assign(target, std::move(result)) : write(target, earlier[0], result);
    return true;
  }

 private:
  /// The view that a subscript names, or else a tuple of its base and its index; an attribute's holder.
  Value place_of(const syntax::Expr& target) {
    const AtSpan at(code_, target.span);
    if (target.kind == Kind::Attribute) return expressions_.lower(target.operands[0]);
    std::vector<Value> parts = expressions_.lower_all(target.operands);
    return has_no_place(code_, parts[0], parts[1]) ? Value::tuple(std::move(parts))
                                                   : place_of_item(code_, parts[0], parts[1]);
  }

  Value read(const syntax::Expr& target, const Value& place) {
    if (target.kind == Kind::Attribute) return get_attribute(code_, place, target.text, target.text);
    if (place.kind != Value::Kind::Tuple) return read_place(code_, place);
    const Value item = get_item(code_, place.elements[0], place.elements[1]);
    // What a mask picks is updated in place, with NumPy's rule for the type.
    return code_.is_in_program() || place.elements[0].is_array() ? materialised(code_, item) : item;
  }

  void write(const syntax::Expr& target, const Value& place, const Value& value) {
    if (target.kind == Kind::Attribute) return set_attribute(code_, place, target.text, value);
    if (place.kind != Value::Kind::Tuple) return write_place(code_, place, value);
    set_item(code_, place.elements[0], place.elements[1], value);
  }

  /// False unless the target is a field of an instance that a local name holds.
  bool assign_field(const syntax::Expr& target, Value& value) {
    const auto path = expressions_.field_path(target.operands[0]);
    if (!path) return false;
    Value root = expressions_.bindings.get(path->local);
    if (path->in(root).kind != Value::Kind::Instance) return false;
    set_field(code_, path->in(root), target.text, std::move(value));
    expressions_.bind(path->local, std::move(root));
    return true;
  }

  void unpack_into(const syntax::Expr& pattern, const Value& value) {
    const auto& targets = pattern.operands;
    const auto star = std::ranges::find(targets, Kind::Starred, &syntax::Expr::kind);
    if (star != targets.end() && star->operands[0].text != "_") {
      code_.refuse("this would make a list, which a kernel cannot",
                   "slice the tuple instead, as in rest = t[1:]");
    }
    std::vector<Value> items =
        unpack(code_, value, star == targets.end() ? std::optional(targets.size()) : std::nullopt);
    if (star != targets.end() && items.size() + 1 >= targets.size()) {
      const auto first = items.begin() + (star - targets.begin());
      items.insert(items.erase(first, items.end() - (targets.end() - star - 1)), Value());
    }
    if (items.size() != targets.size())
      code_.refuse(fmt::format("{} cannot be unpacked into {} names", describe(value), targets.size()));
    // The elements of an array are read before any target is assigned.
    const bool only_names =
        std::ranges::all_of(targets, [](const syntax::Expr& target) { return target.kind == Kind::Name; });
    if (value.kind != Value::Kind::Tuple && !value.is_list() &&
        (!only_names || value.array.is_expression() || value.kind == Value::Kind::Special)) {
      items = code_.snapshot(Value::tuple(std::move(items)), "next").elements;
    }
    for (std::size_t index = 0; index < items.size(); ++index) {
      const InFlight in_flight(expressions_.bindings, std::span(items).subspan(index + 1));
      assign(targets[index].kind == Kind::Starred ? targets[index].operands[0] : targets[index],
             std::move(items[index]));
    }
  }

  Expressions& expressions_;
  Code& code_;
};

/// The copies that `x, y = y, x` makes are called `next_x` and `next_y`.
void name_after_targets(ir::Module& module, const Value& copies, const syntax::Expr& pattern) {
  if (copies.kind != Value::Kind::Tuple || copies.elements.size() != pattern.operands.size()) return;
  for (std::size_t index = 0; index < copies.elements.size(); ++index) {
    const Value& copy = copies.elements[index];
    if (pattern.operands[index].kind == Kind::Name && copy.kind == Value::Kind::Number &&
        copy.number.expr->kind == ir::Node::Kind::Variable)
      module.variables[copy.number.expr->id].name = "next_" + pattern.operands[index].text;
  }
}

}  // namespace

bool lower_assignment(Expressions& expressions, const syntax::Stmt& stmt) {
  Assigner assigner(expressions);
  if (stmt.kind == syntax::Stmt::Kind::AugmentedAssign) return assigner.augment(stmt);
  if (!stmt.value.present()) return true;
  const syntax::Expr& first = stmt.targets[0];
  const bool is_copied = stmt.targets.size() == 1 && (is_pattern(first) || first.kind == Kind::Subscript);
  const bool may_be_kept = expressions.code.is_in_program() && !is_pattern(first);
  Value value = is_copied && !may_be_kept && stmt.value.kind == Kind::List
                    ? expressions.lower_sequence(stmt.value)
                    : expressions.lower(stmt.value);
  if (is_never_reached(expressions.code, {value})) return false;
  const bool is_chain = stmt.targets.size() > 1;
  if (is_chain || (is_pattern(first) && may_disturb(first, stmt.value))) {
    value = expressions.code.snapshot(value, "next");
    if (!is_chain) name_after_targets(expressions.code.module(), value, first);
  }
  if (is_chain) disown(value, Sharing::Name);
  for (const syntax::Expr& target : std::span(stmt.targets).first(stmt.targets.size() - 1)) {
    const InFlight in_flight(expressions.bindings, std::span(&value, 1));
    assigner.assign(target, value);
  }
  assigner.assign(stmt.targets.back(), std::move(value));
  return true;
}

void assign_to(Expressions& expressions, const syntax::Expr& target, Value value) {
  Assigner(expressions).assign(target, std::move(value));
}

}  // namespace pyker::frontend
