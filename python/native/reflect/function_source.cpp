#include "python/native/reflect/function_source.h"

#include "frontend/diagnostic.h"
#include "frontend/syntax/parse.h"

namespace pyker::python {
namespace {

std::string normalise(std::string_view name) {
  return to_string(
      nb::module_::import_("unicodedata").attr("normalize")("NFKC", nb::str(name.data(), name.size())));
}

}  // namespace

frontend::FunctionSource source_of(nb::handle function, const SourceSpan& use, nb::handle file_name) {
  const nb::object found = bridge().module.attr("find_source")(function);
  const std::string path =
      to_string(file_name.is_valid() ? file_name(found.attr("path")) : found.attr("path"));
  const int line = nb::cast<int>(found.attr("line"));
  if (const std::string problem = to_string(found.attr("problem")); !problem.empty()) {
    const SourceFile unknown{path, "", line};
    frontend::refuse(use.file != nullptr ? use : SourceSpan{&unknown, line, 0, line, 0}, problem,
                     to_string(found.attr("advice")));
  }
  const std::string text = to_string(found.attr("text"));
  const nb::object lambda = found.attr("lambda_place");
  const auto number = [&](int index) { return nb::cast<int>(lambda[index]); };
  auto module = lambda.is_none()
                    ? syntax::parse_function(path, text, line, normalise)
                    : syntax::parse_lambda(path, text, {nullptr, number(0), number(1), number(2), number(3)},
                                           normalise);
  return {module, &module->body.front()};
}

}  // namespace pyker::python
