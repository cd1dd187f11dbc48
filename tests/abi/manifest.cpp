#include "abi/manifest.h"

#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <limits>

namespace pyker::abi {
namespace {

Formula constant(Scalar value) { return {.type = value.type(), .constant = value}; }

Formula input(Input::Kind kind, int argument = 0, int axis = 0, DType type = DType::Int64) {
  return {.kind = Formula::Kind::Input, .type = type, .input = {kind, argument, axis}};
}

Formula operation(Op op, DType type, std::vector<Formula> operands) {
  return {.kind = Formula::Kind::Operation, .type = type, .op = op, .operands = std::move(operands)};
}

Manifest sample(const Formula& value = input(Input::Kind::Shape, 0, 1)) {
  const EntryPoint plain{.name = "scale",
                         .parameters = {{Parameter::Kind::Buffer, "a"},
                                        {Parameter::Kind::Value, "n", 0, value},
                                        {Parameter::Kind::ErrorSlot, "error"}},
                         .error_sites = {{"IndexError", "index {0}", "k.py", 7, "a[\"é\"] \\"}}};
  EntryPoint tuned = plain;
  tuned.name = "scale_gpu";
  tuned.target = Target::Gpu;
  tuned.guards = {operation(Op::Not, DType::Bool, {input(Input::Kind::Overlap, 0, 2, DType::Bool)})};
  tuned.global_size = {input(Input::Kind::GlobalSize, 0, 2)};
  tuned.local_size = {input(Input::Kind::MaxGroupSize)};
  const Signature signature{{{"a", {DType::Float32, 2}, true, true},
                             {"x", {DType::Float64, ArgumentType::kScalar, true}},
                             {"b", {DType::Bool, 0}, true, false}}};
  const Specialisation specialisation{signature, {input(Input::Kind::Size)}, {}, {}, {plain, tuned}};
  return {"pyker 1", "k.py", {{"scale", "scale.cl", {specialisation}}}};
}

Formula round_trip(const Formula& formula) {
  const Manifest read = read_manifest(write_manifest(sample(formula)));
  return read.kernels[0].specialisations[0].entry_points[0].parameters[1].value;
}

std::string complaint(const std::string& json) {
  try {
    read_manifest(json);
  } catch (const ManifestError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Manifest, ReadsBackWhatItWrote) {
  const std::string text = write_manifest(sample());
  EXPECT_EQ(write_manifest(read_manifest(text)), text);
  EXPECT_NE(text.find(R"({"name": "n", "type": "long", "kind": "value", "value": ["shape", "a", 1]})"),
            std::string::npos);
}

TEST(Manifest, ConstantsAreExact) {
  using Double = std::numeric_limits<double>;
  for (const Scalar& value :
       {Scalar::boolean(true), Scalar::integer(-7), Scalar::integer(-128, DType::Int8),
        Scalar::integer(-1, DType::UInt64), Scalar::integer(std::numeric_limits<std::int64_t>::min()),
        Scalar::real(0.1), Scalar::real(-0.0), Scalar::real(0.1, DType::Float32),
        Scalar::real(Double::denorm_min()), Scalar::real(-Double::infinity()),
        Scalar::real(Double::quiet_NaN(), DType::Float32),
        Scalar::real(std::bit_cast<double>(0xFFF8000000000123))}) {
    EXPECT_EQ(round_trip(constant(value)), constant(value));
  }
}

TEST(Manifest, EveryKindOfFormulaSurvives) {
  const Formula x = input(Input::Kind::Scalar, 1, 0, DType::Float64);
  const Formula power{
      .kind = Formula::Kind::Math, .type = DType::Float64, .function = "pow", .operands = {x, x}};
  const Formula choice{.kind = Formula::Kind::Select,
                       .type = DType::Float64,
                       .operands = {operation(Op::Less, DType::Bool, {x, power}), x, power}};
  const Formula cast{.kind = Formula::Kind::Cast, .type = DType::UInt8, .operands = {choice}};
  EXPECT_EQ(round_trip(cast), cast);
}

TEST(Manifest, DamageIsNamed) {
  const std::string shape = R"(["shape", "a", 1])";
  std::string deep;
  for (int level = 0; level < 50'000; ++level) deep += R"(["neg", )";
  const std::vector<std::array<std::string, 3>> cases{
      {R"("version": 1)", R"("version": 99)", "newer pyker"},
      {R"("version": 1)", R"("version": "1")", "version must be an integer"},
      {"scale.cl", "../scale.cl", "kernels[0].file must name a .cl file"},
      {"float32", "float31", "arguments[0].dtype is not a dtype"},
      {R"("name": "x")", R"("name": "a")", "one name twice"},
      {R"("guards")", R"("guard")", "has no \"guards\""},
      {R"("argument": "a")", R"("argument": "x")", "must name an array"},
      {R"("bytes": 24)", R"("bytes": 8)", "wrong size"},
      {R"("long")", R"("int")", "not the type"},
      {R"([["size", "a"]])", "[1, 1, 1, 1]", "too many dimensions"},
      {R"([["size", "a"]])", "[true]", "must have the type int64"},
      {shape, R"(["shape", "a", 2])", "axis that does not exist"},
      {shape, R"(["shape", "c", 0])", "names no argument"},
      {shape, R"(["scalar", "a"])", "must name a scalar"},
      {shape, R"(["max_group_size"])", "only in an entry point's sizes"},
      {shape, R"(["+", 1])", "too few items"},
      {shape, R"(["+", 1, 2, 3])", "too many items"},
      {shape, R"(["+", 1, true])", "must have the type int64"},
      {shape, R"(["and", 1, 1])", "wrong type"},
      {shape, R"(["math", "int64", "system", 1])", "unknown function"},
      {shape, R"(["constant", "int8", "200"])", "not a valid constant"},
      {shape, "18446744073709551615", "not a valid constant"},
      {shape, "1e999", "too large"},
      {shape, deep + "1" + std::string(50'000, ']'), "nested too deeply"},
  };
  for (const auto& [good, bad, expected] : cases) {
    std::string text = write_manifest(sample());
    const std::string message = complaint(text.replace(text.find(good), good.size(), bad));
    EXPECT_NE(message.find(expected), std::string::npos) << message;
  }
}

/// A kernel that prints, and has arrays of its own.
Manifest sample_with_log() {
  const EntryPoint plain{
      .name = "show",
      .parameters = {{Parameter::Kind::Buffer, "z", 0},
                     {Parameter::Kind::Buffer, "h", 1},
                     {Parameter::Kind::Buffer, "log", 2},
                     {Parameter::Kind::Local, "tile", 0, input(Input::Kind::LocalSize, 0, 1), DType::Int16},
                     {Parameter::Kind::Scratch, "work", 0, input(Input::Kind::GroupCount, 0, 2),
                      DType::Float32}},
      .needs_64_bit_atomics = true,
      .local_bytes = 96};
  const Signature signature{
      {{"z", {DType::Complex64, 1}}, {"h", {DType::Float16, 2}}, {"<log>", {DType::Int64, 1}}},
      true,
      {2, 64, {R"(["print", [["text", "é"]], " ", "\u000a"])"}}};
  return {"pyker 1", "k.py", {{"show", "show.cl", {{signature, {}, {}, {}, {plain}}}}}};
}

TEST(Manifest, TheLogAndAKernelsOwnArraysSurvive) {
  const Manifest written = sample_with_log();
  const Manifest read = read_manifest(write_manifest(written));
  const Specialisation& before = written.kernels[0].specialisations[0];
  const Specialisation& after = read.kernels[0].specialisations[0];
  EXPECT_EQ(after.signature.log.argument, 2);
  EXPECT_EQ(after.signature.log.words, 64);
  EXPECT_EQ(after.signature.log.sites, before.signature.log.sites);
  EXPECT_EQ(after.signature.arguments[0].type.dtype, DType::Complex64);
  EXPECT_EQ(after.signature.arguments[1].type.dtype, DType::Float16);
  const EntryPoint& entry = after.entry_points[0];
  EXPECT_TRUE(entry.needs_64_bit_atomics);
  EXPECT_EQ(entry.local_bytes, 96);
  for (const int index : {3, 4}) {
    const Parameter& original = before.entry_points[0].parameters[index];
    EXPECT_EQ(entry.parameters[index].kind, original.kind);
    EXPECT_EQ(entry.parameters[index].element, original.element);
    EXPECT_EQ(entry.parameters[index].value, original.value);
  }
}

TEST(Manifest, DamageToTheLogAndAKernelsOwnArraysIsNamed) {
  const std::string local_size = R"(["local_size", 1])";
  const std::vector<std::array<std::string, 3>> cases{
      {R"("words": 64)", R"("words": 0)", "with some words"},
      {R"("words": 64)", R"("words": 99999999999)", "words"},
      {"\"argument\": \"<log>\",", "\"argument\": \"z\",", "must name the last argument"},
      {R"("sites")", R"("places")", "has no \"sites\""},
      {R"("local_bytes": 96)", R"("local_bytes": -1)", "local_bytes"},
      {R"("needs_64_bit_atomics": true)", R"("needs_64_bit_atomics": 1)", "needs_64_bit_atomics"},
      {"local short*", "global short*", "not the type"},
      {"global float2*", "global float*", "not the type"},
      {"global half*", "global short*", "not the type"},
      {R"("scratch")", R"("private")", "kind"},
      {local_size, "true", "must have the type int64"},
      {local_size, R"(["local_size", 3])", "axis that does not exist"},
      {local_size, R"(["cast", "complex64", 1])", "cannot be complex"},
      {local_size, R"(["constant", "complex64", "1"])", "not a valid constant"},
  };
  for (const auto& [good, bad, expected] : cases) {
    std::string text = write_manifest(sample_with_log());
    ASSERT_NE(text.find(good), std::string::npos) << good;
    const std::string message = complaint(text.replace(text.find(good), good.size(), bad));
    EXPECT_NE(message.find(expected), std::string::npos) << bad << ": " << message;
  }
}

TEST(Manifest, AnErrorsMarkersMayHaveATypeAndAFormat) {
  const auto text = [](const std::string& message) {
    return describe({"ValueError", message}, {.values = {-1, std::bit_cast<std::int64_t>(double{0.1F})}});
  };
  EXPECT_EQ(text("{0} {1:float32}"), "-1 0.1");
  EXPECT_EQ(text("{0:uint64} {1:float64:.3f}"), "18446744073709551615 0.100");
  EXPECT_EQ(text("{0:bool} {1:float32:?!}"), "True 0.1");
  EXPECT_EQ(text("{0:int64:99999999} {1:"), "-1 {1:");
  EXPECT_EQ(text("{{0} {{{0}} {{{{"), "{0} {-1} {{");
}

TEST(Manifest, ABraceInAMessageOrAReductionNeedsVersionTwo) {
  Manifest manifest = sample();
  const auto site = [](Manifest& each) -> ErrorSite& {
    return each.kernels.at(0).specialisations.at(0).entry_points.at(0).error_sites.at(0);
  };
  EXPECT_NE(write_manifest(manifest).find(R"("version": 1)"), std::string::npos);
  Manifest with_reduction = sample();
  with_reduction.kernels[0].specialisations[0].results = R"([["replaced", ["a"], 1]])";
  EXPECT_NE(write_manifest(with_reduction).find(R"("version": 2)"), std::string::npos);
  site(manifest) = {"ValueError", "{{a}} {{{0}}"};
  std::string text = write_manifest(manifest);
  const auto message = [&] {
    Manifest read = read_manifest(text);
    return describe(site(read), {.values = {7, 0}});
  };
  EXPECT_EQ(message(), "{a}} {7}");
  const std::string_view version = R"("version": 2)";
  text.replace(text.find(version), version.size(), R"("version": 1)");
  EXPECT_EQ(message(), "{{a}} {{7}");
}

TEST(Manifest, EveryTruncationIsRefused) {
  const std::string text = write_manifest(sample());
  for (std::size_t length = 0; length < text.size() - 1; length += 7) {
    EXPECT_NE(complaint(text.substr(0, length)).find("damaged"), std::string::npos) << length;
  }
}

}  // namespace
}  // namespace pyker::abi
