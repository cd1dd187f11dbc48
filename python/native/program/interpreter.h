// What one call of a whole function asks of Python: library calls, lists, attributes and its result.
#pragma once

#include <map>
#include <vector>

#include "jit/program/execution.h"
#include "python/native/program/objects.h"
#include "python/native/program/sampler.h"

namespace pyker::python {

/// While the function runs, Python sees NumPy's arrays on the native device, and pk.ndarrays on any other.
class PythonInterpreter final : public jit::Interpreter, ObjectMaker {
 public:
  /// All outlive it. The caller gets pk.ndarrays if it `gives_device_arrays`.
  PythonInterpreter(const Reached& reached, std::span<const Value> arguments, const jit::Execution& execution,
                    std::span<const frontend::ProgramAttribute> attributes, bool gives_device_arrays);

  void call(const abi::HostCall& call, std::int64_t* words, jit::Heap& heap) override;
  bool try_shortcut(const abi::HostCall& call, std::int64_t* words, jit::Heap& heap) override;

  /// Brings attributes and lists up to date, once the function has ended, with or without an error.
  void finish();
  nb::object result();

 private:
  struct Attribute {
    nb::object value;
    bool is_assigned = false;
  };

  std::int64_t word_at(int place, abi::DType /*type*/) override { return words_[place]; }
  nb::object array_at(const abi::ValueForm& form, int place) override;
  nb::object list_at(const abi::ValueForm& form, int place) override;

  /// Writes the object's words, and moves on past them. With an unexpected type it gives false.
  bool take(const abi::ValueForm& form, nb::handle object, const abi::HostCall& call, std::int64_t*& words);
  bool take_array(const abi::ValueForm& form, nb::handle object, const abi::HostCall& call,
                  std::int64_t*& words);
  /// The argument that the view is all of, if any.
  std::optional<std::size_t> argument_for(const runtime::Array& view) const;
  runtime::Array array_of(nb::handle object) const;
  /// Before the end, that is so that a kernel may look at them.
  void set_attributes(bool has_ended);
  /// An array as the caller is to have it.
  nb::object exported_array(nb::handle array) const;
  nb::object exported(nb::object value) const;

  std::span<const Value> arguments_;
  const jit::Execution& execution_;
  std::span<const frontend::ProgramAttribute> attribute_names_;
  bool is_native_;
  bool gives_device_arrays_;
  std::vector<Attribute> attributes_;
  /// Of the lists from outside that may get arrays.
  std::map<PyObject*, std::size_t> first_lengths_;
  std::map<const abi::HostCall*, Sampler> samplers_;
  nb::object result_ = nb::none();
  /// Each array that has been exported as the other kind, and that.
  mutable std::map<PyObject*, std::pair<nb::object, nb::object>> converted_;
  /// Of the call in hand.
  bool hands_over_ = false;
  std::vector<nb::object> returned_;
  const std::int64_t* words_ = nullptr;
  jit::Heap* heap_ = nullptr;
};

}  // namespace pyker::python
