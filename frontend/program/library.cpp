#include "frontend/program/library.h"

#include "frontend/limits.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/builtins/names.h"
#include "frontend/lower/builtins/prelude.h"
#include "frontend/lower/builtins/table.h"
#include "frontend/lower/values/attributes.h"
#include "frontend/lower/values/operators.h"
#include "frontend/program/heap_arrays.h"
#include "frontend/program/host_calls.h"
#include "frontend/program/lists.h"
#include "frontend/program/state.h"
#include "frontend/program/texts.h"

namespace pyker::frontend {
namespace {

/// Those functions of Python's `random` that change no list, and give none.
constexpr std::string_view kPythonDraws =
    " betavariate choice expovariate gammavariate gauss getrandbits lognormvariate normalvariate "
    "paretovariate randint "
    "random randrange seed triangular uniform vonmisesvariate weibullvariate ";

bool is_among(std::string_view names, std::string_view name) {
  return names.find(" " + std::string(name) + " ") != std::string_view::npos;
}

bool is_numpys(const std::string& name) {
  return name.starts_with("numpy.") || name.starts_with("ndarray.") || name.starts_with("generator.");
}

/// Whether a kernel's own loops for the function are as good as the library's.
bool suits_serial_code(const Code& code, const std::string& name, const std::vector<Value>& values) {
  const std::string_view member = split_module(name).second;
  // A kernel's forms of these two do less than NumPy's.
  if (is_among(" bincount eigh ", member)) return false;
  if (!is_numpys(name) || code.session.program->prange_depth > 0) return true;
  if (is_among(" cross fill allclose diff ", member)) return true;
  const std::size_t point = member == "searchsorted" || member == "polyval" ? 1 : 0;
  return is_among(" searchsorted polyval interp round ", member) && point < values.size() &&
         values[point].is_scalar();
}

/// Empty if the lowering refuses. Nothing is then added, and `first_refusal` is kept.
template <typename Lower>
std::optional<Value> attempt(Code& code, std::exception_ptr& first_refusal, const Lower& lower) {
  try {
    Value result;
    code.append(code.capture([&] { result = lower(); }));
    return result;
  } catch (const LimitError&) {
    throw;
  } catch (const CompileError&) {
    if (!first_refusal) first_refusal = std::current_exception();
    return std::nullopt;
  }
}

/// Takes the array that a ufunc is to store to out of the arguments, if that could be the last of them.
std::optional<Value> take_out(const std::string& name, Arguments& arguments) {
  const bool is_ufunc =
      (library_row(name).traits & kElementwise) != 0 || find_in_prelude(PreludeRow::Ufunc, name) != nullptr;
  const bool is_named = arguments.keywords == std::vector<std::string>{"out"};
  if (!is_ufunc || arguments.values.size() < 2 || !(is_named || arguments.keywords.empty()) ||
      !arguments.values.back().array.has_handle)
    return std::nullopt;
  Value out = std::move(arguments.values.back());
  arguments.values.pop_back();
  arguments.keywords.clear();
  return out;
}

std::optional<Value> call_builtin(Code& code, const std::string& name, const Arguments& arguments) {
  const std::vector<Value>& values = arguments.values;
  if (name == "builtins.print") {
    abi::HostCall call = library_call();
    call.keywords = arguments.keywords;
    std::vector<Value> all = values;
    all.insert(all.begin(), Value::library(name));
    return call_host(code, std::move(call), all);
  }
  const bool sorts = name == "builtins.sorted" || name == "list.sort";
  if (sorts && values.size() == 1 + arguments.keywords.size() &&
      std::ranges::all_of(arguments.keywords,
                          [](const std::string& keyword) { return keyword == "reverse"; })) {
    std::vector<Value> all = values;
    if (name != "list.sort") all[0] = collect(code, all[0]);
    call_list_method(code, "sort", all);
    return name == "list.sort" ? Value::none() : all[0];
  }
  if (sorts)
    code.refuse("a kernel can sort a list only with the keyword 'reverse'", "use np.argsort of the keys");
  if (!arguments.keywords.empty()) return std::nullopt;
  if (name == "builtins.str.format")
    return formatted_by(code, kByFormat, values[0], Value::tuple({values.begin() + 1, values.end()}));
  if (name.starts_with("list."))
    return call_list_method(code, std::string(split_module(name).second), values);
  if (name == "builtins.list" && values.size() < 2)
    return values.empty() ? make_list(code, {}) : collect(code, values[0]);
  // These two give views.
  if ((name == "numpy.real" || name == "numpy.imag") && values.size() == 1 && values[0].is_array())
    return get_attribute(code, values[0], std::string(split_module(name).second), name);
  return std::nullopt;
}

}  // namespace

Value call_library_in_program(Code& code, const std::string& name, Arguments arguments,
                              const InlineCall& call_inline) {
  if (std::optional<Value> result = call_builtin(code, name, arguments)) return *result;
  const auto [module, member] = split_module(name);
  if (!is_numpys(name) && module != "random") return call_inline(arguments, true);
  std::exception_ptr refusal;
  if (const syntax::Stmt* definition = find_in_prelude(PreludeRow::InPrograms, name)) {
    const auto lower = [&] {
      return code.for_each_form(arguments.values, [&](const std::vector<Value>& forms) {
        return call_prelude(code, *definition, name, {forms, arguments.keywords});
      });
    };
    if (std::optional<Value> result = attempt(code, refusal, lower)) return *result;
  }
  if (module == "random" && is_among(kPythonDraws, member)) return call_by_name(code, name, arguments);
  if (refusal && (module == "random" || name == "ndarray.tolist")) std::rethrow_exception(refusal);
  if (module == "random") return call_inline(arguments, true);
  const bool is_serial = suits_serial_code(code, name, arguments.values);
  if (std::optional<Value> result = attempt(code, refusal, [&] { return call_inline(arguments, is_serial); }))
    return *result;
  // It is quicker to call the library once for all the elements.
  if (code.session.program->element_depth > 0) std::rethrow_exception(refusal);
  Arguments inputs = arguments;
  if (const std::optional<Value> out = take_out(name, inputs)) {
    const auto lower = [&] {
      store_in_place(code, *out, call_inline(inputs, false), "this function");
      return *out;
    };
    if (std::optional<Value> result = attempt(code, refusal, lower)) return *result;
  }
  return call_by_name(code, name, arguments);
}

bool is_array_method(const std::string& name) {
  return is_among(
      " argpartition argsort choose compress diagonal nonzero partition put repeat reshape squeeze swapaxes "
      "take tolist ",
      name);
}

Value launch_kernel(Code& code, const Value& kernel, Arguments arguments) {
  abi::HostCall call = library_call();
  call.keywords = std::move(arguments.keywords);
  call.writes = true;
  arguments.values.insert(arguments.values.begin(), kernel);
  return call_host(code, std::move(call), arguments.values);
}

}  // namespace pyker::frontend
