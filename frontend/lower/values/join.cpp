#include "frontend/lower/values/join.h"

#include <algorithm>

#include "frontend/lower/numbers/python_ints.h"

namespace pyker::frontend {
namespace {

using Kind = Value::Kind;
using Paths = std::vector<Value>;

bool is_defined(const Value& value) { return value.kind != Kind::Undefined; }
bool is_plain_number(const Value& value) { return value.is_numeric() && !value.number.huge; }

template <typename AnyPaths, typename Visit>
void for_each_case(AnyPaths& paths, Visit&& visit) {
  for (auto path = paths.rbegin(); path != paths.rend(); ++path) {
    if (path->kind != Kind::Choice) visit(*path);
    for (std::size_t index = 0; path->kind == Kind::Choice && index < path->elements.size(); ++index)
      visit(path->elements[index]);
  }
}

class Joiner {
 public:
  explicit Joiner(const Combine& combine) : combine_(combine) {}

  Value join(Paths paths, const std::string& suffix) const {
    const auto failed = std::ranges::find(paths, Kind::Failed, &Value::kind);
    if (failed != paths.end()) {
      // A loop's first try fails on `top = max(top, x)`, and learns of `top` from the other path.
      if (std::ranges::none_of(paths, is_plain_number)) return *failed;
      for (Value& path : paths) {
        if (path.kind == Kind::Failed) path = Value::of_kind(Kind::Undefined);
      }
    }
    if (std::ranges::all_of(paths, [&](const Value& path) { return same(path, paths.front()); }))
      return paths.front();
    for (Value& path : paths) path.number = as_word(path.number);

    // A number that may be unset has a tag for that anyway.
    bool are_numbers = true;
    for_each_case(paths, [&](const Value& value) {
      are_numbers =
          are_numbers && (is_plain_number(value) || value.kind == Kind::Unset || !is_defined(value));
    });
    const auto can_merge = [&](const Value& first, const Value& second) {
      if (are_numbers || (is_plain_number(first) && is_plain_number(second))) return true;
      return same_form(first, second) && (first.kind != Kind::Complex || type_of(first) == type_of(second));
    };
    // From the last path, which for a loop is its head, so that the cases keep their numbers.
    Paths models;
    for_each_case(paths, [&](const Value& value) {
      if (is_defined(value) &&
          std::ranges::none_of(models, [&](const Value& model) { return can_merge(model, value); }))
        models.push_back(value);
    });
    if (models.empty()) return Value::of_kind(Kind::Undefined);
    const bool has_choice = std::ranges::count(paths, Kind::Choice, &Value::kind) > 0;
    if (models.size() == 1 && !has_choice) return merge(paths, suffix);
    if (are_numbers) return join_numbered_cases(paths, suffix);
    return choice_of(paths, models, can_merge, suffix);
  }

 private:
  /// Joins Choices whose cases are only numbers and Unset.
  Value join_numbered_cases(const Paths& paths, const std::string& suffix) const {
    const auto can_merge = [](const Value& first, const Value& second) {
      return first.is_numeric() == second.is_numeric();
    };
    return choice_of(paths, {python_int(0), Value()}, can_merge, suffix);
  }

  template <typename CanMerge>
  Value choice_of(const Paths& paths, const Paths& models, const CanMerge& can_merge,
                  const std::string& suffix) const {
    std::vector<Paths> columns(models.size(), Paths(paths.size(), Value::of_kind(Kind::Undefined)));
    std::vector<Expr> tags;
    for (std::size_t path = 0; path < paths.size(); ++path) {
      const auto place = [&](const Value& value) -> std::int64_t {
        const auto model =
            std::ranges::find_if(models, [&](const Value& each) { return can_merge(each, value); });
        columns[model - models.begin()][path] = value;
        return model - models.begin();
      };
      const Value& value = paths[path];
      if (value.kind != Kind::Choice) {
        tags.push_back(ir::integer(is_defined(value) ? place(value) : 0, DType::Int32));
        continue;
      }
      Expr tag = value.mixed.tag;
      for (std::size_t index = 0; index < value.elements.size(); ++index) {
        if (!is_defined(value.elements[index])) continue;
        const std::int64_t number = place(value.elements[index]);
        if (number != static_cast<std::int64_t>(index))
          tag = ir::select(has_case(value, index), ir::integer(number, DType::Int32), tag);
      }
      tags.push_back(tag);
    }
    Value choice = Value::of_kind(Kind::Choice);
    choice.mixed.tag = combine_(tags, suffix + "_case");
    for (std::size_t index = 0; index < columns.size(); ++index)
      choice.elements.push_back(merge(columns[index], suffix + suffix_of_element(choice, index)));
    return choice;
  }

