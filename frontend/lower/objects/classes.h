// Dataclasses and named tuples. An instance is a value: see Value::is_owned for when it can be changed.
#pragma once

#include <optional>
#include <string>

#include "frontend/lower/flow/functions.h"

namespace pyker::frontend {

Value construct_instance(Code& code, const Value& type, Arguments arguments);

/// As `dataclasses.replace`, or a named tuple's `_replace`. The instance is the first argument.
Value replace_fields(Code& code, Arguments arguments);

/// `holder.name`, for an instance or a class.
Value class_attribute(Code& code, const Value& holder, const std::string& name);

/// The class's own function for an operator or a built-in, such as "__add__". Empty for any other value.
std::optional<Value> special_method(Code& code, const Value& value, const std::string& name);
std::optional<Value> call_special_method(Code& code, const Value& value, const std::string& name,
                                         std::vector<Value> arguments);

/// Refuses an instance of an ordinary class that defines one of these, since a kernel would not call it.
void refuse_own_methods(const Code& code, const Value& value, std::initializer_list<const char*> names);

/// Calls the method `name` of `right`, such as "__rmul__", after what NumPy does first if `left` is its own.
std::optional<Value> call_reflected_method(Code& code, const Value& left, const Value& right,
                                           const std::string& name);

bool have_one_class(const Value& left, const Value& right);
/// Whether the class of `instance` is derived from that of `other`, and is not that class itself.
bool has_derived_class(Code& code, const Value& instance, const Value& other);

/// The fields that the generated method `name` compares, as a tuple. Empty if there is no such method.
std::optional<Value> compared_fields(Code& code, const Value& instance, const std::string& name);

/// `instance.name = value`, on an instance that nothing else refers to.
void set_field(Code& code, Value& instance, const std::string& name, Value value);

/// Why a kernel cannot change an instance.
enum class Sharing : std::uint8_t { Outside, Name, Capture, Implicit, Parameter, Choice };

/// Makes the instances in the value unchangeable. Returns whether any could be changed before.
bool disown(Value& value, Sharing cause);

inline Value class_of(const Value& instance) { return Value::of_object(instance.object); }

}  // namespace pyker::frontend
