#include "frontend/lower/values/aggregates.h"

#include <algorithm>
#include <functional>

namespace pyker::frontend {
namespace {

using Kind = Value::Kind;
using NodeKind = ir::Node::Kind;

bool can_be_member(const Value& part) {
  if (part.kind == Kind::Number) {
    // Arithmetic on constants goes beyond 64 bits, where that on variables raises.
    const std::int64_t constant = ir::integer_value(part.number.expr).value_or(0);
    return !part.number.huge && part.number.dtype() != DType::Float16 &&
           constant == static_cast<std::int32_t>(constant);
  }
  return part.kind == Kind::Complex || part.kind == Kind::Tuple || part.kind == Kind::Instance ||
         (part.kind == Kind::Object && part.elements.empty());
}

bool has_numbers(const Value& value) {
  return any_part(value, [](const Value& part) { return part.kind == Kind::Number; });
}

ir::Form form_of(const Value& value, std::string name) {
  ir::Form form{std::move(name)};
  if (value.kind == Kind::Number) return form;
  form.type = value.has_class() ? value.object.name : value.kind == Kind::Complex ? "Complex" : "Tuple";
  for (std::size_t index = 0; index < value.elements.size(); ++index) {
    if (!has_numbers(value.elements[index])) continue;
    const bool is_unnamed = value.kind == Kind::Tuple && !value.has_class();
    form.fields.push_back(form_of(value.elements[index],
                                  (is_unnamed ? "item" : "") + suffix_of_element(value, index).substr(1)));
  }
  return form;
}

std::vector<std::pair<Expr, std::string>> leaves_of(const Value& value) {
  std::vector<std::pair<Expr, std::string>> leaves;
  map_leaves(value, [&](const Expr& leaf, const std::string& suffix) {
    return leaves.emplace_back(leaf, suffix).first;
  });
  return leaves;
}

/// `end` is where the last field ends. Gives false for fields that no struct could have.
bool add_fields(ir::Records& records, const Object& holder, const std::string& prefix, std::int64_t start,
                std::int64_t& end) {
  if (holder.type.rank != records.rank || holder.offsets.size() != holder.fields.size()) return false;
  for (std::size_t index = 0; index < holder.fields.size(); ++index) {
    const Object& field = holder.elements[index];
    const std::string name = prefix + holder.fields[index];
    const std::int64_t offset = start + holder.offsets[index];
    if (field.kind == Object::Kind::Records && !add_fields(records, field, name + "_", offset, end))
      return false;
    if (field.kind != Object::Kind::Argument) continue;
    if (field.type.dtype == DType::Float16 || std::ranges::count(field.lengths, 0) > 0) return false;
    if (offset < end) return false;
    end =
        offset + records.fields.emplace_back(ir::Records::Field{name, field.argument, offset, field.lengths})
                         .count_elements() *
                     abi::size_of(field.type.dtype);
  }
  return true;
}

}  // namespace

Aggregates::Aggregates(const Code& code, const Value& value)
    : module_(code.module()), is_wanted_(code.options.keeps_structure && !code.is_prelude) {
  if (is_wanted_) find_in(value, "");
}

void Aggregates::find_in(Value value, const std::string& suffix) {
  if ((value.has_class() || value.kind == Kind::Complex) && has_numbers(value) &&
      !any_part(value, std::not_fn(can_be_member))) {
    parts_.push_back({form_of(value, suffix), is_member_.size()});
    is_member_.resize(is_member_.size() + parts_.back().form.count_numbers(), true);
    return;
  }
  is_member_.resize(is_member_.size() + own_leaves(value).size());
  for (std::size_t index = 0; index < value.elements.size(); ++index) {
    const bool is_case = value.kind == Kind::Choice;
    find_in(value.elements[index], is_case ? suffix : suffix + suffix_of_element(value, index));
  }
}

void Aggregates::declare(const Value& held, const std::string& name) const {
  if (parts_.empty()) return;
  const auto leaves = leaves_of(held);
  for (Part part : parts_) {
    std::vector<Expr> members;
    for (std::size_t index = 0; index < part.form.count_numbers(); ++index) {
      const Expr& leaf = leaves[part.first_leaf + index].first;
      const Expr& member = leaf->uniform && leaf->kind == NodeKind::Cast ? leaf->operands[0] : leaf;
      if (std::ranges::none_of(members, [&](const Expr& other) { return ir::same(other, member); }))
        members.push_back(member);
    }
    const auto is_new_variable = [&](const Expr& member) {
      return member->kind == NodeKind::Variable && module_.aggregate_of(member) == nullptr;
    };
    const auto is_argument = [](const Expr& member) {
      return member->kind == NodeKind::Input && member->input.kind == abi::Input::Kind::Scalar;
    };
    if (members.size() < part.form.count_numbers()) continue;
    if (!std::ranges::all_of(members, is_new_variable) && !std::ranges::all_of(members, is_argument))
      continue;
    part.form.name.insert(0, name);
    module_.add_aggregate(std::move(part.form), std::move(members));
  }
}

std::vector<ir::Form> Aggregates::result_forms(const Value& held) const {
  if (!is_wanted_) return {};
  const auto leaves = leaves_of(held);
  std::vector<ir::Form> forms;
  for (std::size_t index = 0; index < leaves.size();) {
    const auto part = std::ranges::find(parts_, index, &Part::first_leaf);
    ir::Form form = part != parts_.end() ? part->form : ir::Form{leaves[index].second};
    form.name.insert(0, "result");
    const bool is_result = !leaves[index].first->uniform;
    index += form.count_numbers();
    if (is_result) forms.push_back(std::move(form));
  }
  return forms;
}

void declare_records(ir::Module& module, const Object& argument, const std::string& name) {
  if (argument.kind != Object::Kind::Records) {
    for (std::size_t index = 0; index < argument.elements.size(); ++index) {
      declare_records(
          module, argument.elements[index],
          name + "_" + (index < argument.fields.size() ? argument.fields[index] : std::to_string(index)));
    }
    return;
  }
  ir::Records records{name, argument.type.rank, argument.record_bytes};
  if (std::int64_t end = 0; add_fields(records, argument, "", 0, end) && !records.fields.empty())
    module.records.push_back(std::move(records));
}

std::vector<std::int64_t> fixed_lengths(const Code& code, const Object& argument) {
  const bool is_table = code.options.keeps_structure && !argument.table.empty();
  if (is_table || code.module().records_with(argument.argument) != nullptr) return argument.lengths;
  return {};
}

}  // namespace pyker::frontend
