// Values on their way between a program and Python's objects, and calls of what is not lowered inline.
#pragma once

#include "frontend/lower/flow/functions.h"

namespace pyker::frontend {

/// Adds the value's words, and gives their form. Refuses a value that no Python object can stand for.
abi::ValueForm pack(Code& code, const Value& value, std::vector<Expr>& words);

/// The forms that an object may have when it comes back, if it went out with this one.
std::vector<abi::ValueForm> returning_forms(const abi::ValueForm& outgoing);
/// A Choice, unless there is only one.
abi::ValueForm one_of(std::vector<abi::ValueForm> forms);

/// Adds the call, whose `arguments` are these values, and gives its result.
Value call_host(Code& code, abi::HostCall call, const std::vector<Value>& arguments);

/// A Library call whose result has a known form.
abi::HostCall library_call(abi::ValueForm result = {});

/// Calls the library's own function as the program runs, with the result that the environment predicts.
Value call_by_name(Code& code, const std::string& name, const Arguments& arguments);

void return_from_program(Code& code, const Value& value);

}  // namespace pyker::frontend
