#include "frontend/region/results.h"

#include <fmt/format.h>

#include "frontend/lower/complex_numbers.h"
#include "frontend/lower/conversions.h"
#include "frontend/lower/join.h"
#include "frontend/lower/messages.h"
#include "frontend/lower/operators.h"
#include "ir/reductions.h"

namespace pyker::frontend {
namespace {

using ir::AtomicOp;
using ir::Reduction;
using Kind = Value::Kind;
using Carry = Carried::Kind;

/// In the order of Carried::Kind.
constexpr std::array kFolds{AtomicOp::Add,     AtomicOp::Multiply, AtomicOp::And, AtomicOp::Or,
                            AtomicOp::Xor,     AtomicOp::Min,      AtomicOp::Max, AtomicOp::Minimum,
                            AtomicOp::Maximum, AtomicOp::And,      AtomicOp::Or};

std::vector<NumberType> types_of(const Value& value) {
  if (value.kind == Kind::Mixed) return value.mixed.types;
  if (value.is_scalar()) return {type_of(value)};
  std::vector<NumberType> types;
  for (const Value& each : value.elements) {
    const std::vector<NumberType> own = types_of(each);
    if (value.kind != Kind::Choice || own.empty()) return {};
    types.insert(types.end(), own.begin(), own.end());
  }
  return types;
}

Expr converted(Code& code, const Value& value, DType type) {
  const DType held = type == DType::Float16 ? DType::Float32 : type;
  return code.for_each_type(value, [&](const Number& number) {
    return number.huge ? to_operand(code, number, held) : ir::cast(held, number.expr);
  });
}

std::string quoted(const std::vector<std::string>& names) {
  return fmt::format(R"(["{}"])", fmt::join(names, R"(", ")"));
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
  return {fmt::format(R"(["padded", {}, ["choice", [{}]]])", words.size(), fmt::join(descriptions, ", ")),
          words};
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
  whole.description =
      value.kind == Kind::Tuple
          ? fmt::format(R"(["tuple", [{}]])", fmt::join(descriptions, ", "))
          : fmt::format(R"(["number", "{}", {}])", abi::name_of(type_of(value).dtype), type_of(value).weak);
  return whole;
}

}  // namespace

bool counts_start_once(Carry kind) {
  return kind == Carry::Sum || kind == Carry::Product || kind == Carry::BitXor;
}

Value identity_for(Code& code, Carry kind, NumberType type) {
  const DType part = abi::part_of(type.dtype);
  const Number real{ir::identity_of(kFolds[static_cast<int>(kind)], part), type.weak};
  if (!abi::is_complex(type.dtype)) return real;
  return to_complex(code, Value::complex(real, {ir::identity_of(AtomicOp::Add, part), type.weak}), type);
}

NumberType common_type(const Code& code, const Carried& carried, const Value& value) {
  const std::vector<NumberType> types = types_of(value);
  if (types.empty()) {
    refuse(
        carried.span,
        fmt::format(
            "a parallel loop can reduce only numbers and arrays, and keeps their shapes, but '{}' is {} here",
            carried.name, describe(value)),
        value.is_array() ? "start from an array of the result's shape and dtype, such as np.zeros(n)"
                         : "give each of its numbers a name of its own");
  }
  NumberType common = types[0];
  for (const NumberType type : types) common = type == common ? common : promote(code, common, type);
  return common;
}

int Results::contribute(Reduction reduction, std::vector<Expr> values, const Expr& condition) {
  ir::Module& module = code_.module();
  const int row = ir::rows_of_partials(module);
  for (const Expr& value : values) reduction.types.push_back(ir::element_of(value));
  module.reductions.push_back(std::move(reduction));
  code_.branch(condition, code_.capture([&] {
    code_.add(ir::Stmt::Kind::Contribute, std::move(values), static_cast<int>(module.reductions.size()) - 1);
  }));
  return row;
}

void Results::fold(const Carried& carried, AtomicOp op, const Value& value, bool may_be_idle) {
  const NumberType type = common_type(code_, carried, value);
  const Reduction folded{carried.name, Reduction::Kind::Fold, op};
  int row = 0;
  if (!abi::is_complex(type.dtype)) {
    // A first value that no iteration has touched need not fit in the type of the others.
    const bool holds_start = value.kind == Kind::Mixed && (op == AtomicOp::And || op == AtomicOp::Or);
    row = contribute(folded, {converted(code_, value, holds_start ? DType::Int64 : type.dtype)});
  } else if (op == AtomicOp::Add) {
    row = contribute(folded, {value.elements[0].number.expr});
    contribute(folded, {value.elements[1].number.expr});
  } else if (op == AtomicOp::Multiply) {
    row = contribute({carried.name, Reduction::Kind::ComplexProduct, op},
                     {value.elements[0].number.expr, value.elements[1].number.expr});
  } else {
    refuse(carried.span, "a parallel loop can only add and multiply complex numbers");
  }
  descriptions_.push_back(fmt::format(R"(["fold", ["{}"], {}, ["number", "{}", {}], "{}", {}])", carried.name,
                                      row, abi::name_of(type.dtype), type.weak,
                                      ir::kAtomicNames[static_cast<int>(op)], may_be_idle));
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
  const int row = contribute({names[0], Reduction::Kind::Choice, op}, std::move(words), condition);
  descriptions_.push_back(
      fmt::format(R"(["choice", {}, {}, ["tuple", [{}]]])", quoted(names), row, fmt::join(layouts, ", ")));
}

void Results::reduce(const Carried& carried, const Value& start, const Value& value,
                     const std::vector<Value>& companions, bool may_be_idle) {
  code_.span = carried.span;
  const AtomicOp op = kFolds[static_cast<int>(carried.kind)];
  const NumberType type = common_type(code_, carried, value);
  const Expr order = ir::item_number();
  if (carried.kind >= Carry::And && type.dtype != DType::Bool) {
    if (carried.later_wins) {
      code_.refuse(
          fmt::format("with numbers, `and` and `or` give one of their operands, so '{}' must come first",
                      carried.name),
          "or make the other operand a bool");
    }
    // The first value that decides it wins, and failing that the last.
    const Expr decides = ir::binary(Op::Equal, truth(code_, value), ir::boolean(carried.kind == Carry::Or));
    const Expr rank = ir::select(decides, ir::unary(Op::Negate, order), order);
    const Expr differs = truth(code_, comparison(code_, syntax::Operator::NotEqual, value, start));
    return choose({carried.name}, {value}, AtomicOp::Max, rank, ir::cast(DType::Int32, decides), differs);
  }
  const bool picks = carried.kind == Carry::Min || carried.kind == Carry::Max;
  if (!picks || (value.kind != Kind::Mixed && companions.empty()))
    return fold(carried, op, value, may_be_idle);

  const Expr is_better =
      !companions.empty()
          ? is_set(companions[0])
          : truth(code_,
                  comparison(code_, op == AtomicOp::Min ? syntax::Operator::Less : syntax::Operator::Greater,
                             value, start));
  const bool fits_int64 = !abi::is_float(type.dtype) && type.dtype != DType::UInt64;
  std::vector<std::string> names{carried.name};
  std::vector<Value> values{value};
  names.insert(names.end(), carried.companions.begin(), carried.companions.end());
  values.insert(values.end(), companions.begin(), companions.end());
  choose(names, values, op, carried.later_wins ? order : ir::unary(Op::Negate, order),
         converted(code_, value, fits_int64 ? DType::Int64 : type.dtype), is_better);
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
  last_names_.push_back(name);
  last_values_.push_back(value);
}

std::string Results::finish() {
  if (!last_names_.empty()) {
    Expr is_last = ir::boolean(true);
    for (int axis = 0; axis < abi::kMaxLaunchRank; ++axis) {
      const Expr last =
          ir::plain_binary(Op::Subtract, ir::input({abi::Input::Kind::GlobalSize, 0, axis}), ir::integer(1));
      is_last = ir::binary(Op::And, is_last,
                           ir::binary(Op::GreaterEqual, ir::work_item(ir::Query::GlobalId, axis), last));
    }
    code_.branch(is_last, code_.capture([&] { send_result(code_, Value::tuple(last_values_)); }));
    descriptions_.push_back(fmt::format(R"(["last", {}])", quoted(last_names_)));
  }
  return fmt::format("[{}]", fmt::join(descriptions_, ", "));
}

}  // namespace pyker::frontend
