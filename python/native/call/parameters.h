// A kernel's parameters: matching a call's arguments to them, and applying their annotations.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "python/native/call/launch_keywords.h"
#include "python/native/reflect/value.h"

namespace pyker::python {

class Parameters {
 public:
  /// `annotations` has, for each parameter, None or a pyker._annotations.Annotation.
  Parameters(nb::handle function, const nb::tuple& annotations, std::string kernel_name);

  const std::vector<std::string>& names() const { return names_; }
  /// The ParameterMark of each.
  const std::string& marks() const { return marks_; }

  /// A value for each parameter. Keywords that name none go to `keywords`.
  Values match(nb::handle function, const nb::args& args, const nb::kwargs& kwargs,
               LaunchKeywords& keywords) const;

 private:
  struct Annotation {
    abi::ArgumentType type;
    /// The Python or NumPy class that a scalar is converted to.
    nb::object scalar_class;
    /// The length that its last axis must have, or 0.
    int vector_length;
  };

  /// -1 if no parameter can be passed by this name.
  int position_of(nb::handle keyword) const;
  void apply_annotation(std::size_t index, Value& value) const;

  std::string kernel_name_;
  std::vector<std::string> names_;
  std::vector<nb::object> name_objects_;
  std::size_t positional_only_count_ = 0;
  std::size_t positional_count_ = 0;
  std::vector<std::optional<Annotation>> annotations_;
  std::string marks_;
};

}  // namespace pyker::python
