#include "frontend/program/lists.h"

#include <fmt/core.h>

#include "frontend/limits.h"
#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/builtins/prelude.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/objects/classes.h"
#include "frontend/lower/values/operators.h"
#include "frontend/lower/values/subscripts.h"
#include "frontend/program/host_calls.h"
#include "frontend/program/state.h"
#include "ir/analysis/usage.h"

namespace pyker::frontend {
namespace {

using abi::ValueForm;
using Form = ValueForm::Kind;

constexpr std::string_view kListName = "list";

bool resizes(std::string_view method) {
  return method == "append" || method == "insert" || method == "extend" || method == "pop" ||
         method == "clear" || method == "remove";
}

Discoveries& discoveries(const Code& code) { return code.session.program->discoveries; }

int number_of_this_place(const Code& code) {
  Discoveries& known = discoveries(code);
  const auto [entry, is_new] = known.list_numbers.try_emplace(
      {code.span.file, code.span.line, code.span.column}, static_cast<int>(known.lists.size()));
  if (is_new) known.lists.emplace_back();
  return entry->second;
}

void note_item(Code& code, int number, const Value& item) {
  // The list would hold a copy of one that is just its items.
  for_each_part(item, [&](const Value& part) {
    if (!part.is_special(Special::FixedList) ||
        (part.object.handle == kUnknownList && part.object.argument == 0))
      return;
    let_change(code, part);
  });
  std::vector<Expr> words;
  ValueForm outgoing;
  code.capture([&] { outgoing = pack(code, item, words); });
  for (ValueForm& form : returning_forms(outgoing))
    discoveries(code).add(discoveries(code).lists[number].items, std::move(form));
}

void note_items(Code& code, int number, const Value& items) {
  if (!items.is_special(Special::List)) {
    for (const Value& item : items.elements) note_item(code, number, item);
    return;
  }
  for (ValueForm form : Discoveries::Forms(discoveries(code).lists[items.object.handle].items))
    discoveries(code).add(discoveries(code).lists[number].items, std::move(form));
}

/// The call's index is the number of a list that it resizes, from 1.
Value call_python(Code& code, const std::string& name, std::vector<Value> arguments, ValueForm result,
                  int resized = 0) {
  arguments.insert(arguments.begin(), Value::library(name));
  abi::HostCall call = library_call(std::move(result));
  call.index = resized;
  if (name == "builtins.list.sort" && arguments.size() > 2) call.keywords = {"reverse"};
  call.sharing = abi::HostCall::Sharing::Anything;
  call.keeps = true;
  return call_host(code, std::move(call), arguments);
}

Value call_on_fixed_list(Code& code, const std::string& name, const std::vector<Value>& arguments) {
  const Value items = Value::tuple(arguments[0].elements);
  const int number = arguments[0].object.handle;
  if (name == "__len__") return length(code, items);
  const auto new_list = [&](const Value& tuple) {
    return number == kUnknownList && code.is_in_program() ? make_list(code, tuple.elements)
                                                          : fixed_list(tuple.elements, number);
  };
  if (name == "copy") return new_list(items);
  if (name == "__getitem__") {
    const Value item = get_item(code, items, arguments[1]);
    return arguments[1].is_special(Special::Slice) ? new_list(item) : item;
  }
  const bool joins = name == "__add__" && arguments[1].is_special(Special::FixedList);
  if (joins || (name == "__mul__" && ir::is_constant(to_index(code, arguments[1], "a count of repeats")))) {
    const Value result = binary_operation(code, joins ? syntax::Operator::Add : syntax::Operator::Multiply,
                                          items, joins ? Value::tuple(arguments[1].elements) : arguments[1]);
    return new_list(result);
  }
  let_change(code, arguments[0]);
}

/// Python finds one if it is the very same object, which the list's copy never is.
void refuse_nan(Code& code, const Value& wanted) {
  for_each_part(wanted, [&](const Value& part) {
    if (!part.is_numeric()) return;
    code.check(ir::unary(Op::Not,
                         code.for_each_type(part, [](const Number& number) { return is_nan(number.expr); })),
               "ValueError", "whether a list has a NaN depends on which object it is: use math.isnan");
  });
}

bool holds_only_numbers(const ValueForm& form) {
  return form.kind == Form::Number || ((form.kind == Form::Tuple || form.kind == Form::Choice) &&
                                       std::ranges::all_of(form.parts, holds_only_numbers));
}

}  // namespace

void let_change(const Code& code, const Value& list) {
  if (!code.is_in_program()) code.refuse("a kernel can only read a list", "use an array, or @pk.jit");
  if (list.object.handle != kUnknownList) {
    discoveries(code).lists[list.object.handle].changes = true;
    start_again(code);
  }
  // The environment then starts again, so this is not seen.
  if (list.object.argument != 0) code.session.program->environment.let_list_change(list.object.argument);
  code.refuse("a kernel cannot change this list", "change a copy: list(...)");
}

Value outside_list(Code& code, int handle) {
  Discoveries& known = discoveries(code);
  const auto [entry, is_new] =
      known.list_numbers.try_emplace({nullptr, handle, 0}, static_cast<int>(known.lists.size()));
  const int number = entry->second;
  if (is_new) known.lists.push_back({true, code.session.program->environment.items_of_list(handle), true});
  return call_host(code,
                   {.kind = abi::HostCall::Kind::OutsideList,
                    .index = handle,
                    .result = {.kind = Form::Object, .id = number},
                    .sharing = abi::HostCall::Sharing::Anything,
                    .keeps = !std::ranges::all_of(known.lists[number].items, holds_only_numbers),
                    .is_pure = true},
                   {});
}

void require_readable(const Code& code, const Value& value) {
  for_each_part(value, [&](const Value& part) {
    if (!part.is_special(Special::List)) return;
    const Discoveries::List& list = discoveries(code).lists[part.object.handle];
    // Its arrays could be the arguments under other names.
    if (list.is_outside && !std::ranges::all_of(list.items, holds_only_numbers))
      code.refuse(
          "this list from outside changes or is long, and holds more than numbers, so a kernel can only "
          "append to it",
          "keep the items that are read in an array, or in a list that the function makes");
  });
}

Value fixed_list(std::vector<Value> items, int number) {
  Value list = Value::special(Special::FixedList, std::move(items));
  list.object.handle = number;
  return list;
}

Value changing_list(const Expr& handle, int number) {
  Value list = Value::special(Special::List, {});
  list.object.handle = number;
  list.array.has_handle = true;
  list.array.roots.push_back({handle});
  return list;
}

Value make_list(Code& code, std::vector<Value> items) {
  const int number = number_of_this_place(code);
  Value list = fixed_list(materialised(code, Value::tuple(std::move(items))).elements, number);
  disown(list, Sharing::Name);
  if (!discoveries(code).lists[number].changes) return list;
  note_items(code, number, list);
  return call_python(code, "builtins.list", {list}, {.kind = Form::Object, .id = number});
}

Value collect(Code& code, const Value& iterable) {
  const int number = number_of_this_place(code);
  if (!discoveries(code).lists[number].changes) {
    try {
      Value list;
      code.append(code.capture([&] { list = make_list(code, unpack(code, iterable)); }));
      return list;
    } catch (const LimitError&) {
      throw;
    } catch (const CompileError&) {
      // Its length is known only as it runs. Any other error comes again below.
      discoveries(code).lists[number].changes = true;
    }
  }
  const Value list = make_list(code, {});
  call_function(code, prelude_function(*find_in_prelude(PreludeRow::None, "append_each")),
                {{list, iterable}});
  return list;
}

Value list_as_tuple(std::vector<Value> items, int number) {
  Value tuple = Value::tuple(std::move(items));
  tuple.object = {.handle = number, .name = std::string(kListName)};
  return tuple;
}

bool is_list_as_tuple(const Value& value) {
  return value.kind == Value::Kind::Tuple && !value.has_class() && value.object.name == kListName;
}

Value with_lists_as_tuples(Value value) {
  if (value.is_special(Special::FixedList)) {
    const int from_outside = value.object.argument;
    value = list_as_tuple(std::move(value.elements), value.object.handle);
    value.object.argument = from_outside;
  }
  if (value.kind != Value::Kind::Tuple && value.kind != Value::Kind::Choice) return value;
  for (Value& element : value.elements) element = with_lists_as_tuples(std::move(element));
  return value;
}

bool is_list_method(const std::string& name) {
  return resizes(name) || name == "copy" || name == "reverse" || name == "sort" || name == "index" ||
         name == "count";
}

Value call_list_method(Code& code, const std::string& name, std::vector<Value> arguments) {
  if (arguments[0].is_special(Special::FixedList)) return call_on_fixed_list(code, name, arguments);
  const int number = arguments[0].object.handle;
  const bool has_slice = arguments.size() > 1 && arguments[1].is_special(Special::Slice);
  if (name == "__setitem__" && has_slice) code.refuse("a kernel cannot assign to a slice of a list");
  if (name == "__add__" && !arguments[1].is_list()) code.refuse("only a list can be added to a list");
  if (name == "extend" && arguments.size() == 2 && !arguments[1].is_list())
    arguments[1] = collect(code, arguments[1]);
  if (name == "append" || name == "insert" || name == "__setitem__")
    note_item(code, number, arguments.back());
  if (name == "extend" || name == "__add__") note_items(code, number, arguments.back());
  if (name == "__contains__" || name == "count" || name == "index" || name == "remove")
    refuse_nan(code, arguments.back());
  ValueForm result;
  if (name != "append" && name != "extend" && name != "__len__") require_readable(code, arguments[0]);
  if (arguments.size() > 1) require_readable(code, arguments.back());
  if (name == "__len__" || name == "index" || name == "count" || name == "__contains__") {
    result = {Form::Number,
              {name == "__contains__" ? DType::Bool : DType::Int64, abi::ArgumentType::kScalar, true}};
  } else if (name == "copy" || name == "__add__" || name == "__mul__" || has_slice) {
    result = {.kind = Form::Object, .id = number};
  } else if (name == "pop" || name == "__getitem__") {
    const Discoveries::Forms& items = discoveries(code).lists[number].items;
    if (items.empty()) {
      code.check(ir::boolean(false), "IndexError", "the list is empty");
      return Value::of_kind(Value::Kind::Undefined);
    }
    result = one_of(items);
  }
  return call_python(code, "builtins.list." + name, std::move(arguments), std::move(result),
                     resizes(name) ? number + 1 : 0);
}

Sequence sequence_of_list(Code& code, const Value& list) {
  if (list.is_special(Special::FixedList)) return sequence_of(code, Value::tuple(list.elements));
  return {call_list_method(code, "__len__", {list}).number.expr, [&code, list](const Expr& index) {
            return call_list_method(code, "__getitem__", {list, python_int(index)});
          }};
}

void refuse_resizing(const Code& code, const Value& iterable, const ir::Block& loop) {
  const ir::Module& module = code.module();
  for_each_part(iterable, [&](const Value& part) {
    const auto resizes_it = [&](const ir::Stmt& stmt) {
      if (stmt.kind != ir::Stmt::Kind::Invoke) return false;
      const abi::HostCall& call = module.host_calls[stmt.id];
      return call.kind == abi::HostCall::Kind::Library && call.index == part.object.handle + 1;
    };
    if (part.is_special(Special::List) && ir::reaches(module, loop, resizes_it))
      code.refuse("this loop changes the length of a list that it goes through", "write a while loop");
  });
}

}  // namespace pyker::frontend
