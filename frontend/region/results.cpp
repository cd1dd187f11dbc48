#include "frontend/region/results.h"

#include <fmt/core.h>

#include <set>

#include "frontend/lower/device_log.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/session.h"
#include "frontend/lower/values/join.h"
#include "ir/reductions.h"
#include "support/words.h"

namespace pyker::frontend {
namespace {

using ir::AtomicOp;
using Kind = Value::Kind;

std::string quoted(const std::vector<std::string>& names) {
  return fmt::format(R"(["{}"])", pyker::join(names, R"(", ")"));
}

/// A value as a fixed number of words.
struct Packed {
  std::string description;
  std::vector<Expr> words;
};

Packed pack(const Code& code, const std::string& name, const Value& value);

Packed pack_cases(const Code& code, const std::string& name, const Value& value) {
  std::vector<std::string> descriptions;
  std::vector<Expr> words;
  for (const auto& [is_taken, each] : cases_of(value)) {
    if (each.kind == Kind::Unset) continue;
    Packed own = pack(code, name, each);
    own.words.insert(own.words.begin(), ir::integer(std::ssize(descriptions)));
    descriptions.push_back(std::move(own.description));
    for (std::size_t index = 0; index < own.words.size(); ++index) {
      if (index == words.size()) {
        words.push_back(own.words[index]);
      } else {
        words[index] = ir::select(is_taken, own.words[index], words[index]);
      }
    }
  }
  return {fmt::format(R"(["padded", {}, ["choice", [{}]]])", words.size(), pyker::join(descriptions)), words};
}

Packed pack(const Code& code, const std::string& name, const Value& value) {
  if (value.kind == Kind::Mixed || value.kind == Kind::Choice) return pack_cases(code, name, value);
  if (value.is_none() || value.kind == Kind::Unset || value.kind == Kind::Undefined) return {R"(["none"])"};
  if (value.has_class() || (!value.is_scalar() && value.kind != Kind::Tuple)) {
    code.refuse(fmt::format("'{}' may be read after the loop, but it is {} that only some iterations set",
                            name, describe(value)),
                "keep an index instead, or give it a name that is not used after the loop");
  }
  refuse_huge(code, value.number);
  Packed whole;
  std::vector<std::string> descriptions;
  for (const Value& element : value.elements) {
    Packed part = pack(code, name, element);
    descriptions.push_back(std::move(part.description));
    whole.words.insert(whole.words.end(), part.words.begin(), part.words.end());
  }
  if (value.kind == Kind::Number) whole.words = {ir::to_word(value.number.expr)};
  whole.description = value.kind == Kind::Tuple ? fmt::format(R"(["tuple", [{}]])", pyker::join(descriptions))
                                                : json_for(type_of(value));
  return whole;
}

/// The buffers of its arrays, each as often as one path may show it.
std::multiset<int> buffers_of(const Value& value) {
  std::multiset<int> buffers;
  if (value.is_array()) buffers.insert(value.array.buffer);
  for (const Value& element : value.elements) {
    const std::multiset<int> own = buffers_of(element);
    for (const int buffer : own) {
      if (value.kind != Kind::Choice || buffers.count(buffer) < own.count(buffer)) buffers.insert(buffer);
    }
  }
  return buffers;
}

}  // namespace

Expr is_last_item() {
  Expr is_last = ir::boolean(true);
  for (int axis = 0; axis < abi::kMaxLaunchRank; ++axis) {
    const Expr last =
        ir::plain_binary(Op::Subtract, ir::input({abi::Input::Kind::GlobalSize, 0, axis}), ir::integer(1));
    is_last = ir::binary(Op::And, is_last,
                         ir::binary(Op::GreaterEqual, ir::work_item(ir::Query::GlobalId, axis), last));
  }
  return is_last;
}

int Results::flag_row(const std::string& name, const Expr& condition) {
  if (ir::is_true(condition)) return 0;
  const PartialResult flag(code_.module(), name, AtomicOp::Or, {DType::Bool});
  flag.contribute(code_, Number{condition});
  return flag.row;
}

void Results::replace(const std::string& name, const Expr& is_assigned) {
  if (const int row = flag_row(name, is_assigned); row != 0)
    descriptions_.push_back(fmt::format(R"(["replaced", ["{}"], {}])", name, row));
}

void Results::fold(const PartialResult& partial, const Expr& has_come) {
  descriptions_.push_back(fmt::format(R"(["fold", ["{}"], {}, {}, "{}", {}, {}])", partial.name, partial.row,
                                      partial.layout(), ir::kAtomicNames[static_cast<int>(partial.op)],
                                      flag_row(partial.name, has_come), json_for(partial.type)));
}

void Results::choose(const std::vector<std::string>& names, const std::vector<Value>& values, AtomicOp op,
                     const Expr& rank, const Expr& key, const Expr& condition) {
  std::vector<Expr> words{rank, key};
  std::vector<std::string> layouts;
  for (std::size_t index = 0; index < names.size(); ++index) {
    Packed packed = pack(code_, names[index], values[index]);
    layouts.push_back(std::move(packed.description));
    words.insert(words.end(), packed.words.begin(), packed.words.end());
  }
  ir::Module& module = code_.module();
  const int row = ir::rows_of_partials(module);
  ir::Reduction choice{names[0], ir::Reduction::Kind::Choice, op};
  for (const Expr& word : words) choice.types.push_back(ir::element_of(word));
  module.reductions.push_back(std::move(choice));
  code_.branch(condition, code_.capture([&] {
    code_.add(ir::Stmt::Kind::Contribute, std::move(words), static_cast<int>(module.reductions.size()) - 1);
  }));
  descriptions_.push_back(
      fmt::format(R"(["choice", {}, {}, ["tuple", [{}]]])", quoted(names), row, pyker::join(layouts)));
}

void Results::keep(const std::string& name, const Value& value) {
  const Expr is_assigned = is_set(value);
  if (ir::is_false(is_assigned)) return;
  if (!ir::is_true(is_assigned))
    return choose({name}, {value}, AtomicOp::Max, ir::item_number(), ir::integer(0, DType::Int32),
                  is_assigned);
  const auto cannot_leave = [&](const Value& part) {
    if (part.is_array())
      return part.array.is_expression() || code_.module().buffers[part.array.buffer].argument >= 0;
    return part.kind == Kind::Special || part.kind == Kind::Records ||
           (part.kind == Kind::Object && !part.is_none() && !part.is_object(Object::Kind::String));
  };
  if (any_part(value, cannot_leave)) {
    code_.refuse(fmt::format("'{}' may be read after the loop, but it is {}, which cannot leave it", name,
                             value.is_array() ? "a view of an array" : describe(value)),
                 "assign to it again after the loop, or give it a name that is not used there");
  }
  const auto is_same_array = [&](const Value& earlier) { return value.is_array() && same(earlier, value); };
  if (const auto alias = std::ranges::find_if(last_values_, is_same_array); alias != last_values_.end()) {
    aliases_.push_back(
        fmt::format(R"(["alias", ["{}"], "{}"])", name, last_names_[alias - last_values_.begin()]));
    return;
  }
  last_names_.push_back(name);
  last_values_.push_back(value);
  refuse_sharing(name, value);
}

void Results::refuse_sharing(const std::string& name, const Value& value) const {
  const std::multiset<int> buffers = buffers_of(Value::tuple(last_values_));
  const auto is_shared = [&](const Value& part) {
    if (part.is_array()) return buffers.count(part.array.buffer) > 1;
    return part.kind == Kind::Instance && !part.is_owned &&
           !code_.session.class_info(part.object.handle).is_frozen;
  };
  if (!any_part(value, is_shared)) return;
  code_.refuse(
      fmt::format("'{}' may be read after the loop, and would no longer share its contents with another name",
                  name),
      "keep a copy under that name, or give it a name that is not used after the loop");
}

std::string Results::finish() {
  if (!last_names_.empty()) {
    code_.branch(is_last_item(), code_.capture([&] { send_result(code_, Value::tuple(last_values_)); }));
    descriptions_.push_back(fmt::format(R"(["last", {}])", quoted(last_names_)));
  }
  descriptions_.insert(descriptions_.end(), aliases_.begin(), aliases_.end());
  return fmt::format("[{}]", pyker::join(descriptions_));
}

}  // namespace pyker::frontend
