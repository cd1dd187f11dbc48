#include "aot/source/libraries.h"

#include <iterator>
#include <sstream>

#include "aot/source/library_names.h"
#include "frontend/lower/builtins/library.h"
#include "support/words.h"

namespace pyker::aot {
namespace {

constexpr std::string_view kOftenReplaced = " abs all any bool divmod max min pow round sum ";

/// Empty for any other module.
std::string_view names_in(std::string_view module) {
  for (const auto& [name, names] : kLibraryNames) {
    if (name == module) return names;
  }
  return {};
}

}  // namespace

bool is_library_module(std::string_view dotted_name) {
  return has_known_exports(dotted_name) ||
         is_among(" collections cython cython.parallel dataclasses numba numpy.linalg numpy.typing typing ",
                  dotted_name);
}

bool has_known_exports(std::string_view module) { return !names_in(module).empty(); }

bool is_kernel_decorator(std::string_view dotted_name) {
  return dotted_name == "pyker.kernel" || dotted_name == "pyker.task";
}

bool makes_array(std::string_view dotted_name) {
  if (frontend::is_vector_type(dotted_name)) return true;
  return (dotted_name.starts_with("numpy.") || dotted_name.starts_with("pyker.")) &&
         is_among(" arange array asarray empty eye full identity linspace ones zeros ",
                  dotted_name.substr(dotted_name.rfind('.') + 1));
}

std::vector<std::string> builtin_names() {
  std::istringstream words{std::string(names_in("builtins"))};
  return {std::istream_iterator<std::string>(words), {}};
}

bool is_builtin(std::string_view name) { return library_exports("builtins", name); }

bool is_often_replaced(std::string_view builtin) { return is_among(kOftenReplaced, builtin); }

bool library_exports(std::string_view module, std::string_view name) {
  return is_among(names_in(module), name);
}

}  // namespace pyker::aot
