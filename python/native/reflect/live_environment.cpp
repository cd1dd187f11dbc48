#include "python/native/reflect/live_environment.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/limits.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/program/lower_program.h"
#include "python/native/reflect/function_source.h"
#include "runtime/errors.h"

namespace pyker::python {
namespace {

using frontend::Object;

constexpr int kMaxTupleDepth = 32;

nb::object code_of(nb::handle function) { return nb::borrow(PyFunction_GET_CODE(function.ptr())); }

/// The position of `name` in a tuple of names, or -1.
int position_in(nb::handle names, const std::string& name) {
  int position = 0;
  for (const nb::handle candidate : names) {
    if (to_string(candidate) == name) return position;
    ++position;
  }
  return -1;
}

/// Two functions that one route reaches at different calls have separate histories.
std::string path_of(nb::handle function) {
  return fmt::format("<{}>", static_cast<void*>(code_of(function).ptr()));
}

/// Empty for any other object, and for an int that is too large even for a constant.
std::optional<ir::Wide> large_int(nb::handle object) {
  if (!PyLong_CheckExact(object.ptr())) return std::nullopt;
  constexpr int kWordBits = 64;
  int overflow = 0;
  const ir::Wide high = PyLong_AsLongLongAndOverflow((object >> nb::int_(kWordBits)).ptr(), &overflow);
  const ir::Wide value = high * (ir::Wide{1} << kWordBits) + PyLong_AsUnsignedLongLongMask(object.ptr());
  const bool fits =
      overflow == 0 && value >= -frontend::kLargestConstant && value <= frontend::kLargestConstant;
  return fits ? std::optional(value) : std::nullopt;
}

bool has_instance_check(nb::handle object) {
  static const nb::handle name = interned("__instancecheck__").release();
  return PyType_Check(object.ptr()) &&
         _PyType_Lookup(Py_TYPE(object.ptr()), name.ptr()) != _PyType_Lookup(&PyType_Type, name.ptr());
}

abi::DType dtype_of(nb::handle name) { return abi::dtype_named(to_string(name)).value(); }

std::vector<abi::DType> dtypes_of(nb::handle dtypes) {
  std::vector<abi::DType> types;
  for (const nb::handle dtype : dtypes) types.push_back(dtype_of(dtype.attr("name")));
  return types;
}

/// From a Declaration of pyker._kernel.externs.
Object extern_of(nb::handle given, const PackageScope* package) {
  const auto parameter = [](nb::handle each) -> frontend::ExternDeclaration::Parameter {
    return {to_string(each.attr("name")),
            {dtype_of(each.attr("dtype")), nb::cast<int>(each.attr("length"))},
            nb::cast<bool>(each.attr("is_array"))};
  };
  auto declaration = std::make_shared<frontend::ExternDeclaration>(frontend::ExternDeclaration{
      .c_name = to_string(given.attr("c_name")),
      .file = to_string(package != nullptr ? package->file_name(given.attr("file")) : given.attr("file")),
      .line = nb::cast<int>(given.attr("line")),
      .text = to_string(given.attr("text"))});
  for (const nb::handle each : given.attr("parameters")) declaration->parameters.push_back(parameter(each));
  if (const nb::object result = given.attr("result"); !result.is_none())
    declaration->result = parameter(result);
  if (const nb::object writes = given.attr("writes"); !writes.is_none()) {
    declaration->writes.emplace();
    for (const nb::handle name : writes) declaration->writes->push_back(to_string(name));
  }
  return {.kind = Object::Kind::Extern,
          .name = to_string(given.attr("name")),
          .declaration = std::move(declaration)};
}

std::vector<std::int64_t> lengths_of(nb::handle shape) {
  std::vector<std::int64_t> lengths;
  for (const nb::handle length : shape) lengths.push_back(nb::cast<std::int64_t>(length));
  return lengths;
}

void read_short_table(const Value& table, Object& object) {
  // Every device has room for eight of these in constant memory.
  constexpr std::int64_t kLongest = 512;
  const abi::DType dtype = table.type.dtype;
  if (nb::cast<std::int64_t>(table.object.attr("size")) > kLongest || abi::is_complex(dtype) ||
      dtype == abi::DType::Float16)
    return;
  const nb::object array =
      nb::module_::import_("numpy").attr("asarray")(table.object, to_str(abi::name_of(dtype)));
  const auto bytes = nb::cast<nb::bytes>(array.attr("tobytes")());
  for (std::size_t place = 0; place < bytes.size(); place += abi::size_of(dtype))
    object.table.push_back(abi::Scalar::load(bytes.c_str() + place, dtype));
  object.lengths = lengths_of(array.attr("shape"));
}

bool reads_only(const abi::Formula& formula, const std::set<int>& arguments) {
  if (formula.kind == abi::Formula::Kind::Input)
    return formula.input.kind == abi::Input::Kind::Scalar && arguments.contains(formula.input.argument);
  return std::ranges::all_of(formula.operands,
                             [&](const abi::Formula& operand) { return reads_only(operand, arguments); });
}

}  // namespace

abi::LaunchFacts scalar_facts(std::span<const Value> arguments) {
  abi::LaunchFacts facts;
  facts.arguments.reserve(arguments.size());
  for (const Value& argument : arguments) facts.arguments.push_back({argument.scalar});
  return facts;
}

LiveEnvironment::LiveEnvironment(nb::handle function, std::string kernel_name, NumberHistory& history,
                                 Promotion promotion, std::size_t first_argument,
                                 const ChangingLists& changing_lists)
    : kernel_name_(std::move(kernel_name)),
      history_(history),
      promotion_(promotion),
      changing_lists_(changing_lists),
      arguments_(first_argument) {
  trace_.push_back({.kind = Value::Kind::Function});
  reached_.push_back({nb::borrow(function), kernel_name_, ""});
}

Object LiveEnvironment::parameter(int index, const std::string& name, const Value& value, char mark) {
  is_for_program_ = mark == kProgramInput;
  if (is_for_program_ && value.kind == Value::Kind::Other &&
      nb::cast<bool>(bridge().module.attr("is_foreign")(value.object)))
    refuse_argument(kernel_name_, name, value);
  Object object =
      record({.kind = Route::Kind::Parameter, .index = index}, value, {value.object, name, "#" + name},
             mark == kConstParameter                 ? Origin::ConstArgument
             : mark == kLoopInput || is_for_program_ ? Origin::Field
                                                     : Origin::Argument,
             0);
  object.has_named_parts = object.has_named_parts || mark == kVectorParameter;
  return object;
}

frontend::FunctionSource LiveEnvironment::source(int function, const SourceSpan& use) {
  if (const auto found = sources_.find(function); found != sources_.end()) return found->second;
  return sources_[function] =
             source_of(reached_.at(function).object, use, package_ ? package_->file_name : nb::object());
}

std::vector<Object> LiveEnvironment::compile_for_package(std::shared_ptr<PackageScope> scope) {
  package_ = std::move(scope);
  std::vector<Object> tables;
  for (const PackageScope::Table& table : package_->tables) tables.push_back(table_for(table));
  return tables;
}

Object LiveEnvironment::table_for(const PackageScope::Table& table) {
  const auto [number, is_new] = table_numbers_.try_emplace(table.path, static_cast<int>(arguments_.size()));
  if (is_new) arguments_.push_back(table.value);
  if (std::ranges::count(package_->tables, table.path, &PackageScope::Table::path) == 0)
    package_->tables.push_back(table);
  Object object{.kind = Object::Kind::Argument,
                .type = table.value.type,
                .argument = number->second,
                .name = table.name,
                .has_named_parts = table.value.has_named_parts};
  if (package_->embeds_tables) read_short_table(table.value, object);
  return object;
}

std::optional<Object> LiveEnvironment::lookup(int function, const std::string& name) {
  if (package_ && function == kKernel && package_->names.contains(name.c_str()))
    return ask({Route::Kind::Fixed, kKernel, 0, package_->names[name.c_str()]}, "@" + name, name);
  const int cell = position_in(code_of(reached_.at(function).object).attr("co_freevars"), name);
  return ask({cell >= 0 ? Route::Kind::Cell : Route::Kind::Global, function, cell, interned(name)},
             "/" + name, name);
}

std::optional<Object> LiveEnvironment::attribute(int holder, const std::string& name) {
  if (name.starts_with(frontend::kItemMark)) {
    if (!PyDict_CheckExact(reached_.at(holder).object.ptr()))
      return Object{.name = "an item of an object that is no plain dict", .is_computed = true};
    return ask({Route::Kind::Item, holder, 0, interned(name.substr(1))}, name,
               fmt::format("{}['{}']", reached_.at(holder).name, name.substr(1)));
  }
  const bool is_private = name.starts_with("__") && !name.ends_with("__");
  const std::string stored =
      is_private ? to_string(bridge().module.attr("mangled")(reached_.at(holder).object, to_str(name)))
                 : name;
  return ask({Route::Kind::Attribute, holder, 0, interned(stored)}, "." + name,
             reached_.at(holder).name + "." + name);
}

std::optional<Object> LiveEnvironment::default_value(int function, const std::string& parameter) {
  if (trace_.at(function).kind == Value::Kind::Class)
    return ask({Route::Kind::FieldDefault, function, 0, interned(parameter)}, "=" + parameter, parameter);
  const nb::object code = code_of(reached_.at(function).object);
  const int position = position_in(code.attr("co_varnames"), parameter);
  const bool is_positional = position >= 0 && position < nb::cast<int>(code.attr("co_argcount"));
  return ask({is_positional ? Route::Kind::Default : Route::Kind::KeywordDefault, function, position,
              interned(parameter)},
             "=" + parameter, parameter);
}

std::optional<Object> LiveEnvironment::ask(Route route, const std::string& key, std::string name) {
  const std::string path = reached_[route.from].path + key;
  if (const auto found = answers_.find(path); found != answers_.end()) return found->second;
  const Value value = classify(follow(route, reached_[route.from].object));
  // Even an absence is traced, so that a name which appears later is noticed.
  Object object = record(std::move(route), value, {value.object, std::move(name), path}, Origin::Scope, 0);
  return answers_[path] =
             value.kind == Value::Kind::Missing ? std::nullopt : std::optional(std::move(object));
}

Object LiveEnvironment::record(Route route, Value value, Place reached, Origin origin, int depth) {
  // These are known by name from when they are first met, so that importing pyker need not load them.
  if (value.kind == Value::Kind::Function || value.kind == Value::Kind::Other ||
      value.kind == Value::Kind::Library) {
    const nb::object late = bridge().module.attr("late_library_name")(value.object);
    if (!late.is_none() && value.kind != Value::Kind::Library) add_to_library(value.object, nb::str(late[0]));
    if (!late.is_none()) value = {Value::Kind::Library, value.object};
    has_met_pyker_numpy_ = has_met_pyker_numpy_ || (!late.is_none() && nb::cast<bool>(late[1]));
  }
  if (depth == 0 || route.kind == Route::Kind::Member) parts_ = 0;
  trace_.push_back(step_for(std::move(route), value));
  reached_.push_back(std::move(reached));
  return describe(static_cast<int>(trace_.size()) - 1, value, origin, depth);
}

Object LiveEnvironment::describe(int step, const Value& value, Origin origin, int depth) {
  const std::string name = reached_[step].name;
  if ((value.kind == Value::Kind::Other || value.kind == Value::Kind::Function) &&
      !follow({Route::Kind::StandIn}, value.object).is_none())
    return describe_part(step, {Route::Kind::StandIn, step}, "", Origin::Scope, depth);
  switch (value.kind) {
    case Value::Kind::Missing: return {};
    case Value::Kind::None: return {.kind = Object::Kind::None};
    case Value::Kind::Tuple: return describe_tuple(step, origin, depth);
    case Value::Kind::Library: return bridge().library.at(value.object.ptr());
    case Value::Kind::Function:
      reached_[step].path += path_of(value.object);
      return {.kind = Object::Kind::Function,
              .handle = handle_of(step),
              .name = name,
              .is_kernel = value.kernel.is_valid()};
    case Value::Kind::String: return {.kind = Object::Kind::String, .name = to_string(value.object)};
    case Value::Kind::Class:
      return {.kind = Object::Kind::Class,
              .handle = handle_of(step),
              .name = to_string(value.object.attr("__name__")),
              .has_instance_check = has_instance_check(value.object)};
    case Value::Kind::Instance: return describe_instance(step, origin, depth);
    case Value::Kind::Records: return describe_records(step, value, depth);
    case Value::Kind::Complex: {
      Object complex{.kind = Object::Kind::Complex, .type = value.type};
      for (const std::string part : {"real", "imag"})
        complex.elements.push_back(
            describe_part(step, {Route::Kind::Part, step, 0, interned(part)}, "." + part, origin, depth));
      return complex;
    }
    case Value::Kind::Vectorized: {
      Object function =
          describe_part(step, {Route::Kind::Part, step, 0, interned("__wrapped__")}, "", origin, depth);
      function.is_elementwise = true;
      for (const nb::handle signature : setting(step, "_signatures"))
        function.signatures.push_back(
            {dtypes_of(signature.attr("inputs")), dtypes_of(signature.attr("outputs"))});
      return function;
    }
    case Value::Kind::Other:
      if (nb::cast<bool>(bridge().module.attr("is_extern")(value.object)))
        return extern_of(setting(step, "_declaration"), package_.get());
      if (const auto large = origin == Origin::Argument ? std::nullopt : large_int(value.object))
        return {.kind = Object::Kind::LargeInt, .name = name, .large = *large};
      if (origin == Origin::Argument || origin == Origin::ConstArgument)
        refuse_argument(kernel_name_, name, value);
      if (nb::cast<bool>(bridge().module.attr("is_numba_function")(value.object)))
        return describe_numba_function(step, origin, depth);
      if (PyList_CheckExact(value.object.ptr())) return describe_list(step, origin, depth);
      if (is_for_program_ && (PySlice_Check(value.object.ptr()) || PyRange_Check(value.object.ptr())))
        return describe_bounds(step, origin, depth);
      return describe_other(step);
    case Value::Kind::Number:
      if (origin == Origin::Argument || origin == Origin::Field) break;
      if (origin == Origin::Scope && should_promote(reached_[step].path, value)) {
        promoted_.insert(static_cast<int>(arguments_.size()));
        break;
      }
      trace_[step].constant = value.scalar;
      return {.kind = Object::Kind::Constant, .type = value.type, .constant = value.scalar, .name = name};
    case Value::Kind::Array:
      if (package_) return table_for({reached_[step].path, name, value});
      if (origin != Origin::ConstArgument) break;
      throw runtime::WrongType(
          fmt::format("{}(): '{}' is annotated pk.const, so it cannot be an array", kernel_name_, name));
  }
  arguments_.push_back(value);
  return {.kind = Object::Kind::Argument,
          .type = value.type,
          .argument = static_cast<int>(arguments_.size()) - 1,
          .name = name,
          .has_named_parts = value.has_named_parts};
}

Object LiveEnvironment::describe_part(int step, Route route, const std::string& suffix, Origin origin,
                                      int depth) {
  const Place whole = reached_[step];
  const Value part = classify(follow(route, whole.object));
  return record(std::move(route), part, {part.object, whole.name + suffix, whole.path + suffix}, origin,
                depth + 1);
}

nb::object LiveEnvironment::setting(int step, const std::string& name) {
  const Route route{Route::Kind::Setting, step, 0, interned(name)};
  nb::object value = follow(route, reached_[step].object);
  trace_.push_back({.route = route, .identity = value});
  reached_.push_back({value});
  return value;
}

Object LiveEnvironment::too_large() {
  return {.name = fmt::format("all or some of a value with more than {} parts", frontend::kMostValueParts),
          .note = "use an array"};
}

bool LiveEnvironment::has_room_for(Py_ssize_t parts) {
  return (parts_ += parts) <= frontend::kMostValueParts;
}

Object LiveEnvironment::describe_tuple(int step, Origin origin, int depth) {
  if (depth >= kMaxTupleDepth) {
    throw runtime::WrongType(
        fmt::format("{}(): tuples are nested more than {} deep", kernel_name_, kMaxTupleDepth));
  }
  if (!has_room_for(trace_[step].length)) return too_large();
  Object result{.kind = Object::Kind::Tuple, .name = reached_[step].name};
  for (int index = 0; index < trace_[step].length; ++index)
    result.elements.push_back(
        describe_part(step, {Route::Kind::Element, step, index}, fmt::format("[{}]", index), origin, depth));
  return result;
}

Object LiveEnvironment::describe_list(int step, Origin origin, int depth) {
  const nb::handle list = reached_[step].object;
  // Only a list that changes has to be told from the others.
  const int own = changing_lists_.empty() ? step : handle_of(step);
  if (!changing_lists_.contains(list.ptr()) && trace_[step].length <= frontend::kMostValueParts) {
    Object fixed = describe_tuple(step, origin, depth);
    fixed.handle = frontend::kOutsideList;
    fixed.argument = own;
    return fixed;
  }
  trace_[step].length = Step::kAnyLength;
  return {.kind = Object::Kind::Tuple, .argument = own, .handle = frontend::kChangingList};
}

Object LiveEnvironment::describe_bounds(int step, Origin origin, int depth) {
  const bool is_slice = PySlice_Check(reached_[step].object.ptr());
  Object result{.kind = Object::Kind::Tuple,
                .handle = is_slice ? frontend::kOutsideSlice : frontend::kOutsideRange};
  for (const std::string part : {"start", "stop", "step"})
    result.elements.push_back(
        describe_part(step, {Route::Kind::Part, step, 0, interned(part)}, "." + part, origin, depth));
  return result;
}

Object LiveEnvironment::describe_records(int step, const Value& value, int depth) {
  Object result{.kind = Object::Kind::Records, .type = value.type, .has_named_parts = value.has_named_parts};
  for (const nb::handle name : value.object.attr("dtype").attr("names")) {
    const std::string& field = result.fields.emplace_back(to_string(name));
    result.elements.push_back(describe_part(step, {Route::Kind::Field, step, 0, nb::borrow(name)},
                                            "." + field, Origin::Field, depth));
    const nb::object described = value.object.attr("dtype").attr("fields")[name];
    result.offsets.push_back(nb::cast<std::int64_t>(described[1]));
    result.record_bytes = nb::cast<std::int64_t>(value.object.attr("dtype").attr("itemsize"));
    if (result.elements.back().table.empty())
      result.elements.back().lengths = lengths_of(described[0].attr("shape"));
  }
  return result;
}

Object LiveEnvironment::describe_numba_function(int step, Origin origin, int depth) {
  const int options = static_cast<int>(trace_.size());
  describe_part(step, {Route::Kind::Part, step, 0, interned("targetoptions")}, "", Origin::Scope, depth);
  const Object errors =
      describe_part(options, {Route::Kind::Item, options, 0, interned("error_model")}, "", origin, depth);
  Object function = describe_part(step, {Route::Kind::Part, step, 0, interned("py_func")}, "", origin, depth);
  function.dialect =
      errors.name == "numpy" ? frontend::Dialect::NumbaWithoutZeroChecks : frontend::Dialect::Numba;
  return function;
}

Object LiveEnvironment::describe_other(int step) {
  const nb::object object = reached_[step].object;
  Object result;
  const bool is_generator = nb::cast<bool>(bridge().module.attr("is_random_generator")(object));
  if (PyDict_CheckExact(object.ptr()) ||
      (!is_generator && nb::cast<bool>(bridge().module.attr("is_namespace")(object, is_for_program_)))) {
    result = {.kind = Object::Kind::Namespace,
              .handle = handle_of(step),
              .name = reached_[step].name,
              .has_instance_check = has_instance_check(object)};
  } else {
    const nb::object description = bridge().module.attr("describe_unusable")(object);
    result = {.name = to_string(description[0]),
              .note = to_string(description[1]),
              .is_computed = object.is(nb::handle(Py_NotImplemented))};
    result.is_generator = is_generator;
    if (result.is_generator) result.handle = handle_of(step);
  }
  const nb::object parts = bridge().module.attr("enum_parts")(object);
  result.has_enum_value = nb::cast<bool>(parts[0]);
  result.has_enum_int = nb::cast<bool>(parts[1]);
  if (result.has_enum_value || result.has_enum_int)
    result.elements.push_back(
        describe_part(step, {Route::Kind::Part, step, 0, interned("_value_")}, ".value", Origin::Scope, 0));
  return result;
}

bool LiveEnvironment::should_promote(const std::string& path, const Value& value) {
  NumberHistory::Entry& entry =
      history_.by_path.try_emplace(path, NumberHistory::Entry{value.type, value.scalar}).first->second;
  if (entry.type != value.type || entry.first_value != value.scalar) entry.has_changed = true;
  const bool is_allowed =
      promotion_ == Promotion::All || (promotion_ == Promotion::Floats && abi::is_float(value.type.dtype));
  return entry.has_changed && is_allowed;
}

std::optional<abi::Scalar> LiveEnvironment::specialise_on(const abi::Formula& formula) {
  if (promoted_.empty() || !reads_only(formula, promoted_)) return std::nullopt;
  return guarded_value_of(formula);
}

std::optional<abi::Scalar> LiveEnvironment::specialise_test(const abi::Formula& formula) {
  if (const auto value = specialise_on(formula); value || is_for_program_) return value;
  std::set<int> numbers;
  for (int index = 0; index < std::ssize(arguments_); ++index) {
    if (arguments_[index].kind == Value::Kind::Number) numbers.insert(index);
  }
  if (!reads_only(formula, numbers)) return std::nullopt;
  has_met_flag_ = true;
  return follows_flags_ ? std::optional(guarded_value_of(formula)) : std::nullopt;
}

abi::Scalar LiveEnvironment::guarded_value_of(const abi::Formula& formula) {
  const abi::Scalar value = abi::evaluate(formula, scalar_facts(arguments_));
  if (std::ranges::find(guards_, formula, &Guard::formula) == guards_.end())
    guards_.push_back({formula, value});
  return value;
}

Object LiveEnvironment::random_module() {
  return ask({Route::Kind::Fixed, kKernel, 0, nb::module_::import_("pyker.random")}, "@random", "pk.random")
      .value();
}

std::optional<Object> LiveEnvironment::import_module(const std::string& name) {
  const nb::object module = nb::steal(PyImport_ImportModule(name.c_str()));
  if (module.is_valid()) return ask({Route::Kind::Fixed, kKernel, 0, module}, "@import " + name, name);
  if (PyErr_ExceptionMatches(PyExc_ImportError) == 0) throw nb::python_error();
  PyErr_Clear();
  return std::nullopt;
}

std::vector<std::string> LiveEnvironment::names_in(int handle) {
  std::vector<std::string> names;
  for (const nb::handle name : bridge().module.attr("names_in")(reached_.at(handle).object))
    names.push_back(to_string(name));
  return names;
}

std::optional<int> LiveEnvironment::number_for_log() {
  arguments_.emplace_back();
  return static_cast<int>(arguments_.size()) - 1;
}

Reached LiveEnvironment::reached() const {
  Reached objects;
  for (const Place& place : reached_) objects.push_back(place.object);
  return objects;
}

int LiveEnvironment::handle_of(int step) {
  for (int earlier = 0; earlier < step; ++earlier) {
    if (reached_[earlier].object.is(reached_[step].object)) return trace_[step].same_as = earlier;
  }
  // The kernel's own step has no identity, though a closure may have its code.
  for (int earlier = 0; earlier < step; ++earlier) {
    const bool is_alike = earlier == kKernel ? trace_[step].identity.is(code_of(reached_[kKernel].object))
                                             : trace_[step].identity.is(trace_[earlier].identity);
    if (is_alike && trace_[earlier].kind == trace_[step].kind && trace_[earlier].same_as < 0)
      trace_[step].apart_from.push_back(earlier);
  }
  return step;
}

}  // namespace pyker::python
