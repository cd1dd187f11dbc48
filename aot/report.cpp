#include "aot/report.h"

#include <algorithm>
#include <tuple>

#include "aot/files.h"
#include "support/system_files.h"

namespace pyker::aot {
namespace {

auto place_of(const frontend::Diagnostic& error) {
  return std::tie(error.file, error.line, error.column, error.width);
}

}  // namespace

void Report::add_errors(const std::vector<frontend::Diagnostic>& errors) {
  const std::size_t earlier = errors_.size();
  for (const frontend::Diagnostic& error : errors) {
    const auto is_same_place = [&](const frontend::Diagnostic& other) {
      return place_of(other) == place_of(error);
    };
    if (std::none_of(errors_.begin(), errors_.begin() + static_cast<std::ptrdiff_t>(earlier),
                     is_same_place)) {
      errors_.push_back(error);
    }
  }
}

void Report::add_note(std::string note) {
  if (std::ranges::find(notes_, note) == notes_.end()) notes_.push_back(std::move(note));
}

void Report::add_all(const Report& other) {
  add_errors(other.errors_);
  for (const std::string& note : other.notes_) add_note(note);
}

void Report::throw_errors() const {
  if (has_errors()) throw frontend::CompileError(errors_);
}

std::string Report::render(const std::filesystem::path& folder) const {
  std::vector<frontend::Diagnostic> sorted = errors_;
  std::ranges::stable_sort(sorted, {}, place_of);
  std::string text;
  for (frontend::Diagnostic& error : sorted) {
    if (!error.file.empty()) error.file = (folder / system::path_of(error.file)).generic_string();
    text += error.render() + "\n";
  }
  for (const std::string& note : notes_) text += "note: " + note + "\n";
  return text;
}

}  // namespace pyker::aot
