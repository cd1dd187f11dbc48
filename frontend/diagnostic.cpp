#include "frontend/diagnostic.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "frontend/syntax/unicode.h"

namespace pyker::frontend {
namespace {

constexpr int kMaxShownCharacters = 120;
constexpr int kShownBeforeCaret = 40;
constexpr int kTabStop = 4;

int count_characters(std::string_view text) {
  int count = 0;
  for (; !text.empty(); ++count) syntax::take_character(text);
  return count;
}

/// The cells that a terminal gives the character.
int cells_of(char32_t character) {
  struct Range {
    char32_t first, last;
    int cells;
  };
  static constexpr std::array<Range, 13> kRanges{{{0x300, 0x36F, 0},
                                                  {0x1100, 0x115F, 2},
                                                  {0x200B, 0x200F, 0},
                                                  {0x20D0, 0x20FF, 0},
                                                  {0x2E80, 0xA4CF, 2},
                                                  {0xAC00, 0xD7A3, 2},
                                                  {0xF900, 0xFAFF, 2},
                                                  {0xFE00, 0xFE0F, 0},
                                                  {0xFE30, 0xFE6F, 2},
                                                  {0xFF01, 0xFF60, 2},
                                                  {0xFFE0, 0xFFE6, 2},
                                                  {0x1F300, 0x1FAFF, 2},
                                                  {0x20000, 0x3FFFF, 2}}};
  for (const Range& range : kRanges) {
    if (character >= range.first && character <= range.last) return range.cells;
  }
  return 1;
}

struct Excerpt {
  std::string code;
  std::string underline;
};

Excerpt make_excerpt(std::string_view code, int begin, int end) {
  const int length = count_characters(code);
  const int first_shown = std::clamp(begin - kShownBeforeCaret, 0, std::max(0, length - kMaxShownCharacters));
  const int end_shown = std::min(length, first_shown + kMaxShownCharacters);

  Excerpt excerpt;
  if (first_shown > 0) excerpt = {"...", "   "};
  for (int index = 0; index < end_shown; ++index) {
    const char32_t character = syntax::take_character(code);
    if (index < first_shown) continue;
    int cells = cells_of(character);
    if (character == '\t') {
      cells = kTabStop - static_cast<int>(excerpt.underline.size()) % kTabStop;
      excerpt.code.append(cells, ' ');
    } else if (character < ' ' || (character >= 0x7F && character < 0xA0)) {
      excerpt.code += ' ';  // A control character would act on the terminal.
    } else {
      syntax::append_character(excerpt.code, character == syntax::kInvalidCharacter ? U'\uFFFD' : character);
    }
    excerpt.underline.append(cells, index >= begin && index < end ? '^' : ' ');
  }
  if (end_shown < length) excerpt.code += "...";
  // The place may lie past the end of the line, or hold only a character with no width.
  if (excerpt.underline.find('^') == std::string::npos) excerpt.underline += '^';
  excerpt.underline.erase(excerpt.underline.rfind('^') + 1);
  return excerpt;
}

std::string render_all(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += (text.empty() ? "" : "\n") + diagnostic.render();
  return text;
}

/// The fewest insertions, deletions, replacements and swaps of neighbours; a change of case is free.
std::size_t edit_distance(std::string_view first, std::string_view second) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(first[i - 1])) ==
           std::tolower(static_cast<unsigned char>(second[j - 1]));
  };
  std::vector table(first.size() + 1, std::vector<std::size_t>(second.size() + 1));
  for (std::size_t i = 0; i <= first.size(); ++i) {
    for (std::size_t j = 0; j <= second.size(); ++j) {
      std::size_t& cost = table[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      cost = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) cost = std::min(cost, table[i - 2][j - 2] + 1);
    }
  }
  return table.back().back();
}

}  // namespace

std::string did_you_mean(const std::string& name, const std::vector<std::string>& candidates) {
  constexpr std::size_t kLongest = 64;
  const std::string* best = nullptr;
  std::size_t least = std::min<std::size_t>(name.size() / 3, 3) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate == name || candidate.starts_with('.') || std::max(candidate.size(), name.size()) > kLongest)
      continue;
    if (const std::size_t distance = edit_distance(name, candidate); distance < least) {
      least = distance;
      best = &candidate;
    }
  }
  return best == nullptr ? "" : fmt::format("did you mean '{}'?", *best);
}

Diagnostic::Diagnostic(const SourceSpan& span, std::string message, std::vector<std::string> notes)
    : line(span.line), message(std::move(message)), notes(std::move(notes)) {
  if (span.file == nullptr) return;
  file = span.file->path;
  const std::string_view text = span.file->line(span.line);
  code = text;
  const auto clamped = [&](int offset) { return std::clamp(offset, 0, static_cast<int>(text.size())); };
  const int begin = clamped(span.column);
  const int end = span.end_line > span.line ? static_cast<int>(text.size()) : clamped(span.end_column);
  column = 1 + count_characters(text.substr(0, begin));
  if (end > begin) width = count_characters(text.substr(begin, end - begin));
}

std::string Diagnostic::render() const {
  std::string text;
  if (!file.empty()) text = line > 0 ? fmt::format("{}:{}:{}: ", file, line, column) : file + ": ";
  text += "error: " + message;
  if (!code.empty()) {
    const Excerpt excerpt = make_excerpt(code, column - 1, column - 1 + width);
    const std::string number = fmt::format("{:5}", line);
    text += fmt::format("\n{} | {}\n{} | {}", number, excerpt.code, std::string(number.size(), ' '),
                        excerpt.underline);
  }
  for (const std::string& note : notes) text += "\nnote: " + note;
  return text;
}

CompileError::CompileError(std::vector<Diagnostic> diagnostics)
    : std::runtime_error(render_all(diagnostics)), diagnostics_(std::move(diagnostics)) {}

void refuse(const SourceSpan& span, std::string message, std::string note) {
  std::vector<std::string> notes;
  if (!note.empty()) notes.push_back(std::move(note));
  throw CompileError({Diagnostic(span, std::move(message), std::move(notes))});
}

}  // namespace pyker::frontend
