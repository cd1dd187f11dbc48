#include <gtest/gtest.h>

#include "frontend/diagnostic.h"

namespace pyker::frontend {
namespace {

/// The error that underlines `part` of `line`, which is line 12.
std::string render(const std::string& line, const std::string& part, std::vector<std::string> notes = {}) {
  const SourceFile file{"k.py", line + "\n", 12};
  const int column = static_cast<int>(part.empty() ? line.size() : line.find(part));
  return Diagnostic({&file, 12, column, 12, column + static_cast<int>(part.size())}, "no", std::move(notes))
      .render();
}

TEST(SyntaxDiagnostic, UnderlinesTheRange) {
  EXPECT_EQ(render("    out.append(a[i])", "append", {"assign to it"}),
            "k.py:12:9: error: no\n"
            "   12 |     out.append(a[i])\n"
            "      |         ^^^^^^\n"
            "note: assign to it");
}

TEST(SyntaxDiagnostic, PointsPastTheEndOfALine) {
  EXPECT_EQ(render("if a", ""), "k.py:12:5: error: no\n   12 | if a\n      |     ^");
}

TEST(SyntaxDiagnostic, LinesUpAfterTabsAndWideCharacters) {
  EXPECT_EQ(render("\té = 变量 + x", "x"),
            "k.py:12:11: error: no\n   12 |     é = 变量 + x\n      |                ^");
}

TEST(SyntaxDiagnostic, ClipsALongLineRoundTheCaret) {
  const std::string text = render(std::string(5000, 'a').append("X").append(5000, 'b'), "X");
  EXPECT_EQ(text, "k.py:12:5001: error: no\n   12 | ..." + std::string(40, 'a') + "X" + std::string(79, 'b') +
                      "...\n      | " + std::string(43, ' ') + "^");
}

TEST(SyntaxDiagnostic, KeepsControlCharactersFromTheTerminal) {
  EXPECT_EQ(render("x # \x1B[2J", "x").find('\x1B'), std::string::npos);
}

TEST(SyntaxDiagnostic, NeedsNoSource) {
  EXPECT_STREQ(CompileError({Diagnostic({}, "one"), Diagnostic({}, "two")}).what(), "error: one\nerror: two");
}

}  // namespace
}  // namespace pyker::frontend
