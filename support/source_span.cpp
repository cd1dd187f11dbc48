#include "support/source_span.h"

namespace pyker {

std::string_view SourceFile::line(int number) const {
  if (number < first_line) return {};
  std::string_view rest = text;
  for (int current = first_line; current < number; ++current) {
    const auto end = rest.find('\n');
    if (end == std::string_view::npos) return {};
    rest.remove_prefix(end + 1);
  }
  return rest.substr(0, rest.find('\n'));
}

}  // namespace pyker
