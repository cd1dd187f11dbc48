// The support functions for loops whose iterations run in the lanes of vectors.
#include <fmt/format.h>

#include <algorithm>

#include "codegen/opencl/expressions.h"
#include "codegen/opencl/helpers.h"

namespace pyker::codegen {
namespace {

using abi::DType;

/// {T} is the vector's type and {S} its element's, {L} the number of lanes, {A} the address space, {I} the
/// type of an index, and {helper} the function that does the same for any mask.
struct Recipe {
  std::string_view job;
  std::string_view comment;
  std::string_view result;
  std::string_view parameters;
  std::string_view body;
  std::string_view helper;
};

constexpr Recipe kRecipes[] = {
    {"any", "Whether the mask has a true lane.", "bool", "{T} mask", "    return any(mask);\n"},
    {"first", "The first true lane.", "int", "{T} mask",
     "    {T} bits = mask & (({T})(1) << (31 - ({T})({numbers})));\n"
     "    return clz({bits});\n"},
    {"pick", "One lane of a vector.", "{S}", "{T} vector, int lane",
     "    {S} values[{L}];\n"
     "    vstore{L}(vector, 0, values);\n"
     "    return values[lane];\n"},
    {"read", "As vload, which PoCL does in small pieces.", "{T}", "{A} const {S}* first",
     "    struct __attribute__((packed, aligned(sizeof({S})))) row {{ {T} lanes; }};\n"
     "    return (({A} const struct row*)first)->lanes;\n"},
    {"write", "As vstore, which PoCL does in small pieces.", "void", "{A} {S}* first, {T} vector",
     "    struct __attribute__((packed, aligned(sizeof({S})))) row {{ {T} lanes; }};\n"
     "    (({A} struct row*)first)->lanes = vector;\n"},
    {"load", "Neighbouring elements, for the lanes of the mask.", "{T}",
     "{A} const {S}* array, long first, int{L} mask",
     "    if (!{any_lane}(~mask)) return {read}(array + first);\n"
     "    return {helper}(array, first + (long{L})({numbers}), mask);\n",
     "gather_some"},
    {"gather", "An element for each lane of the mask.", "{T}", "{A} const {S}* array, {I}{L} at, int{L} mask",
     "    if (!{any_lane}(~mask)) return ({T})({elements});\n"
     "    return {helper}(array, convert_long{L}(at), mask);\n",
     "gather_some"},
    {"store", "To neighbouring elements, from the lanes of the mask.", "void",
     "{A} {S}* array, long first, int{L} mask, {T} vector",
     "    if (!{any_lane}(~mask)) {write}(array + first, vector);\n"
     "    else {helper}(array, first + (long{L})({numbers}), mask, vector);\n",
     "scatter_some"},
    {"scatter", "To an element for each lane of the mask.", "void",
     "{A} {S}* array, {I}{L} at, int{L} mask, {T} vector",
     "    if (!{any_lane}(~mask)) {stores};\n"
     "    else {helper}(array, convert_long{L}(at), mask, vector);\n",
     "scatter_some"},
    {"gather_some", "An idle lane loads what a running one does.", "__attribute__((noinline)) {T}",
     "{A} const {S}* array, long{L} at, int{L} mask",
     "    if (!{any_lane}(mask)) return 0;\n"
     "    long places[{L}];\n"
     "    vstore{L}(at, 0, places);\n"
     "    at = convert_long{L}(mask) ? at : places[{first_lane}(mask)];\n"
     "    return ({T})({elements});\n"},
    {"scatter_some", "Kept apart, so that its callers are small.", "__attribute__((noinline)) void",
     "{A} {S}* array, long{L} at, int{L} mask, {T} vector",
     "    {S} values[{L}];\n"
     "    long places[{L}];\n"
     "    int on[{L}];\n"
     "    vstore{L}(vector, 0, values);\n"
     "    vstore{L}(at, 0, places);\n"
     "    vstore{L}(mask, 0, on);\n"
     "    for (int lane = 0; lane < {L}; lane++) {{\n"
     "        if (on[lane]) array[places[lane]] = values[lane];\n"
     "    }}\n"},
};

/// The pattern for each lane, in which {0:x} is the lane's digit.
std::string for_each_lane(const std::string& pattern, int lanes, const char* separator = ", ") {
  std::string text;
  for (int lane = 0; lane < lanes; ++lane)
    text += (lane > 0 ? separator : "") + fmt::format(fmt::runtime(pattern), lane);
  return text;
}

}  // namespace

std::string Support::on_lanes(std::string_view job, ir::Type type, std::string_view space, DType index) {
  if (type.element == DType::Bool) type.element = DType::Int32;
  std::string name =
      fmt::format("lanes_{}_{}{}{}", job, type_name(type), space == "private" ? "_private" : "",
                  index == DType::Int32 ? "_by_int" : "");
  if (want(name)) return name;
  const Recipe& recipe = *std::ranges::find(kRecipes, job, &Recipe::job);
  const auto if_used = [&](std::string_view marker, std::string_view other, ir::Type its_type,
                           std::string_view its_space) {
    return recipe.body.find(marker) != std::string_view::npos ? on_lanes(other, its_type, its_space) : "";
  };
  const std::string any_lane = if_used("{any_lane}", "any", {DType::Bool, type.lanes}, "");
  const std::string first_lane = if_used("{first_lane}", "first", {DType::Bool, type.lanes}, "");
  const std::string helper = if_used("{helper}", recipe.helper, type, space);
  const std::string read = if_used("{read}", "read", type, space);
  const std::string write = if_used("{write}", "write", type, space);
  const auto fill_in = [&](std::string_view text) {
    return fmt::format(fmt::runtime(text), fmt::arg("T", type_name(type)),
                       fmt::arg("S", type_name(type.element)), fmt::arg("L", type.lanes),
                       fmt::arg("A", space), fmt::arg("I", type_name(index)), fmt::arg("any_lane", any_lane),
                       fmt::arg("helper", helper), fmt::arg("read", read), fmt::arg("write", write),
                       fmt::arg("first_lane", first_lane),
                       fmt::arg("bits", for_each_lane("bits.s{0:x}", type.lanes, " | ")),
                       fmt::arg("numbers", for_each_lane("{0}", type.lanes)),
                       fmt::arg("elements", for_each_lane("array[at.s{0:x}]", type.lanes)),
                       fmt::arg("stores", for_each_lane("array[at.s{0:x}] = vector.s{0:x}", type.lanes)));
  };
  functions_.push_back(
      {name, fmt::format("static {} {}({})", fill_in(recipe.result), name, fill_in(recipe.parameters)),
       fill_in(recipe.body), recipe.comment, extension_for(type.element)});
  return name;
}

std::string Support::name_on_vectors(const ir::Builtin& builtin, ir::Type type) {
  constexpr std::string_view kPeriodic[] = {"sin", "cos", "tan", "native_sin", "native_cos"};
  const std::string_view spelling = builtin.spelling;
  if (spelling.starts_with("as_")) return fmt::format("{}{}", spelling, type.lanes);
  if (spelling == "erf") return erf_on_vectors(type);
  if (!ir::works_on_vectors(builtin, type.element)) return lane_by_lane(builtin, type);
  if (std::ranges::count(kPeriodic, spelling) == 0) return name_for(spelling, type);

  const std::string vector = type_name(type);
  std::string name = fmt::format("lanes_{}_{}", spelling, vector);
  if (want(name)) return name;
  const std::string body = fmt::format(
      "    {0} result = {1}(fabs(x) < 0x1p23f ? x : 0);\n"
      "    if (all(fabs(x) < 0x1p23f)) return result;\n"
      "    return fabs(x) < 0x1p23f ? result : {2}(x);\n",
      vector, spelling, lane_by_lane(builtin, type));
  functions_.push_back({name, fmt::format("static {0} {1}({0} x)", vector, name), body,
                        "With PoCL, one huge lane would spoil the others.", extension_for(type.element)});
  return name;
}

std::string Support::lane_by_lane(const ir::Builtin& builtin, ir::Type type) {
  const std::string vector = type_name(type);
  std::string name = fmt::format("each_{}_{}", builtin.spelling, vector);
  if (want(name)) return name;
  const std::string result = type_name({builtin.result.value_or(type.element), type.lanes});
  std::string parameters;
  std::string arguments;
  for (const char letter : std::string_view("xyz").substr(0, builtin.arity)) {
    parameters += fmt::format("{}{} {}", letter == 'x' ? "" : ", ", vector, letter);
    arguments += fmt::format("{}{}.s{{0:x}}", letter == 'x' ? "" : ", ", letter);
  }
  const std::string call = fmt::format("{}({})", name_for(builtin.spelling, type.element), arguments);
  // Those on floats are long, and a copy at each call would slow the build.
  const char* attribute = abi::is_float(type.element) ? "__attribute__((noinline)) " : "";
  functions_.push_back({name, fmt::format("static {}{} {}({})", attribute, result, name, parameters),
                        fmt::format("    return ({})({});\n", result, for_each_lane(call, type.lanes)),
                        "One lane at a time.", extension_for(type.element)});
  return name;
}

}  // namespace pyker::codegen
