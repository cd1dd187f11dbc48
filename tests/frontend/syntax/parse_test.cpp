#include <gtest/gtest.h>

#include "frontend/diagnostic.h"
#include "frontend/syntax/parse.h"

namespace pyker::syntax {
namespace {

template <typename Action>
frontend::Diagnostic refusal_of(Action action) {
  try {
    action();
  } catch (const frontend::CompileError& error) {
    return error.diagnostics().at(0);
  }
  return {{}, "it was accepted"};
}

frontend::Diagnostic refusal(std::string_view bytes) {
  return refusal_of([&] { parse_module("k.py", bytes); });
}

testing::AssertionResult says(const frontend::Diagnostic& diagnostic, int line, std::string_view words) {
  if (diagnostic.line == line && diagnostic.message.find(words) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << diagnostic.render();
}

std::string repeat(std::string_view piece, int count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

TEST(SyntaxParse, AndBindsTighterThanXor) {
  const auto module = parse_expression("k.py", "  a ^ b & c");
  const Expr& top = module->body[0].value;
  EXPECT_EQ(top.ops[0], Operator::BitXor);
  EXPECT_STREQ(spelling(top.operands[1].ops[0]), "&");
}

TEST(SyntaxParse, AnExpressionIsOneExpression) {
  for (const char* text : {"", "a = 1", "a; b", "a\nb", "import a"}) {
    EXPECT_THROW(parse_expression("k.py", text), frontend::CompileError) << text;
  }
}

TEST(SyntaxParse, ErrorsSayWhatIsWrong) {
  const std::string head = "def f(a):\n    i = 0\n";
  EXPECT_TRUE(says(refusal(head + "      i = 1\n    i = 2\n"), 3, "unexpected indent"));
  EXPECT_TRUE(says(refusal(head + "  i = 1\n    i = 2\n"), 3, "indentation matches no"));
  EXPECT_TRUE(says(refusal(head + "\ti = 1\n"), 3, "tabs and spaces"));
  EXPECT_TRUE(says(refusal(head + "    print 1\n    i = 2\n"), 3, "print is a function"));
  EXPECT_TRUE(says(refusal(head + "    if a\n        i = 2\n"), 3, "expected ':'"));
  EXPECT_TRUE(says(refusal(head + "    i = 1 +\n    a\n"), 3, "not complete"));
  EXPECT_TRUE(says(refusal(head + "    i = f(1,\n    a\n"), 3, "never closed"));
  EXPECT_TRUE(says(refusal(head + "    i = f(1,\n  2 3,\n 4)\n"), 4, "unexpected '3'"));
  EXPECT_TRUE(says(refusal(head + "    i =\u00A01\n"), 3, "U+00A0"));
  EXPECT_TRUE(says(refusal(head + "    \uFF58 = 1\n"), 3, "U+FF58"));
}

TEST(SyntaxParse, BadBytesAreNamed) {
  using namespace std::string_view_literals;
  EXPECT_TRUE(says(refusal("a = 1\r\nb = '\0'"sv), 2, "NUL"));
  EXPECT_TRUE(says(refusal("a = 1\r# caf\xE9\n"), 2, "0xE9"));
  EXPECT_TRUE(says(refusal("a = '\xED\xA0\x80'"), 1, "UTF-8"));
}

TEST(SyntaxParse, DeepNestingIsRefusedBriefly) {
  constexpr int kCount = 20'000;
  for (const std::string& text :
       {repeat("(", kCount) + repeat(")", kCount), "a" + repeat("+a", kCount), "a" + repeat("**a", kCount),
        repeat("-", kCount) + "a", repeat("not ", kCount) + "a", "a" + repeat(".b", kCount),
        "a" + repeat("[0]()", kCount), repeat("lambda: ", kCount) + "a", repeat("a if b else ", kCount) + "c",
        "if a: b\n" + repeat("elif a: b\n", 2000), repeat("f'{", kCount)}) {
    const std::string message = refusal(text).render();
    EXPECT_NE(message.find("nest"), std::string::npos) << message;
    EXPECT_LT(message.size(), 500U);
  }
}

TEST(SyntaxParse, LongButFlatCodeIsAccepted) {
  EXPECT_EQ(parse_module("k.py", "a" + repeat(" or a", 5000))->body[0].value.operands.size(), 5001U);
  EXPECT_EQ(parse_module("k.py", repeat("a = ", 5000) + "1")->body[0].targets.size(), 5000U);
  EXPECT_EQ(parse_module("k.py", "a" + repeat("+a", 900))->body.size(), 1U);
}

TEST(SyntaxParse, AFunctionKeepsItsPlaceWhateverTheLineEnds) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    std::string text;
    for (const char* line : {"this is ( not Python", "class C:", "\t@first(", "1)", "", "\t@second",
                             "\tdef f(a):", "\t\t'''text", "at the margin'''", "# so is this", "\t\treturn a",
                             "\tnor ] is 'this"}) {
      text += line + end;
    }
    const auto module = parse_function("k.py", text, 3);
    const Stmt& function = module->body.at(0);
    EXPECT_EQ(function.decorators.size(), 2U);
    EXPECT_EQ(function.span.line, 7);
    EXPECT_EQ(function.body.at(0).value.text, "text\nat the margin");
    const SourceSpan returned = function.body.at(1).value.span;
    EXPECT_EQ(returned.line, 11);
    EXPECT_EQ(returned.column, 9);
    EXPECT_EQ(returned.file->line(11), "\t\treturn a");
  }
}

std::string_view written(const SourceSpan& span) {
  return span.file->line(span.line).substr(span.column, span.end_column - span.column);
}

TEST(SyntaxParse, TheFieldsOfAnFStringKeepTheirPlaces) {
  const auto module = parse_module("k.py", "x = f'''\\n{a}\r\n é {b + 1!r:>{f'{c}'}}'''");
  const std::vector<Expr>& parts = module->body[0].value.operands;
  ASSERT_EQ(parts.size(), 4U);
  EXPECT_EQ(written(parts[1].span), "{a}");
  EXPECT_EQ(parts[2].text, "\n é ");
  EXPECT_EQ(written(parts[3].operands[0].span), "b + 1");
  const Expr& format = parts[3].operands[1];
  EXPECT_EQ(written(format.span), ":>{f'{c}'}");
  EXPECT_EQ(written(format.operands[1].operands[0].operands[0].operands[0].span), "c");
}

TEST(SyntaxParse, AFieldMayHoldCommentsAndTheOuterQuotes) {
  const auto module = parse_module("k.py", "f'{a['#'] # }\n= # b\n}'");
  const std::vector<Expr>& parts = module->body[0].value.operands;
  ASSERT_EQ(parts.size(), 2U);
  EXPECT_EQ(parts[0].text, "a['#'] \n= \n");
  EXPECT_EQ(parts[1].text, "r");
}

TEST(SyntaxParse, ALambdaBecomesAFunction) {
  const auto module =
      parse_lambda("k.py", "(\r\n'é', lambda a, b=1: a +\r\n b, lambda: (", {nullptr, 2, 6, 3, 2});
  const Stmt& function = module->body.at(0);
  EXPECT_EQ(function.name, "<lambda>");
  EXPECT_EQ(written(function.parameters.at(1).span), "b");
  EXPECT_EQ(function.body.at(0).kind, Stmt::Kind::Return);
  EXPECT_EQ(written(function.body[0].value.operands.at(1).span), "b");
  EXPECT_EQ(module->file->line(3), " b, lambda: (");
  EXPECT_THROW(parse_lambda("k.py", "a + b", {nullptr, 1, 0, 1, 5}), frontend::CompileError);
}

TEST(SyntaxParse, ALineThatStartsNoFunctionIsRefused) {
  for (const int line : {0, 1, 2, 3, 5, 99}) {
    const auto parse = [&] {
      parse_function("k.py", "f = lambda: 0\ndefault = 1\n@a\nclass C: pass\n", line);
    };
    EXPECT_TRUE(says(refusal_of(parse), line, "no function definition"));
  }
}

}  // namespace
}  // namespace pyker::syntax
