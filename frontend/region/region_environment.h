// The environment of a parallel loop. Outside it, what the loop assigns to still has its old value.
#pragma once

#include <fmt/core.h>

#include "frontend/region/outline.h"

namespace pyker::frontend {

class RegionEnvironment final : public Environment {
 public:
  RegionEnvironment(Environment& outer, const Outline& outline) : outer_(outer), outline_(outline) {}

  std::optional<Object> lookup(int function, const std::string& name) override {
    return outline_.shared_names.contains(name) ? stale() : outer_.lookup(function, name);
  }
  std::optional<Object> attribute(int holder, const std::string& name) override {
    return outline_.shared_attributes.contains(name) ? stale() : outer_.attribute(holder, name);
  }
  /// The loop is lowered several times, with one log.
  std::optional<int> number_for_log() override {
    if (!log_) log_ = outer_.number_for_log();
    return log_;
  }

  FunctionSource source(int function, const SourceSpan& use) override { return outer_.source(function, use); }
  std::optional<Object> default_value(int function, const std::string& parameter) override {
    return outer_.default_value(function, parameter);
  }
  std::optional<Object> default_factory(int handle, const std::string& field) override {
    return outer_.default_factory(handle, field);
  }
  ClassInfo describe_class(int handle) override { return outer_.describe_class(handle); }
  std::optional<Member> member(int handle, const std::string& name) override {
    return outer_.member(handle, name);
  }
  std::optional<Member> method_of(int holder, const std::string& name) override {
    return outer_.method_of(holder, name);
  }
  std::optional<bool> is_subclass(const Object& derived, int base) override {
    return outer_.is_subclass(derived, base);
  }
  std::optional<abi::Scalar> specialise_on(const abi::Formula& formula) override {
    return outer_.specialise_on(formula);
  }
  std::optional<abi::Scalar> specialise_test(const abi::Formula& formula) override {
    return outer_.specialise_test(formula);
  }
  Object random_module() override { return outer_.random_module(); }
  std::vector<std::string> names_in(int handle) override { return outer_.names_in(handle); }

 private:
  Object stale() const {
    return {.name = fmt::format("a variable that the parallel loop on line {} assigns to",
                                outline_.loop.span.line),
            .note = "pass its value as an argument"};
  }

  Environment& outer_;
  const Outline& outline_;
  std::optional<int> log_;
};

}  // namespace pyker::frontend
