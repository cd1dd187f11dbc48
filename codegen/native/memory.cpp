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

std::string address_of(Instructions& code, const Element& element, std::size_t lane = 0) {
  const std::string number = type_name(stored_type(element.held));
  const std::string place = element.places[lane].typed();
  // The inactive lanes of a vector may lie outside the array.
  const char* bounds = element.mask ? "" : " inbounds";
  return abi::is_complex(element.held)
             ? code.let("getelementptr{} [2 x {}], ptr {}, {}, i32 {}", bounds, number, element.array, place,
                        element.part)
             : code.let("getelementptr{} {}, ptr {}, {}", bounds, number, element.array, place);
}

/// Lanes that lie apart go one by one, which is as quick as a processor's gather and often quicker. An
/// inactive one is sent to `spare`, so that nothing branches.
std::string address_of_lane(Instructions& code, const Element& element, int lane, const std::string& spare) {
  const Value is_active = code.extract(*element.mask, whole(lane, DType::Int32));
  return code.let("select {}, ptr {}, ptr {}", is_active.typed(), address_of(code, element, lane), spare);
}

Value load_from(Instructions& code, const std::string& address, ir::Type type) {
  return {code.let("load {}, ptr {}, align {}", type_name(type), address, abi::size_of(type.element)), type};
}

void store_at(Instructions& code, const std::string& address, const Value& value) {
  code.add("store {}, ptr {}, align {}", value.typed(), address, abi::size_of(value.type.element));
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
  const ir::Type type = memory_type(element);
  if (!element.mask) return from_memory(code, element, load_from(code, address_of(code, element), type));
  if (element.places.size() > 1) {
    std::vector<Value> lanes;
    lanes.reserve(type.lanes);
    for (int lane = 0; lane < type.lanes; ++lane)
      lanes.push_back(load_from(code, address_of_lane(code, element, lane, kZeros), type.element));
    return from_memory(code, element, code.pack(lanes));
  }
  const std::string stored =
      code.call(type_name(type), fmt::format("llvm.masked.load.{}.p0", type_suffix(type)),
                {{"ptr", address_of(code, element)},
                 {"i32", std::to_string(alignment(element))},
                 {type_name(element.mask->type), element.mask->name},
                 {type_name(type), "zeroinitializer"}});
  return from_memory(code, element, {stored, type});
}

void store_element(Instructions& code, const Element& element, const Value& value) {
  const Value stored = to_memory(code, element, value);
  if (!element.mask) return store_at(code, address_of(code, element), stored);
  if (element.places.size() > 1) {
    const std::string spare = code.allocate("i64");
    for (int lane = 0; lane < stored.type.lanes; ++lane)
      store_at(code, address_of_lane(code, element, lane, spare),
               code.extract(stored, whole(lane, DType::Int32)));
    return;
  }
  // On some processors a masked store takes ten times as long, whatever the mask.
  const std::string address = address_of(code, element);
  const std::string all = code.new_label();
  const std::string some = code.new_label();
  const std::string after = code.new_label();
  code.branch(code.call_pure(DType::Bool, "llvm.vector.reduce.and." + type_suffix(element.mask->type),
                             {*element.mask}),
              all, some);
  code.start(all);
  store_at(code, address, stored);
  code.jump(after);
  code.start(some);
  code.call("void", fmt::format("llvm.masked.store.{}.p0", type_suffix(stored.type)),
            {{type_name(stored.type), stored.name},
             {"ptr", address},
             {"i32", std::to_string(alignment(element))},
             {type_name(element.mask->type), element.mask->name}});
  code.start(after);
}

Value update_atomically(Instructions& code, AtomicOp op, const Element& element,
                        const std::vector<Value>& operands) {
  const std::string address = address_of(code, element);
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
