#include "frontend/program/host_calls.h"

#include <fmt/core.h>

#include <span>

#include "frontend/lower/builtins/names.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/values/join.h"
#include "frontend/program/heap_arrays.h"
#include "frontend/program/lists.h"
#include "frontend/program/result_shapes.h"
#include "frontend/program/state.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::frontend {
namespace {

using abi::ValueForm;
using Form = ValueForm::Kind;
using Kind = Value::Kind;

ValueForm pack_array(Code& code, const Value& value, std::vector<Expr>& words) {
  const Array array = materialised(code, value).array;
  ValueForm form{Form::Array, {array.dtype, array.rank()}};
  form.part = array.part;
  for (const Array::RootAxis& root : array.roots) words.push_back(root.start);
  for (const Array::RootAxis& root : std::span(array.roots).subspan(1))
    form.order.push_back(static_cast<int>(*ir::integer_value(root.stride)));
  for (const Array::Axis& axis : array.axes) {
    words.insert(words.end(), {axis.length, axis.step});
    form.axes.push_back(axis.root < 0 ? -1 : axis.root - 1);
  }
  return form;
}

ValueForm pack_choice(Code& code, const Value& value, std::vector<Expr>& words) {
  const Value stored = materialised(code, value);
  // Expressions that differ may give arrays that are alike.
  if (stored.kind != value.kind) return pack(code, stored, words);
  const auto cases = cases_of(stored);
  Expr number = ir::integer(0);
  for (std::int64_t index = 1; index < std::ssize(cases); ++index)
    number = ir::select(cases[index].first, ir::integer(index), number);
  words.push_back(number);
  ValueForm form{Form::Choice};
  for (const auto& each : cases) form.parts.push_back(pack(code, each.second, words));
  return form;
}

/// A list may hold itself.
constexpr int kDeepestList = 4;

ValueForm form_of_list(const Code& code, int number, int depth) {
  ValueForm form{.kind = Form::Object, .id = number};
  if (depth > 0) form.parts = code.session.program->discoveries.lists[number].items;
  for (ValueForm& item : form.parts) {
    if (item.kind == Form::Object) item = form_of_list(code, item.id, depth - 1);
  }
  return form;
}

std::optional<ValueForm> form_of_object(const Value& value) {
  const Object& object = value.object;
  if (object.is_generator || object.is_kernel) return ValueForm{.kind = Form::Outside, .id = object.handle};
  switch (object.kind) {
    case Object::Kind::None: return ValueForm{};
    case Object::Kind::String: return ValueForm{.kind = Form::Text, .text = object.name};
    case Object::Kind::DType: return ValueForm{Form::DType, object.type};
    case Object::Kind::Library: return ValueForm{.kind = Form::Library, .text = object.name};
    case Object::Kind::Namespace: return ValueForm{.kind = Form::Outside, .id = object.handle};
    default: return std::nullopt;
  }
}

std::optional<Form> kind_of_holder(const Value& value) {
  if (value.has_class()) return Form::Instance;
  if (value.kind == Kind::Tuple) return is_list_as_tuple(value) ? Form::List : Form::Tuple;
  if (value.kind != Kind::Special) return std::nullopt;
  switch (value.special_type) {
    case Special::FixedList: return Form::List;
    case Special::Slice: return Form::Slice;
    case Special::Range: return Form::Range;
    case Special::FormattedString: return Form::Joined;
    case Special::FormattedField: return Form::Field;
    default: return std::nullopt;
  }
}

class Unpacker {
 public:
  Unpacker(Code& code, std::span<const Expr> words) : code_(code), words_(words) {}

  Value unpack(const ValueForm& form) {
    switch (form.kind) {
      case Form::None: return Value::none();
      case Form::Text: return Value::string(form.text);
      case Form::DType: return Value::dtype(form.type.dtype);
      case Form::Number: return unpack_number(form.type);
      case Form::Array: {
        const Expr handle = next();
        std::vector<Extent> shape(form.type.rank);
        for (Extent& extent : shape) extent = extent_of(next());
        return Value::of_array(heap_array(code_, handle, form.type.dtype, shape, form.order));
      }
      case Form::Object: return changing_list(next(), form.id);
      case Form::Choice: return unpack_choice(form);
      case Form::Tuple:
      case Form::List: break;
      default: code_.refuse("a kernel cannot take this kind of value back from a list or an attribute");
    }
    std::vector<Value> parts =
        ir::transformed(form.parts, [&](const ValueForm& part) { return unpack(part); });
    if (form.kind == Form::List) return fixed_list(std::move(parts), kUnknownList);
    Value tuple = Value::tuple(std::move(parts));
    tuple.fields = form.fields;
    return tuple;
  }

