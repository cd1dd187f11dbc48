// The lists of a whole program. One that nothing changes is just its items. Any other is Python's own, and
// the program calls its methods.
#pragma once

#include "frontend/lower/flow/functions.h"
#include "frontend/lower/values/sequences.h"

namespace pyker::frontend {

/// The number of a list that the program's own text did not make. One from outside has the environment's
/// handle as its `object.argument`.
inline constexpr int kUnknownList = -1;

Value fixed_list(std::vector<Value> items, int number);
Value changing_list(const Expr& handle, int number);

/// The list that the text at the current position makes of these items, or of all that an iterable has.
Value make_list(Code& code, std::vector<Value> items);
Value collect(Code& code, const Value& iterable);

/// A tuple that stands for a list where nothing can change it, and the other way.
Value list_as_tuple(std::vector<Value> items, int number = kUnknownList);
bool is_list_as_tuple(const Value& value);
/// The value, with such a tuple for any FixedList that it is or has.
Value with_lists_as_tuples(Value value);

/// Lowers the program again, with that FixedList as one of Python's own.
[[noreturn]] void let_change(const Code& code, const Value& list);
/// The list that the environment knows as `handle`, and whose items it has not given.
Value outside_list(Code& code, int handle);
/// Refuses a value that has such a list, unless that holds only numbers.
void require_readable(const Code& code, const Value& value);

bool is_list_method(const std::string& name);
/// The list is the first argument. `name` may be that of an operator's method too, such as "__getitem__".
Value call_list_method(Code& code, const std::string& name, std::vector<Value> arguments);

Sequence sequence_of_list(Code& code, const Value& list);
/// Refuses a loop that changes the length of a list which it goes through.
void refuse_resizing(const Code& code, const Value& iterable, const ir::Block& loop);

}  // namespace pyker::frontend
