#include "aot/package/depfile.h"

namespace pyker::aot {
namespace {

std::string escaped(const std::filesystem::path& path) {
  std::string text;
  for (const char letter : absolute(path).lexically_normal().generic_string()) {
    if (letter == ' ' || letter == '#' || letter == '$') text += letter == '$' ? '$' : '\\';
    text += letter;
  }
  return text;
}

}  // namespace

std::string depfile_text(const std::filesystem::path& target,
                         const std::vector<std::filesystem::path>& sources) {
  std::string text = escaped(target) + ":";
  for (const std::filesystem::path& source : sources) text += " \\\n  " + escaped(source);
  return text + "\n";
}

}  // namespace pyker::aot