 private:
  Expr next() { return words_[place_++]; }

  Value unpack_number(abi::ArgumentType type) {
    const DType stored = abi::part_of(type.dtype);
    const DType held = type.weak && abi::is_float(stored) ? code_.python_float_type() : stored;
    const auto part = [&] {
      return Number{code_.let("value", ir::cast(held, ir::from_word(next(), stored))), type.weak};
    };
    const Number real = part();
    return abi::is_complex(type.dtype) ? Value::complex(real, part()) : Value(real);
  }

  Value unpack_choice(const ValueForm& form) {
    const Expr number = next();
    const std::vector<Value> cases =
        ir::transformed(form.parts, [&](const ValueForm& part) { return unpack(part); });
    Value chosen = cases[0];
    for (std::int64_t index = 1; index < std::ssize(cases); ++index) {
      chosen = code_.choose(
          ir::binary(Op::Equal, number, ir::integer(index)), [&] { return cases[index]; },
          [&] { return chosen; });
    }
    return chosen;
  }

  Code& code_;
  std::span<const Expr> words_;
  std::size_t place_ = 0;
};

std::vector<Expr> pack_arguments(Code& code, abi::HostCall& call, const std::vector<Value>& arguments) {
  std::vector<Expr> words;
  for (const Value& argument : arguments) call.arguments.push_back(pack(code, argument, words));
  return words;
}

abi::HostCall::Shortcut shortcut_for(const abi::HostCall& call) {
  using enum abi::HostCall::Shortcut;
  if (call.kind != abi::HostCall::Kind::Library || !call.keywords.empty()) return None;
  const std::span<const ValueForm> forms = call.arguments;
  const auto is_index = [](const ValueForm& form) {
    return form.kind == Form::Number && form.type.dtype == DType::Int64;
  };
  const auto is_usual = [&](const ValueForm& form) {
    return is_index(form) || (form.kind == Form::Number && form.type.dtype == DType::Float64);
  };
  const auto [module, method] = split_module(forms[0].text);
  if (module == "numpy.random" || module == "generator" || module == "random") {
    const bool are_usual = std::ranges::all_of(forms.subspan(module == "generator" ? 2 : 1), is_usual);
    return are_usual && is_usual(call.result) ? Draw : None;
  }
  if (module != "builtins.list" || forms[1].kind != Form::Object) return None;
  if (forms.size() == 2) return method == "__len__" ? Length : method == "pop" ? Pop : None;
  if (forms.size() == 3 && method == "append") return Append;
  if (!is_index(forms[2])) return None;
  return method == "__getitem__" ? GetItem : method == "__setitem__" ? SetItem : None;
}

Value add_call(Code& code, abi::HostCall call, std::vector<Expr> words) {
  call.shortcut = shortcut_for(call);
  return Unpacker(code, code.invoke(call, std::move(words), call.result.count_words(false)))
      .unpack(call.result);
}

SampleWord sample_of(const Code& code, const Expr& word) {
  // The bits of a float are no formula, and no type depends on them.
  if (!word->uniform) return {};
  if (word->kind == ir::Node::Kind::Input && word->input.kind == abi::Input::Kind::Offset)
    return {};  // A handle.
  const abi::LaunchFacts& facts = code.session.program->environment.facts();
  return {abi::evaluate(ir::to_formula(word), facts).as_integer(), ir::is_constant(word)};
}

}  // namespace

