// An instance is kept as the values of its fields, so a change through one name would not show through
// another. This tracks which instances have just one.
#include "frontend/lower/classes.h"
#include "frontend/lower/expressions.h"

namespace pyker::frontend {

using Kind = syntax::Expr::Kind;

Value& Expressions::FieldPath::in(Value& root) const {
  Value* value = &root;
  for (const std::size_t field : fields) value = &value->elements[field];
  return *value;
}

std::optional<Expressions::FieldPath> Expressions::field_path(const syntax::Expr& expr) const {
  if (expr.kind == Kind::Name) {
    const auto local = locals.find(expr.text);
    return local && bindings.get(*local).kind == Value::Kind::Instance ? std::optional(FieldPath{*local})
                                                                       : std::nullopt;
  }
  std::optional<FieldPath> path = expr.kind == Kind::Attribute ? field_path(expr.operands[0]) : std::nullopt;
  if (!path) return std::nullopt;
  const Value* holder = &bindings.get(path->local);
  for (const std::size_t field : path->fields) holder = &holder->elements[field];
  const Value* field = holder->kind == Value::Kind::Instance ? holder->field(expr.text) : nullptr;
  if (field == nullptr || field->is_object(Object::Kind::Unsupported)) return std::nullopt;
  path->fields.push_back(field - holder->elements.data());
  return path;
}

Value Expressions::share(const FieldPath& path) {
  Value root = bindings.get(path.local);
  bool was_owned = false;
  for_each_part(path.in(root),
                [&](Value& part) { was_owned = std::exchange(part.is_owned, false) || was_owned; });
  if (was_owned) {
    shared_.emplace_back(path.local, bindings.state[path.local]);
    bindings.alias(path.local, root);
  }
  return std::move(path.in(root));
}

void Expressions::unshare(std::size_t mark, int assignments, const Value& result) {
  const bool may_refer = any_part(
      result, [](const Value& part) { return part.kind == Value::Kind::Instance && !part.is_owned; });
  if (may_refer || code.assignments != assignments) return;
  for (; shared_.size() > mark; shared_.pop_back())
    bindings.state[shared_.back().first] = shared_.back().second;
}

std::optional<Value> Expressions::call_in_place(const syntax::Expr& call) {
  const syntax::Expr& callee = call.operands[0];
  const bool is_method =
      callee.kind == Kind::Attribute && field_path(callee.operands[0]) && !field_path(callee);
  const bool may_be_function = callee.kind == Kind::Name && call.operands.size() > 1;
  const std::optional<FieldPath> path = is_method         ? field_path(callee.operands[0])
                                        : may_be_function ? field_path(call.operands[1])
                                                          : std::nullopt;
  if (!path) return std::nullopt;
  Value root = bindings.get(path->local);
  if (!path->in(root).is_owned) return std::nullopt;
  std::optional<Value> function = is_method ? std::nullopt : std::optional(lower(callee));
  if (const auto member =
          is_method ? session_.environment.member(path->in(root).object.handle, callee.text) : std::nullopt;
      member && member->kind == Member::Kind::Method) {
    function = session_.value_of(code, member->object, callee.text);
  }
  if (!function || !function->is_object(Object::Kind::Function) ||
      !changes_first_parameter(definition_of(code, *function)))
    return std::nullopt;

  syntax::Expr rest = call;
  if (!is_method) rest.operands.erase(rest.operands.begin() + 1);
  std::vector<Value> earlier;
  Arguments arguments = arguments_of(rest, earlier, false);
  // The other arguments may have shared it.
  root = bindings.get(path->local);
  arguments.values.insert(arguments.values.begin(), path->in(root));
  Value result = call_function(code, *function, std::move(arguments), &path->in(root));
  const Waiting waiting(bindings, std::span(&result, 1));
  bind(path->local, std::move(root));
  ++code.assignments;
  return result;
}

}  // namespace pyker::frontend
