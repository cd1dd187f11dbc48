#include "frontend/lower/builtins/library.h"

#include <fmt/core.h>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/builtins/names.h"
#include "frontend/lower/builtins/prelude.h"
#include "frontend/lower/builtins/table.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/objects/classes.h"
#include "frontend/program/library.h"
#include "frontend/program/lists.h"

namespace pyker::frontend {
namespace {

const LibraryTable& table() {
  static const auto& rows = *[] {
    auto* all = new LibraryTable;
    for (const auto add : {add_python_builtins, add_math, add_ufuncs, add_clrt, add_types, add_arrays,
                           add_atomics, add_loops, add_program_intrinsics, add_constants_and_aliases})
      add(*all);
    return all;
  }();
  return rows;
}

/// The dotted names of the prelude's functions, and of the table's.
const std::vector<std::string>& function_names() {
  static const auto& all = *[] {
    auto* names = new std::vector<std::string>(prelude_names());
    for (const auto& [name, row] : table()) {
      if (row.lower) names->push_back(name);
    }
    return names;
  }();
  return all;
}

/// Unless it `is_serial`, the prelude's loops over whole arrays are not used.
Value call_on_cases(Code& code, const std::string& name, const LibraryRow& row, Arguments arguments,
                    bool is_serial = true) {
  const auto [module, member] = split_module(name);
  std::vector<Value>& values = arguments.values;
  if (row.special_method != nullptr && !values.empty()) {
    if (auto own =
            call_special_method(code, values[0], row.special_method, {values.begin() + 1, values.end()}))
      return *own;
  }
  if (code.is_in_program() && (row.traits & kNeedsWorkItem) != 0)
    code.refuse(fmt::format("only a work-item can call {}()", member),
                "put this in a @pk.kernel, and call that");
  if (code.session.region && (row.traits & kNeedsWorkItem) != 0) {
    code.refuse(fmt::format("a parallel loop has no work-items or groups, so it cannot call {}()", member),
                "use the loop's variable, or write a @kernel");
  }
  // Unlike np.conjugate, the method gives a real array itself.
  if ((name == "ndarray.conj" || name == "ndarray.conjugate") && values.size() == 1 && values[0].is_array() &&
      !abi::is_complex(values[0].array.dtype))
    return values[0];
  if (name == "numpy.where" && values.size() == 1 && arguments.keywords.empty() && is_serial)
    return call_library(code, "numpy.nonzero", arguments);
  const syntax::Stmt* ufunc = find_in_prelude(PreludeRow::Ufunc, name);
  if (ufunc != nullptr || (row.traits & kElementwise) != 0) {
    for (Value& value : values) {
      if (value.kind == Value::Kind::Tuple && module == "numpy") value = to_array(code, value);
    }
    if (std::ranges::count(arguments.keywords, "out") > 0)
      code.refuse("in a kernel, a ufunc takes no 'out'", "assign its result: out[:] = ...");
    if (std::ranges::any_of(values, &Value::is_array)) {
      return elementwise(code, std::move(values),
                         [name, keywords = arguments.keywords](Code& where, const std::vector<Value>& x) {
                           return call_library(where, name, {x, keywords});
                         });
    }
  }
  if (std::ranges::count(values, Value::Kind::Complex, &Value::kind) > 0) {
    if (const syntax::Stmt* on_complex = find_in_prelude(PreludeRow::OnComplex, name))
      return call_prelude(code, *on_complex, name, arguments);
  }
  const LibraryCall call{code, member, values, arguments.keywords};
  if (const std::optional<Value> result = row.lower ? row.lower(call) : std::nullopt) return *result;
  const syntax::Stmt* definition =
      ufunc != nullptr || !is_serial ? ufunc : find_in_prelude(PreludeRow::Provides, name);
  if (definition == nullptr) refuse_call(code, name, row.lower != nullptr);
  // The prelude asks for the types of its arguments, and expects one answer.
  if (std::ranges::count(values, Value::Kind::Mixed, &Value::kind) == 0)
    return call_prelude(code, *definition, name, arguments);
  return code.for_each_form(values, [&](const std::vector<Value>& forms) {
    return call_prelude(code, *definition, name, {forms, arguments.keywords});
  });
}

}  // namespace

void LibraryCall::expect(std::size_t fewest, std::size_t most) const {
  if (!keywords.empty()) code.refuse(fmt::format("in a kernel, {}() takes no keyword arguments", name));
  if (arguments.size() >= fewest && arguments.size() <= most) return;
  const std::string wanted = most == kAny     ? fmt::format("at least {}", fewest)
                             : fewest == most ? std::to_string(most)
                                              : fmt::format("{} to {}", fewest, most);
  code.refuse(fmt::format("in a kernel, {}() takes {} argument{}, not {}", name, wanted, most == 1 ? "" : "s",
                          arguments.size()));
}

std::vector<Value> LibraryCall::match(std::initializer_list<const char*> names, std::size_t required) const {
  std::vector<syntax::Parameter> parameters;
  for (const char* each : names) parameters.push_back({.name = each});
  return match_arguments(code, std::string(name), parameters, {arguments, keywords}, [&](std::size_t place) {
    return place < required ? std::nullopt : std::optional(Value::none());
  });
}

Value LibraryCall::on_numbers(std::size_t count, const Code::NumberFunction& lower) const {
  expect(count);
  for (const Value& argument : arguments) {
    if (argument.is_numeric()) continue;
    const bool is_complex = argument.kind == Value::Kind::Complex;
    code.refuse(fmt::format("in a kernel, {}() takes {}numbers, not {}", name, is_complex ? "real " : "",
                            describe(argument)),
                argument.is_array() ? "call it on one element at a time, or use NumPy's function"
                : is_complex        ? "use cmath or NumPy"
                                    : "");
  }
  return code.for_each_type(arguments, lower);
}

NumberType promote_all(const Code& code, const std::vector<Number>& numbers) {
  NumberType type = numbers[0].type();
  for (const Number& number : numbers) type = promote(code, type, number.type());
  return type;
}

std::vector<Expr> all_as(Code& code, const std::vector<Number>& numbers, DType type) {
  std::vector<Expr> operands;
  operands.reserve(numbers.size());
  for (const Number& number : numbers) operands.push_back(to_operand(code, number, type));
  return operands;
}

const LibraryRow& library_row(std::string_view name) {
  static const auto& absent = *new LibraryRow;
  const auto found = table().find(name);
  return found != table().end() ? found->second : absent;
}

bool library_has(const std::string& name) {
  return table().contains(name) || std::ranges::count(function_names(), name) > 0;
}

bool takes_lists(const Value& callee) {
  return callee.is_object(Object::Kind::Extern) ||
         (callee.is_object(Object::Kind::Library) && !callee.object.name.starts_with("list.") &&
          !callee.object.name.starts_with("random.") &&
          (library_row(callee.object.name).traits & kShowsLists) == 0);
}

Value call_prelude(Code& code, const syntax::Stmt& definition, const std::string& name, Arguments arguments) {
  // The decorator that has the name may bind keywords.
  for (const syntax::Expr& decorator : definition.decorators) {
    if (std::ranges::count(decorator.operands, name, &syntax::Expr::text) == 0) continue;
    for (const syntax::Expr& bound : decorator.operands) {
      if (bound.kind != syntax::Expr::Kind::Keyword) continue;
      arguments.keywords.push_back(bound.text);
      arguments.values.push_back(prelude_constant(code, bound.operands[0]));
    }
  }
  Value function = prelude_function(definition);
  function.object.name = split_module(name).second;
  return call_function(code, function, std::move(arguments));
}

Value call_library(Code& code, const std::string& name, const Arguments& arguments) {
  const LibraryRow& row = library_row(name);
  const auto call = [&](std::vector<Value> values) {
    if (!code.is_in_program()) return call_on_cases(code, name, row, {std::move(values), arguments.keywords});
    if (takes_lists(Value::library(name)))
      values = with_lists_as_tuples(Value::tuple(std::move(values))).elements;
    return call_library_in_program(code, name, {std::move(values), arguments.keywords},
                                   std::bind_front(call_on_cases, std::ref(code), name, std::cref(row)));
  };
  return (row.traits & kTakesChoices) != 0 ? call(arguments.values)
                                           : code.for_each_case(arguments.values, call);
}

std::vector<std::string> library_names(std::string_view module) {
  std::vector<std::string> names;
  for (const std::string& name : function_names()) {
    if (const auto [home, member] = split_module(name); home == module) names.emplace_back(member);
  }
  return names;
}

}  // namespace pyker::frontend
