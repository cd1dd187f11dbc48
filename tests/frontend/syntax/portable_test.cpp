// What the parser takes from the system's libraries must be the same on every system.
#include <gtest/gtest.h>

#include <limits>

#include "frontend/syntax/parse.h"

namespace pyker::syntax {
namespace {

TEST(Portable, FloatsAreCorrectlyRounded) {
  const std::pair<const char*, double> cases[] = {
      {"0.1", 0.1},
      {"5.", 5},
      {".5E+1", 5},
      {"1_0.2_5e-0_1j", 1.025},
      {"1e23", 1e23},
      {"9007199254740993.0", 0x1p53},
      {"9007199254740993.00000000000000000000001", 0x1p53 + 2},
      {"2.2250738585072011e-308", 0x0.fffffffffffffp-1022},
      {"2.5e-324", 0x1p-1074},
      {"1.7976931348623158e308", std::numeric_limits<double>::max()},
      {"1.5e99999999999999999999", std::numeric_limits<double>::infinity()},
      {"1.5e-99999999999999999999", 0},
      {"0.0e4294967297", 0},
  };
  for (const auto& [text, value] : cases)
    EXPECT_EQ(parse_expression("k.py", text)->body[0].value.real, value) << text;
}

}  // namespace
}  // namespace pyker::syntax
