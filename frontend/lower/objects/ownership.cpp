// An instance is kept as the values of its fields, so a change through one name would not show through
// another. This tracks which instances have just one.
#include "frontend/lower/expressions.h"
#include "frontend/lower/objects/classes.h"

namespace pyker::frontend {

using Kind = syntax::Expr::Kind;

namespace {

/// Whether `inner` is `outer`, or lies inside it.
bool holds(const Expressions::FieldPath& outer, const Expressions::FieldPath& inner) {
  return outer.local == inner.local &&
         std::ranges::mismatch(outer.fields, inner.fields).in1 == outer.fields.end();
}

/// Whether the value could hold an instance that has another name.
bool may_refer(const Value& value) {
  return any_part(value,
                  [](const Value& part) { return part.kind == Value::Kind::Instance && !part.is_owned; });
}

}  // namespace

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

Value Expressions::share(const FieldPath& path, Sharing cause) {
  Value root = bindings.get(path.local);
  if (disown(path.in(root), root.kind == Value::Kind::Choice ? Sharing::Choice : cause)) {
    shared_.emplace_back(path.local, bindings.state.at(path.local));
    bindings.alias(path.local, root);
  }
  return std::move(path.in(root));
}

void Expressions::unshare(std::size_t mark, int assignments, const Value& result) {
  if (may_refer(result) || code.assignments != assignments) return;
  for (; shared_.size() > mark; shared_.pop_back())
    bindings.state.set(shared_.back().first, shared_.back().second);
}

std::optional<Expressions::FieldPath> Expressions::owned_path(const syntax::Expr& expr) const {
  std::optional<FieldPath> path = field_path(expr);
  if (!path) return std::nullopt;
  const Value* value = &bindings.get(path->local);
  for (const std::size_t field : path->fields) value = &value->elements[field];
  return value->is_owned ? path : std::nullopt;
}

std::optional<Value> Expressions::method_of_owned(const syntax::Expr& callee) {
  const auto path = callee.kind == Kind::Attribute ? owned_path(callee.operands[0]) : std::nullopt;
  if (!path) return std::nullopt;
  Value root = bindings.get(path->local);
  if (path->in(root).field(callee.text) != nullptr) return std::nullopt;
  const std::optional<Member> member = session_.environment.member(path->in(root).object.handle, callee.text);
  if (!member || member->kind != Member::Kind::Method || member->object.kind != Object::Kind::Function)
    return std::nullopt;
  return session_.value_of(code, member->object, callee.text);
}

bool Expressions::may_replace(const syntax::Expr& expr, const FieldPath& path) const {
  if (expr.kind == Kind::Named && expr.operands[0].text == locals.name(path.local)) return true;
  if (const auto other = field_path(expr))
    return other->fields.size() < path.fields.size() && holds(*other, path);
  return std::ranges::any_of(expr.operands,
                             [&](const syntax::Expr& part) { return may_replace(part, path); });
}

std::optional<Value> Expressions::call_in_place(const syntax::Expr& call, const Value& callee,
                                                bool is_method) {
  const bool is_bound = callee.is_special(Special::Method);
  if (!(is_bound ? callee.elements[0] : callee).is_object(Object::Kind::Function)) return std::nullopt;
  std::vector<const syntax::Expr*> written;
  std::vector<std::size_t> places;
  if (is_method) {
    written.push_back(call.operands[0].operands.data());
    places.push_back(0);
  }
  for (std::size_t index = 1; index < call.operands.size() && call.operands[index].kind != Kind::Starred;
       ++index) {
    const syntax::Expr& operand = call.operands[index];
    const syntax::Expr& given = operand.kind == Kind::Keyword ? operand.operands[0] : operand;
    if (!owned_path(given)) continue;
    written.push_back(&given);
    places.push_back(is_method || is_bound ? index : index - 1);
  }
  if (written.empty()) return std::nullopt;
  std::vector<FieldPath> paths;
  paths.reserve(written.size());
  for (const syntax::Expr* each : written) paths.push_back(*field_path(*each));

  // The instances are read last, since the other arguments may change them or share them.
  const int assignments = code.assignments;
  std::vector<Value> earlier{callee};
  Arguments arguments = arguments_of(call, earlier, false, written);
  if (is_never_reached(code, arguments.values)) return Value::of_kind(Value::Kind::Undefined);
  if (is_method || is_bound)
    arguments.values.insert(arguments.values.begin(), is_bound ? earlier[0].elements[1] : Value::none());
  Value function = is_bound ? earlier[0].elements[0] : earlier[0];
  if (code.assignments != assignments) {
    if (std::ranges::any_of(paths, [&](const FieldPath& path) { return may_replace(call, path); }))
      code.refuse("one argument of this call may replace the instance that another is",
                  "compute that argument on an earlier line");
    std::vector<std::size_t> reading;
    capture(function, reading);
    for (Value& argument : arguments.values) capture(argument, reading);
  }
  const auto read = [&](const FieldPath& path) {
    Value root = bindings.get(path.local);
    std::vector<std::size_t> reading{path.local};
    capture(path.in(root), reading);
    return path.in(root);
  };
  for (const FieldPath& path : paths) {
    const auto holders =
        std::ranges::count_if(paths, [&](const FieldPath& other) { return holds(other, path); });
    if (!read(path).is_owned || holders > 1) share(path);
  }
  std::vector<Loan> loans;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    arguments.values[places[index]] = read(paths[index]);
    loans.push_back({places[index]});
  }
  Value result = call_function(code, function, std::move(arguments), loans);
  take_back(paths, loans, result);
  return result;
}

void Expressions::take_back(const std::vector<FieldPath>& paths, const std::vector<Loan>& loans,
                            Value& result) {
  std::vector<Value> outcomes{result};
  for (const Loan& loan : loans) outcomes.push_back(loan.changed.value_or(Value::none()));
  const bool may_have_escaped = std::ranges::any_of(outcomes, may_refer);
  const InFlight in_flight(bindings, outcomes);
  for (std::size_t index = 0; index < paths.size(); ++index) {
    if (!loans[index].changed) continue;
    Value root = bindings.get(paths[index].local);
    paths[index].in(root) = std::exchange(outcomes[index + 1], Value::none());
    bind(paths[index].local, std::move(root));
    ++code.assignments;
  }
  for (const FieldPath& path : paths) {
    const auto is_inside_changed = [&](const FieldPath& other) {
      return loans[&other - paths.data()].changed && holds(other, path);
    };
    if (may_have_escaped && std::ranges::none_of(paths, is_inside_changed)) share(path);
  }
  result = std::move(outcomes[0]);
}

}  // namespace pyker::frontend
