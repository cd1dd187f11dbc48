#include "frontend/lower/builtins/vectorized.h"

#include <fmt/core.h>

#include <array>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/numbers/complex_numbers.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/objects/classes.h"

namespace pyker::frontend {
namespace {

using Kind = Value::Kind;

/// Python's numbers adapt only if none is of a later kind than all the rest.
bool python_numbers_adapt(const std::vector<Value>& inputs) {
  std::pair<int, bool> latest{0, false};
  for (const Value& input : inputs) {
    const NumberType type = type_of(input);
    const bool is_inexact = abi::is_float(type.dtype) || abi::is_complex(type.dtype);
    latest = std::max(latest, {type.dtype == DType::Bool ? 0 : is_inexact ? 2 : 1, !type.weak});
  }
  return latest.second;
}

/// As pyker._vectorize.signatures.choose_signature.
UfuncSignature choose_signature(const Code& code, const Object& function, const std::vector<Value>& inputs) {
  for (const bool are_weak : {python_numbers_adapt(inputs), true}) {
    const auto fits = [&](const Value& input, DType wanted) {
      const NumberType type = type_of(input);
      return input.is_scalar() &&
             promote(code, {type.dtype, type.weak && are_weak}, {wanted}).dtype == wanted;
    };
    for (const UfuncSignature& signature : function.signatures) {
      if (signature.unreadable) {
        code.refuse(
            fmt::format("a kernel cannot read '{}' in the signature of this function", *signature.unreadable),
            "write it as in \"float32(float32, int8)\"");
      }
      if (std::ranges::equal(inputs, signature.inputs, fits)) return signature;
    }
  }
  std::string given;
  for (const Value& input : inputs) given += (given.empty() ? "" : " and ") + describe(input);
  code.refuse(fmt::format("no signature of '{}' takes {} safely", function.name, given),
              "convert the arguments, or add a signature");
}

/// As `type(value)`, which raises if a Python int does not fit.
Value converted(Code& code, const Value& value, DType type) {
  if (abi::is_complex(type)) return to_complex(code, value, {type});
  return Number{
      code.for_each_type(value, [&](const Number& number) { return construct(code, number, type); })};
}

void add_types(const Code& code, const std::string& function, const Value& result,
               std::vector<NumberType>& types, bool is_one_path) {
  if (result.kind == Kind::Choice) {
    for (const Value& each : result.elements) add_types(code, function, each, types, true);
  } else if (result.kind == Kind::Mixed) {
    types.insert(types.end(), result.mixed.types.begin(), result.mixed.types.end());
  } else if (result.is_scalar()) {
    types.push_back(type_of(result));
  } else if (result.kind != Kind::Undefined) {
    code.refuse(fmt::format("a vectorized function must return numbers, but {}() returns {}{}", function,
                            describe(result), is_one_path ? " on some path" : ""));
  }
}

std::vector<Value> results_in(const Value& returned) {
  return returned.kind == Kind::Tuple ? returned.elements : std::vector{returned};
}

Value call_on_elements(Code& code, const Value& function, std::vector<Value> inputs) {
  UfuncSignature signature;
  if (!function.object.signatures.empty()) signature = choose_signature(code, function.object, inputs);
  Value returned = call_converting_inputs(code, function, signature.inputs, std::move(inputs));
  if (returned.kind == Kind::Undefined) return returned;
  const std::vector<Value> results = results_in(returned);
  if (signature.outputs.empty()) {
    for (const Value& result : results)
      signature.outputs.push_back(result_type(code, function.object.name, result));
  } else if (signature.outputs.size() != results.size()) {
    code.refuse(fmt::format("'{}' has {} results, but its signature has {}", function.object.name,
                            results.size(), signature.outputs.size()));
  }
  return convert_results(code, returned, signature.outputs);
}

}  // namespace

Value call_converting_inputs(Code& code, Value function, const std::vector<DType>& types,
                             std::vector<Value> inputs) {
  for (std::size_t index = 0; index < types.size(); ++index)
    inputs[index] = converted(code, inputs[index], types[index]);
  function.object.is_elementwise = false;
  return call_function(code, function, {std::move(inputs)});
}

DType result_type(const Code& code, const std::string& function, const Value& result) {
  std::vector<NumberType> types;
  add_types(code, function, result, types, false);
  std::ranges::stable_sort(types, {}, &NumberType::weak);
  NumberType common{DType::Bool, true};
  for (const NumberType type : types) common = promote(code, common, type);
  return common.dtype;
}

Value convert_results(Code& code, const Value& returned, const std::vector<DType>& types) {
  std::vector<Value> results = results_in(returned);
  for (std::size_t index = 0; index < results.size(); ++index) {
    results[index] = code.for_each_case({results[index]}, [&](const std::vector<Value>& x) {
      return converted(code, x[0], types.at(index));
    });
  }
  return returned.kind == Kind::Tuple ? Value::tuple(std::move(results)) : results[0];
}

Value call_vectorized(Code& code, const Value& function, std::vector<Value> inputs) {
  for (Value& input : inputs) disown(input, Sharing::Implicit);
  return code.for_each_form(inputs, [&](std::vector<Value> forms) {
    for (Value& form : forms) {
      if (form.kind == Kind::Tuple) form = to_array(code, form);
    }
    if (std::ranges::none_of(forms, &Value::is_array)) return call_on_elements(code, function, forms);
    return elementwise(code, std::move(forms), [function](Code& where, const std::vector<Value>& x) {
      return call_on_elements(where, function, x);
    });
  });
}

}  // namespace pyker::frontend
