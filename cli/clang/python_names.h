// Python names for what a file of OpenCL C declares.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/clang/declarations.h"

namespace pyker::cli {

/// Gives each C name a Python name of its own.
class NameScope {
 public:
  void reserve(const std::string& name) { taken_.insert(name); }

  /// A name that must change then keeps clear of `c_name`, which need not.
  void expect(const std::string& c_name) { expected_.insert(c_name); }

  std::string take(const std::string& c_name);

  /// A free name for something that the user did not name.
  std::string invent(std::string name);

 private:
  std::set<std::string> taken_;
  std::set<std::string> expected_;
};

std::vector<std::string> parameter_names(const CFunction& function, NameScope scope);

}  // namespace pyker::cli
