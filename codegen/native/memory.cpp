#include "codegen/native/memory.h"

#include "codegen/native/arithmetic.h"
#include "codegen/native/halves.h"

namespace pyker::codegen::native {
namespace {

using abi::DType;
using abi::Op;
using ir::AtomicOp;

ir::Type memory_type(const Element& element) { return {stored_type(element.held), element.type.lanes}; }

int alignment(const Element& element) { return abi::size_of(stored_type(element.held)); }

/// The type and the value of its address, or of its lanes' addresses.
std::pair<std::string, std::string> address_of(Instructions& code, const Element& element) {
  const std::string number = type_name(stored_type(element.held));
  const Value index =
      abi::is_signed(element.index.type.element) ? element.index : cast(code, element.index, DType::Int64);
  // The inactive lanes of a vector may lie outside the array.
  const char* bounds = element.mask ? "" : " inbounds";
  return {index.type.lanes > 1 ? fmt::format("<{} x ptr>", index.type.lanes) : "ptr",
          abi::is_complex(element.held)
              ? code.let("getelementptr{} [2 x {}], ptr {}, {}, i32 {}", bounds, number, element.array,
                         index.typed(), element.part)
              : code.let("getelementptr{} {}, ptr {}, {}", bounds, number, element.array, index.typed())};
}

/// The name of the intrinsic for contiguous lanes, or else for scattered ones.
std::string masked(const Element& element, std::string_view contiguous, std::string_view scattered) {
  const int lanes = element.index.type.lanes;
  return fmt::format("llvm.masked.{}.{}.{}p0", lanes > 1 ? scattered : contiguous,
                     type_suffix(memory_type(element)), lanes > 1 ? fmt::format("v{}", lanes) : "");
}

Value from_memory(Instructions& code, const Element& element, const Value& stored) {
  // NumPy takes any byte but zero for true.
  return element.held == DType::Float16 ? half_from_bits(code, stored)
                                        : cast(code, stored, element.type.element);
}

Value to_memory(Instructions& code, const Element& element, const Value& value) {
  return element.held == DType::Float16 ? bits_of_half(code, value)
                                        : cast(code, value, stored_type(element.held));
}

/// Empty where a processor has no instruction, or LLVM's would treat a NaN otherwise.
std::string_view atomic_opcode(AtomicOp op, DType type) {
  if (op == AtomicOp::Exchange) return "xchg";
  if (abi::is_float(type)) return op == AtomicOp::Add ? "fadd" : op == AtomicOp::Sub ? "fsub" : "";
  switch (op) {
    case AtomicOp::Add: return "add";
    case AtomicOp::Sub: return "sub";
    case AtomicOp::And: return "and";
    case AtomicOp::Or: return "or";
    case AtomicOp::Xor: return "xor";
    default: return "";
  }
}

Value updated(Instructions& code, AtomicOp op, const Value& old, const Value& value) {
  const bool is_float = abi::is_float(old.type.element);
  if (op == AtomicOp::Multiply) return code.binary(is_float ? "fmul" : "mul", old, value);
  const bool lowers = op == AtomicOp::Min || op == AtomicOp::Minimum;
  Value wins = operate(code, lowers ? Op::Less : Op::Greater, {value, old}, {});
  if (is_float && (op == AtomicOp::Minimum || op == AtomicOp::Maximum))
    wins = code.binary("or", wins, code.compare("fcmp uno", value, value));
  return code.select(wins, value, old);
}

}  // namespace

DType stored_type(DType held) {
  if (abi::is_complex(held)) return held == DType::Complex64 ? DType::Float32 : DType::Float64;
  return held == DType::Bool ? DType::UInt8 : held == DType::Float16 ? DType::UInt16 : held;
}

Value load_element(Instructions& code, const Element& element) {
  const auto address = address_of(code, element);
  const ir::Type type = memory_type(element);
  const std::string stored = !element.mask ? code.let("load {}, ptr {}, align {}", type_name(type),
                                                      address.second, alignment(element))
                                           : code.call(type_name(type), masked(element, "load", "gather"),
                                                       {address,
                                                        {"i32", std::to_string(alignment(element))},
                                                        {type_name(element.mask->type), element.mask->name},
                                                        {type_name(type), "zeroinitializer"}});
  return from_memory(code, element, {stored, type});
}

void store_element(Instructions& code, const Element& element, const Value& value) {
  const auto address = address_of(code, element);
  const Value stored = to_memory(code, element, value);
  if (!element.mask)
    return code.add("store {}, ptr {}, align {}", stored.typed(), address.second, alignment(element));
  code.call("void", masked(element, "store", "scatter"),
            {{type_name(stored.type), stored.name},
             address,
             {"i32", std::to_string(alignment(element))},
             {type_name(element.mask->type), element.mask->name}});
}

Value update_atomically(Instructions& code, AtomicOp op, const Element& element,
                        const std::vector<Value>& operands) {
  const std::string address = address_of(code, element).second;
  const Value value = to_memory(code, element, operands[0]);
  const ir::Type type = value.type;
  // Acquire and release cost nothing more on x86, and let a user's lock guard other elements anywhere.
  if (const std::string_view opcode = atomic_opcode(op, type.element); !opcode.empty())
    return from_memory(code, element,
                       {code.let("atomicrmw {} ptr {}, {} acq_rel", opcode, address, value.typed()), type});

  const DType word = abi::integer_type(abi::size_of(type.element), false);
  const auto bits = [&](const Value& number) { return code.convert("bitcast", number, word); };
  const auto exchange = [&](const Value& expected, const Value& wanted) {
    const std::string pair =
        code.let("cmpxchg ptr {}, {}, {} acq_rel acquire", address, expected.typed(), wanted.typed());
    return Value{code.let("extractvalue {{{}, i1}} {}, 0", type_name(word), pair), word};
  };
  if (op == AtomicOp::CompareExchange) {
    const Value expected = bits(to_memory(code, element, operands[1]));
    return from_memory(code, element, code.convert("bitcast", exchange(expected, bits(value)), type.element));
  }

  const std::string seen = code.variable(word);
  code.store(seen, {code.let("load atomic {}, ptr {} acquire, align {}", type_name(word), address,
                             alignment(element)),
                    word});
  const std::string again = code.new_label();
  const std::string change = code.new_label();
  const std::string done = code.new_label();
  code.start(again);
  const Value guess = code.load(seen, word);
  const Value old = code.convert("bitcast", guess, type.element);
  const Value wanted = bits(updated(code, op, old, value));
  // Most updates of a minimum change nothing, and need not take the cache line from other cores.
  code.branch(code.compare("icmp eq", wanted, guess), done, change);
  code.start(change);
  const Value found = exchange(guess, wanted);
  code.store(seen, found);
  code.branch(code.compare("icmp eq", found, guess), done, again);
  code.start(done);
  return from_memory(code, element, old);
}

}  // namespace pyker::codegen::native