ValueForm pack(Code& code, const Value& value, std::vector<Expr>& words) {
  if (value.is_array()) return pack_array(code, value, words);
  if (value.kind == Kind::Mixed || value.kind == Kind::Choice) return pack_choice(code, value, words);
  if (value.is_scalar()) {
    refuse_huge(code, value.number);
    for_each_part(value, [&](const Value& part) {
      if (part.kind == Kind::Number) words.push_back(ir::to_word(part.number.expr));
    });
    return {Form::Number, {type_of(value).dtype, abi::ArgumentType::kScalar, type_of(value).weak}};
  }
  if (value.is_special(Special::Generator)) return pack(code, collect(code, value), words);
  if (value.is_special(Special::List)) {
    words.push_back(value.array.roots[0].start);
    const int number = value.object.handle;
    return form_of_list(code, number, kDeepestList);
  }
  if (value.kind == Kind::Undefined || value.kind == Kind::Unset) return {};
  if (auto form = value.kind == Kind::Object ? form_of_object(value) : std::nullopt) return *form;
  const std::optional<Form> kind = kind_of_holder(value);
  if (!kind) code.refuse(fmt::format("a kernel cannot hand {} to Python", describe(value)));
  ValueForm form{
      .kind = *kind, .id = *kind == Form::Instance ? value.object.handle : 0, .fields = value.fields};
  for (const Value& element : value.elements) form.parts.push_back(pack(code, element, words));
  return form;
}

std::vector<ValueForm> returning_forms(const ValueForm& outgoing) {
  std::vector<ValueForm> forms;
  if (outgoing.kind == Form::Choice) {
    for (const ValueForm& part : outgoing.parts)
      std::ranges::move(returning_forms(part), std::back_inserter(forms));
    return forms;
  }
  ValueForm form = outgoing;
  if (form.kind == Form::Object) form.parts.clear();
  for (ValueForm& part : form.parts) part = one_of(returning_forms(part));
  if (form.kind == Form::Array)
    form = {.kind = Form::Array, .type = form.type, .order = c_order(form.type.rank)};
  return {form};
}

ValueForm one_of(std::vector<ValueForm> forms) {
  return forms.size() == 1 ? forms[0] : ValueForm{.kind = Form::Choice, .parts = std::move(forms)};
}

Value call_host(Code& code, abi::HostCall call, const std::vector<Value>& arguments) {
  std::vector<Expr> words = pack_arguments(code, call, arguments);
  return add_call(code, std::move(call), std::move(words));
}

abi::HostCall library_call(ValueForm result) { return {.result = std::move(result)}; }

Value call_by_name(Code& code, const std::string& name, const Arguments& arguments) {
  return code.for_each_form(arguments.values, [&](std::vector<Value> values) {
    for (const Value& value : values) {
      require_readable(code, value);
      if (name.ends_with(".shuffle") && is_list_as_tuple(value)) let_change(code, value);
    }
    const bool takes_list =
        any_part(Value::tuple(values), [](const Value& part) { return part.is_special(Special::List); });
    Discoveries& known = code.session.program->discoveries;
    const bool with_odd_cases = (takes_list || name.ends_with(".squeeze")) && !known.ignores_odd_cases;
    known.foresees_odd_cases |= with_odd_cases;
    const std::vector<Extent> shape = shape_of_result(code, name, {values, arguments.keywords});
    values.insert(values.begin(), Value::library(name));
    abi::HostCall call{.keywords = arguments.keywords};
    call.is_predicted = true;
    std::vector<Expr> words = pack_arguments(code, call, values);
    const auto samples = ir::transformed(words, [&](const Expr& word) { return sample_of(code, word); });
    if (const auto obstacle = code.session.program->environment.predict(call, samples, with_odd_cases))
      code.refuse(fmt::format("a kernel cannot call '{}' here: {}", name, *obstacle));
    // The same list may hold other things by the next call.
    call.is_pure = call.is_pure && !takes_list;
    if (call.result.kind != Form::Array || call.result.type.rank != std::ssize(shape))
      return add_call(code, std::move(call), std::move(words));
    call.result.order = with_ones_outermost(call.result.order, shape);
    const Expr handle = code.invoke(call, std::move(words), call.result.count_words(false))[0];
    return Value::of_array(heap_array(code, handle, call.result.type.dtype, shape, call.result.order));
  });
}

void return_from_program(Code& code, const Value& value) {
  Value result = value;
  for_each_part(result, [](Value& part) {
    if (part.is_special(Special::FixedList) && part.object.argument != 0)
      part = Value::of_object({.kind = Object::Kind::Namespace, .handle = part.object.argument});
  });
  call_host(code, {.kind = abi::HostCall::Kind::Return, .keeps = true}, {result});
}

}  // namespace pyker::frontend
