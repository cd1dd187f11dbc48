#include <gtest/gtest.h>

#include "codegen/opencl/quirks/table.h"
#include "compiler/typed_kernel.h"
#include "tests/compiler/parse_ir.h"

namespace pyker::codegen {
namespace {

using abi::Driver;
using ir::Quirk;
using Kind = abi::Target;

std::string source_of(const char* text, const ir::Target& target, const abi::PassSettings& settings = {}) {
  return compiler::TypedKernel(ir::parse_module(text), {}, settings).tune_for_any_launch(target, 1).source;
}

bool has(const std::string& source, const char* part) { return source.find(part) != std::string::npos; }

TEST(Targets, AnUnknownDriverHasTheQuirksOfAll) {
  EXPECT_EQ(target_for(Kind::Any).quirks.size(), workarounds().size());
  for (const Kind kind : {Kind::Any, Kind::Cpu, Kind::Gpu}) {
    std::set<Quirk> of_known = target_for(kind, Driver::Pocl).quirks;
    of_known.merge(target_for(kind, Driver::Nvidia).quirks);
    EXPECT_EQ(target_for(kind).quirks, of_known);
  }
}

TEST(Targets, AKnownDriverHasOnlyItsOwn) {
  EXPECT_EQ(target_for(Kind::Gpu, Driver::Nvidia).quirks,
            (std::set{Quirk::DropsNegations, Quirk::MisreducesStrides}));
  EXPECT_EQ(target_for(Kind::Cpu, Driver::Pocl).quirks, target_for(Kind::Cpu).quirks);
}

TEST(Targets, AWorkaroundFollowsItsQuirk) {
  const char* text =
      "kernel k(a: int32[:], b: int32[:]):\n"
      "  i: int64 = global_id(0)\n"
      "  b[i * 1] = min(neg(a[i * 1]), b[i * 1])\n";
  EXPECT_TRUE(has(source_of(text, target_for(Kind::Gpu, Driver::Nvidia)), "+ zero"));
  EXPECT_FALSE(has(source_of(text, target_for(Kind::Gpu, Driver::Pocl)), "+ zero"));
}

TEST(Targets, OnlyAFaultyDriverTakesPowersOneLaneAtATime) {
  const char* text =
      "kernel k(a: float64[:]):\n"
      "  i: int64 = global_id(0)\n"
      "  a[i * 1] = a[i * 1] ** a[i * 1]\n";
  const abi::PassSettings settings{.vectorisation = abi::Vectorisation::IfLegal};
  EXPECT_TRUE(
      has(source_of(text, target_for(Kind::Cpu, Driver::Pocl), settings), "lanes_each_pow_double16("));
  const std::string source = source_of(text, {Kind::Cpu, 8}, settings);
  EXPECT_TRUE(has(source, "pow(lanes_load_double8("));
  EXPECT_FALSE(has(source, "lanes_each"));
}

}  // namespace
}  // namespace pyker::codegen
