// The part of Tracer that follows attributes and calls.
#include <algorithm>

#include "aot/types/tracer.h"
#include "frontend/lower/builtins/library.h"
#include "support/words.h"

namespace pyker::aot {
namespace {

using frontend::Object;
using syntax::Operator;

// Helpers are followed call by call. This keeps that from taking exponential time.
constexpr std::size_t kMaxCalls = 5000;

// As NumPy's functions or as methods, these are meant for arrays. Those of the second kind take two.
constexpr std::string_view kOnOneArray =
    " all amax amin any argmax argmin count_nonzero cumprod cumsum empty_like fast_length fast_normalize "
    "fill flatten full_like fsum length max mean median min norm normalize ones_like prod ravel reshape "
    "sort std sum trace transpose var zeros_like ";
constexpr std::string_view kOnTwoArrays =
    " allclose cross dist distance dot fast_distance outer sumprod vdot vecdot ";
constexpr std::string_view kFromShape =
    " numpy.arange numpy.empty numpy.full numpy.ones numpy.zeros pyker.local_array pyker.private_array ";

bool is_method(const std::string& name) {
  return frontend::library_has("ndarray." + name) || frontend::library_has("number." + name);
}

Flow position() { return {.is_position = true}; }

Flow giving(Flow item) { return Flow{.items = {std::move(item)}}.bounded(); }

/// Each level of a tuple, a list or a generator becomes an axis.
Flow array_from(const Flow& value) {
  if (value.elements.empty() && value.items.empty()) return value;
  Flow inner;
  for (const auto* parts : {&value.elements, &value.items}) {
    for (const Flow& part : *parts) inner.join(array_from(part));
  }
  return {.made_axes = std::min(inner.made_axes + 1, kMaxRank), .items = {{.sources = inner.sources}}};
}

/// The number of axes that a reduction's literal `axis` implies. It may be the operand at `place`.
int axes_implied(const syntax::Expr& call, std::size_t place) {
  for (std::size_t index = 1; index < call.operands.size(); ++index) {
    const syntax::Expr& argument = call.operands[index];
    const bool is_keyword = argument.kind == syntax::Expr::Kind::Keyword;
    if (is_keyword ? argument.text != "axis" : index != place) continue;
    // Nobody names the axis of a vector.
    if (const auto axis = small_literal(is_keyword ? argument.operands[0] : argument))
      return std::max(2, *axis < 0 ? -*axis : *axis + 1);
  }
  return 1;
}

}  // namespace

std::optional<Object> Tracer::resolve(const Expr& name, const Frame& frame) {
  const Expr* root = &name;
  while (root->kind == Expr::Kind::Attribute) root = root->operands.data();
  return frame.variables.contains(root->text) ? std::nullopt
                                              : aot::resolve(environment_, {&name, frame.scope});
}

Flow Tracer::outside(const Expr& name, const Frame& frame) {
  const std::optional<Object> object = resolve(name, frame);
  if (!object || object->kind != Object::Kind::Function) return {};
  return flow_of({.definition = environment_.source(object->handle, {}).definition, .scope = object->handle});
}

Flow Tracer::flow_of(const Function& function) {
  auto known = std::ranges::find(functions_, function);
  if (known == functions_.end()) known = functions_.insert(known, function);
  return {.functions = {static_cast<int>(known - functions_.begin())}};
}

Flow Tracer::attribute_of(const Flow& holder, const Expr& expression, const Frame& frame) {
  if (holder.views.empty() && holder.operands.empty()) return outside(expression, frame);
  const std::string& name = expression.text;
  if (name == "real" || name == "imag") return combine(Operator::Divide, holder, {});
  if (name == "T") {
    evidence_.need_array(holder, 2);
    return holder;
  }
  if (!is_among(" dtype flat itemsize ndim shape size ", name)) {
    if (!is_method(name)) evidence_.has_field(holder, name, true);
    return {};
  }
  evidence_.is_measured(holder.views);
  if (name == "dtype") return {};
  if (name == "flat" || name == "size") {
    // `a[i].size` shows another axis, but `a.size` must leave the rank to be decided by the launch.
    for (const View& view : holder.views) {
      if (view.depth > 0) evidence_.need_axes({view}, 1);
    }
  }
  if (name == "flat") return giving({.sources = holder.sources});
  return name == "shape" ? Flow{.shapes = holder.views} : position();
}

Flow Tracer::trace_call(const Expr& call, Frame& frame) {
  const Expr& written = call.operands[0];
  const bool is_attribute = written.kind == Expr::Kind::Attribute;
  const Flow holder = is_attribute ? trace(written.operands[0], frame) : Flow{};
  const Flow callee = is_attribute ? attribute_of(holder, written, frame) : trace(written, frame);
  Arguments arguments{.call = &call};
  for (std::size_t index = 1; index < call.operands.size(); ++index) {
    const Expr& argument = call.operands[index];
    (argument.kind == Expr::Kind::Keyword ? arguments.keywords[argument.text]
                                          : arguments.positional.emplace_back()) = trace(argument, frame);
  }
  evidence_.is_called(callee);
  if (!callee.functions.empty()) return call_each(callee, arguments);

  if (!holder.views.empty() || !holder.operands.empty()) {
    arguments.positional.insert(arguments.positional.begin(), holder);
    if (written.text == "copy") return holder;
    return call_on_arrays(written.text, arguments, 0).value_or(combine(Operator::Divide, holder, {}));
  }
  const std::optional<Object> object = resolve(written, frame);
  const bool is_library = object && object->kind == Object::Kind::Library;
  // A bind string knows `round_up` with no import.
  return call_library(is_library                   ? object->name
                      : written.text == "round_up" ? "pyker.round_up"
                                                   : "",
                      arguments);
}

Flow Tracer::call_each(const Flow& callee, const Arguments& arguments) {
  Flow result;
  for (const int number : callee.functions) result.join(enter(number, arguments));
  return result;
}

Flow Tracer::enter(int number, const Arguments& arguments) {
  const auto [definition, lambda, scope, outer] = functions_[number];
  const auto& parameters = definition != nullptr ? definition->parameters : lambda->parameters;
  if (frames_.size() > kMaxCalls || !active_.insert(&parameters).second) return {};
  Frame& frame = frames_.emplace_back(Frame{scope, outer != nullptr ? outer->variables : Variables{}});
  std::size_t next = 0;
  for (const syntax::Parameter& parameter : parameters) {
    Flow value;
    if (parameter.kind == syntax::Parameter::Kind::VarPositional) {
      while (next < arguments.positional.size()) value.elements.push_back(arguments.positional[next++]);
    } else if (next < arguments.positional.size()) {
      value = arguments.positional[next++];
    } else if (const auto given = arguments.keywords.find(parameter.name);
               given != arguments.keywords.end()) {
      value = given->second;
    } else if (outer != nullptr) {
      value = trace(parameter.default_value, *outer);
    }
    frame.variables[parameter.name] = std::move(value).bounded();
  }
  if (definition != nullptr) {
    trace(definition->body, frame);
  } else {
    frame.result = trace(lambda->operands[0], frame);
  }
  active_.erase(&parameters);
  return frame.result;
}

std::optional<Flow> Tracer::call_on_sequences(const std::string& name, const Arguments& arguments) {
  const std::vector<Flow>& values = arguments.positional;
  if (name == "builtins.len") {
    evidence_.need_array(values[0]);
    return position();
  }
  if (name == "builtins.zip") {
    Flow together;
    for (const Flow& value : values) together.elements.push_back(item_of(value));
    return giving(std::move(together));
  }
  if (name == "builtins.enumerate") {
    if (values.size() > 1) evidence_.need_integer(values[1]);
    return giving({.elements = {position(), item_of(values[0])}});
  }
  if (name == "builtins.reversed" || name == "builtins.tuple") return giving(item_of(values[0]));
  const bool picks = (name == "builtins.min" || name == "builtins.max") && values.size() == 1;
  if (!picks && !is_among(" builtins.all builtins.any builtins.sum ", name)) return std::nullopt;
  const Flow item = item_of(values[0]);
  if (const auto key = arguments.keywords.find("key"); key != arguments.keywords.end())
    call_each(key->second, {{item}});
  return picks ? item : name == "builtins.sum" ? combine(Operator::Add, item, {}) : Flow{};
}

/// `first_written` is the operand of the call that the first positional argument is: 0 for a method.
std::optional<Flow> Tracer::call_on_arrays(std::string_view function, const Arguments& arguments,
                                           std::size_t first_written) {
  const std::vector<Flow>& values = arguments.positional;
  for (const Flow& value : values) evidence_.is_computed_with(value);
  if (is_among(" matmul matvec vecmat ", function) && values.size() > 1)
    return combine(Operator::MatMul, values[0], values[1]);
  if (is_among(kOnTwoArrays, function) && values.size() > 1) {
    evidence_.need_array(values[0]);
    evidence_.need_array(values[1]);
    return Flow{};
  }
  if (!is_among(kOnOneArray, function)) return std::nullopt;
  const bool has_no_axis = is_among(" fill full_like norm reshape ", function);
  const bool needs_matrix = function == "trace" || function == "transpose";
  evidence_.need_array(values[0],
                       needs_matrix ? 2 : axes_implied(*arguments.call, has_no_axis ? 0 : first_written + 1));
  // After `from numpy import *`, this looks like Python's own function.
  if (is_among(" max min sum ", function) && values.size() > 1 && first_written == 1 &&
      arguments.call->operands[0].kind == syntax::Expr::Kind::Name) {
    evidence_.doubt_rank(values[0], ", as " + std::string(function) +
                                        "() here is NumPy's, not Python's, and takes an axis second");
  }
  for (std::size_t index = 1; function == "reshape" && index < values.size(); ++index)
    evidence_.need_integer(values[index]);
  if (function == "transpose" || function == "sort") return values[0];
  if (function.starts_with("arg")) return position();
  if (function == "ravel" || function == "flatten") return giving({.sources = values[0].sources});
  return is_among(" max min sum ", function) ? Flow{.sources = values[0].sources} : Flow{};
}

Flow Tracer::call_library(const std::string& name, const Arguments& arguments) {
  const std::vector<Flow>& values = arguments.positional;
  Flow all;
  for (const auto& [keyword, value] : arguments.keywords) {
    if (keyword == "shape") evidence_.need_integer(value);
    evidence_.is_computed_with(value);
  }
  if (values.empty()) return {.made_axes = frontend::is_vector_type(name) ? 1 : 0};
  if (std::optional<Flow> result = call_on_sequences(name, arguments)) return *result;
  for (const Flow& value : values) all = combine(Operator::Add, all, value);

  const std::string function = name.substr(name.rfind('.') + 1);
  if (name.starts_with("pyker.atomic.") && values.size() > 1) {
    evidence_.need_integer(values[1]);
    if (is_among(" and_ or_ xor ", function)) evidence_.need_integer(all);
    return item_of(values[0], std::max(static_cast<int>(values[1].elements.size()), 1));
  }
  const bool is_range = name == "builtins.range" || name.ends_with(".prange");
  if (is_range || name.starts_with("pyker.clrt.get_")) {
    evidence_.need_integer(all);
    if (!is_range) evidence_.reads_dimension(small_literal(arguments.call->operands[1]).value_or(-1));
    return position();
  }
  if (is_among(kFromShape, name)) {
    evidence_.need_integer(values[0]);
    return {.made_axes = std::max(static_cast<int>(values[0].elements.size()), 1)};
  }
  if ((name.starts_with("pyker.clrt.vload") || name.starts_with("pyker.clrt.vstore")) && values.size() > 1) {
    evidence_.need_integer(values[values.size() - 2]);
    evidence_.need_array(values.back());
    return {};
  }
  if (frontend::is_vector_type(name)) {
    for (const View& view : values[0].views) {
      if (values.size() == 1 && view.depth > 0) evidence_.need_axes({view}, 1);
    }
    return {.made_axes = 1};
  }
  if (is_among(" numpy.array numpy.asarray numpy.copy ", name)) return array_from(values[0]);
  if (is_among(" divmod fract frexp lgamma_r modf polar remquo sincos ", function)) {
    const Flow part = function == "divmod" ? all : Flow{.operands = all.operands, .made_axes = all.made_axes};
    return {.elements = {part, part}};
  }
  const bool is_numpy = name.starts_with("numpy.");
  // Outside NumPy, these are on numbers.
  if (is_numpy || (!name.empty() && !is_among(" all any max min ", function))) {
    if (std::optional<Flow> result = call_on_arrays(function, arguments, 1)) return *result;
  }
  if (is_among(" abs absolute clamp clip max maximum min minimum round_up ", function)) return all;
  return is_numpy || name.starts_with("pyker.clrt.")
             ? Flow{.operands = all.operands, .made_axes = all.made_axes}
             : Flow{};
}

}  // namespace pyker::aot
