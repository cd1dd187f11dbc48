#include "frontend/lower/values/sequences.h"

#include <fmt/core.h>

#include <utility>

#include "frontend/lower/arrays/slices.h"
#include "frontend/lower/flow/functions.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/numbers/python_ints.h"
#include "frontend/lower/objects/classes.h"
#include "frontend/lower/values/operators.h"
#include "frontend/lower/values/subscripts.h"
#include "frontend/program/lists.h"

namespace pyker::frontend {
namespace {

using ir::binary;
using Kind = Value::Kind;

Sequence of_tuple(Code& code, const std::vector<Value>& elements) {
  return {ir::integer(std::ssize(elements)),
          [&code, elements](const Expr& index) { return pick(code, elements, index); }, std::ssize(elements)};
}

Sequence of_range(Code& code, const Value& range) {
  const Expr start = code.cheap(range.elements[0].number.expr, "start");
  const Expr step = code.cheap(range.elements[2].number.expr, "step");
  if (!ir::is_constant(start) || !ir::is_constant(range.elements[1].number.expr))
    require_exact(code, ir::unbounded(Op::Subtract, {range.elements[1].number.expr, start}));
  return {code.cheap(count_steps(start, range.elements[1].number.expr, step), "count"),
          [=](const Expr& index) {
            return python_int(binary(Op::Add, start, binary(Op::Multiply, index, step)));
          }};
}

Sequence of_indices(Code& code, const std::vector<Value>& lengths) {
  Expr count = ir::integer(1);
  for (const Value& length : lengths) count = binary(Op::Multiply, count, length.number.expr);
  return {code.cheap(count, "count"), [lengths](Expr rest) {
            std::vector<Value> indices(lengths.size());
            for (std::size_t axis = lengths.size(); axis-- > 0;) {
              const Expr& length = lengths[axis].number.expr;
              indices[axis] = python_int(axis == 0 ? rest : ir::plain_binary(Op::Modulo, rest, length));
              rest = ir::plain_binary(Op::FloorDivide, rest, length);
            }
            return Value::tuple(std::move(indices));
          }};
}

Sequence of_rows(Code& code, const Value& array) {
  const auto row = [&code, array](const Expr& index) {
    return code.for_each_case({array}, [&](const std::vector<Value>& cases) {
      Value view = cases[0];
      view.array = at_indices(view.array, {index});
      return read_place(code, view);
    });
  };
  return {code.cheap(length(code, array).number.expr, "count"), row};
}

Sequence of_zip(Code& code, const Value& zip) {
  std::vector<Sequence> parts;
  Sequence all{ir::integer(0)};
  for (const Value& iterable : zip.elements) {
    const Sequence& part = parts.emplace_back(sequence_of(code, iterable));
    all.count = parts.size() == 1 || ir::same(all.count, part.count) ? part.count
                                                                     : binary(Op::Min, all.count, part.count);
    if (part.most) all.most = std::min(all.most.value_or(*part.most), *part.most);
  }
  all.count = code.cheap(all.count, "count");
  all.at = [parts](const Expr& index) {
    std::vector<Value> items;
    items.reserve(parts.size());
    for (const Sequence& part : parts) items.push_back(part.at(index));
    return Value::tuple(std::move(items));
  };
  return all;
}

std::vector<Value> unpack_generator(Code& code, const Value& generator, std::optional<std::size_t> expected) {
  const auto& parts = generator.elements;
  if (!parts[kKeeps].is_none() || ir::is_true(parts[kFlattens].number.expr)) expected.reset();
  Value source = code.is_prelude ? parts[kSource] : code.snapshot(parts[kSource]);
  if (!parts[kKeeps].is_none()) disown(source, Sharing::Capture);
  std::vector<Value> items;
  for (const Value& item : unpack(code, source, expected)) {
    const auto call = [&](GeneratorPart part) {
      return code.after(items, [&] { return call_function(code, parts[part], {{item}}); });
    };
    const Expr is_kept = parts[kKeeps].is_none() ? ir::boolean(true) : truth(code, call(kKeeps));
    if (!ir::is_constant(is_kept))
      code.refuse("the number of items here depends on the data", "write a for loop");
    if (ir::is_false(is_kept)) continue;
    const Value given = call(kGives);
    for (Value& each : ir::is_true(parts[kFlattens].number.expr) ? unpack(code, given) : std::vector{given})
      items.push_back(std::move(each));
  }
  return items;
}

}  // namespace

Sequence sequence_of(Code& code, const Value& iterable) {
  if (iterable.kind == Kind::Tuple) return of_tuple(code, iterable.elements);
  if (iterable.is_list()) return sequence_of_list(code, iterable);
  if (iterable.is_special(Special::Range)) return of_range(code, iterable);
  if (iterable.is_special(Special::PndRange)) return of_indices(code, iterable.elements);
  if (iterable.is_special(Special::Zip)) return of_zip(code, iterable);
  if (iterable.kind == Kind::Records && iterable.array.rank() == 0) {
    std::vector<Value> fields;
    for (const std::string& name : iterable.fields)
      fields.push_back(read_place(code, field_view(code, iterable, name)));
    return of_tuple(code, fields);
  }
  const auto has_rows = [](const Value& value) {
    return value.array.rank() > 0 || value.is_none() || value.kind == Kind::Undefined;
  };
  if (iterable.array.rank() > 0 ||
      (iterable.kind == Kind::Choice && std::ranges::all_of(iterable.elements, has_rows)))
    return of_rows(code, iterable);
  if (iterable.is_special(Special::Flat)) {
    return {code.cheap(size_of(iterable.elements[0].array).expr, "count"),
            [&code, iterable](const Expr& index) { return get_item(code, iterable, python_int(index)); }};
  }
  if (!iterable.is_special(Special::Enumerate) && !iterable.is_special(Special::Reversed)) {
    code.refuse(
        fmt::format("a kernel cannot go through {}", describe(iterable)),
        iterable.is_special(Special::Generator)
            ? "write a for loop"
            : "it can go through a range, a tuple or an array, and a zip, enumerate or reversed of those");
  }
  Sequence sequence = sequence_of(code, iterable.elements[0]);
  if (iterable.is_special(Special::Enumerate)) {
    sequence.at = [inner = sequence.at, first = iterable.elements[1].number.expr](const Expr& index) {
      return Value::tuple({python_int(ir::unbounded(Op::Add, {first, index})), inner(index)});
    };
  } else {
    sequence.at = [inner = sequence.at,
                   last = ir::plain_binary(Op::Subtract, sequence.count, ir::integer(1))](const Expr& index) {
      return inner(ir::plain_binary(Op::Subtract, last, index));
    };
  }
  return sequence;
}

Value length(Code& code, const Value& value) {
  return code.for_each_case({value}, [&](const std::vector<Value>& cases) -> Value {
    const Value& sized = cases[0];
    if (auto own = call_special_method(code, sized, "__len__", {}))
      return python_int(to_index(code, *own, "a length"));
    if (sized.array.rank() > 0) return length_of(sized.array, 0);
    if (sized.kind == Kind::Tuple || sized.kind == Kind::Records)
      return python_int(std::ssize(sized.elements));
    if (sized.is_list() || sized.is_special(Special::Range) || sized.is_special(Special::Flat))
      return python_int(sequence_of(code, sized).count);
    code.refuse(fmt::format("{} has no len()", describe(sized)));
  });
}

std::vector<Value> unpack(Code& code, const Value& iterable, std::optional<std::size_t> expected) {
  if (iterable.kind == Kind::Tuple) return iterable.elements;
  if (iterable.is_special(Special::Generator)) return unpack_generator(code, iterable, expected);
  if (iterable.kind == Kind::Choice) {
    const Value joined = code.for_each_case({iterable}, [&](const std::vector<Value>& cases) {
      return Value::tuple(unpack(code, cases[0], expected));
    });
    if (joined.kind != Kind::Tuple)
      code.refuse(fmt::format("this may be {}, so it cannot be unpacked", describe(iterable)));
    return joined.elements;
  }
  if (iterable.is_scalar() || iterable.kind == Kind::Object || iterable.kind == Kind::Instance) {
    code.refuse(fmt::format("{} cannot be unpacked{}", describe(iterable),
                            expected ? fmt::format(" into {} names", *expected) : ""));
  }
  const Sequence sequence = sequence_of(code, iterable);
  auto count = ir::integer_value(sequence.count);
  if (!count && expected) {
    if (sequence.most && std::cmp_less(*sequence.most, *expected))
      code.refuse(fmt::format("this has at most {} items, so it cannot be unpacked into {} names",
                              *sequence.most, *expected));
    count = static_cast<std::int64_t>(*expected);
    code.check(ir::binary(Op::Equal, sequence.count, ir::integer(*count)), "ValueError",
               fmt::format("expected {} values to unpack, got {{0}}", *count), {sequence.count});
  }
  constexpr std::int64_t kMost = 1024;
  if (!count || *count > kMost) {
    code.refuse(fmt::format("the number of items here must be a constant, up to {}", kMost),
                "write a for loop, which may fill an array from np.empty(n), or go through range(3) or "
                "another constant range");
  }
  std::vector<Value> items;
  items.reserve(*count);
  for (std::int64_t index = 0; index < *count; ++index) items.push_back(sequence.at(ir::integer(index)));
  return items;
}

bool is_iterator(const Value& value) {
  return value.is_special(Special::Generator) || value.is_special(Special::Zip) ||
         value.is_special(Special::Enumerate) || value.is_special(Special::Reversed);
}

}  // namespace pyker::frontend