  /// Joins paths of one form, or with numbers. Some may be Undefined.
  Value merge(Paths paths, const std::string& suffix) const {
    const auto first = std::ranges::find_if(paths, is_defined);
    if (first == paths.end()) return paths.front();
    const bool agree = std::ranges::all_of(
        paths, [&](const Value& path) { return !is_defined(path) || same(path, *first); });
    if (agree && first->kind == Kind::Number && first->number.expr->uniform) return *first;
    if (std::ranges::any_of(paths, is_plain_number)) return join_numbers(paths, combine_, suffix);

    Value merged = *first;
    std::vector<std::vector<std::pair<Expr*, std::string>>> leaves;
    for (Value& path : paths) {
      leaves.push_back(own_leaves(path));
      if (is_defined(path)) merge_details(merged, path);
    }
    const auto own = own_leaves(merged);
    for (std::size_t index = 0; index < own.size(); ++index) {
      Expr& leaf = *own[index].first;
      // What varies may have been computed on only some of the paths.
      const Expr filler = leaf->uniform ? leaf : ir::integer(0, ir::element_of(leaf));
      std::vector<Expr> column;
      column.reserve(paths.size());
      for (const auto& of_path : leaves) column.push_back(of_path.empty() ? filler : *of_path[index].first);
      if (!std::ranges::all_of(column, [&](const Expr& each) { return ir::same(each, leaf); }))
        leaf = combine_(column, suffix + own[index].second);
    }
    for (std::size_t index = 0; index < merged.elements.size(); ++index) {
      Paths column;
      for (const Value& path : paths) column.push_back(is_defined(path) ? path.elements[index] : path);
      merged.elements[index] = join(std::move(column), suffix + suffix_of_element(merged, index));
    }
    return merged;
  }

  static void merge_details(Value& merged, const Value& path) {
    merged.is_owned = merged.is_owned && path.is_owned;
    Array& array = merged.array;
    array.is_temporary = array.is_temporary || path.array.is_temporary;
    for (std::size_t index = 0; index < array.axes.size(); ++index) {
      Array::Axis& axis = array.axes[index];
      if (!ir::same(axis.limit, path.array.axes[index].limit))
        axis.limit = axis.root < 0 ? ir::integer(1) : array.roots[axis.root].limit;
    }
  }

  const Combine& combine_;
};

}  // namespace

Value join(const std::vector<Value>& paths, const Combine& combine) {
  return Joiner(combine).join(paths, "");
}

Expr has_case(const Value& choice, std::size_t index) {
  return ir::binary(Op::Equal, choice.mixed.tag, ir::integer(static_cast<std::int64_t>(index), DType::Int32));
}

Expr is_set(const Value& value) {
  if (value.kind == Kind::Unset || value.kind == Kind::Undefined) return ir::boolean(false);
  if (value.mixed.may_be_unset)
    return ir::binary(Op::NotEqual, value.mixed.tag, ir::integer(Mixed::kUnsetTag, DType::Int32));
  const auto unset = std::ranges::find(value.elements, Kind::Unset, &Value::kind);
  if (value.kind != Kind::Choice || unset == value.elements.end()) return ir::boolean(true);
  return ir::unary(Op::Not, has_case(value, unset - value.elements.begin()));
}

std::vector<std::pair<Expr, Value>> cases_of(const Value& value) {
  std::vector<std::pair<Expr, Value>> cases;
  for (const NumberType type : value.mixed.types)
    cases.emplace_back(has_type(value.mixed, type), alternative(value.mixed, type));
  for (std::size_t index = 0; index < value.elements.size(); ++index) {
    if (value.elements[index].kind != Value::Kind::Undefined)
      cases.emplace_back(has_case(value, index), value.elements[index]);
  }
  return cases;
}

}  // namespace pyker::frontend
