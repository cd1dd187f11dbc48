#include "codegen/opencl/helpers.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/opencl/expressions.h"

namespace pyker::codegen {
namespace {

using abi::DType;
constexpr auto kNone = std::string_view::npos;

struct Template {
  std::string_view name;
  std::string_view prototype;
  std::string_view body;
  /// From the comment on.
  std::string_view text;
};

const std::map<std::string_view, Template>& templates() {
  static const auto& all = *new auto([] {
    std::map<std::string_view, Template> by_key;
    for (std::string_view file : template_texts()) {
      for (auto start = file.find("// ["); start != kNone; start = file.find("// [", start + 1)) {
        const auto comment = file.find(']', start) + 1;
        Template& found = by_key[file.substr(start + 4, comment - start - 5)];
        found.text = file.substr(comment, file.find("\n}\n", start) + 3 - comment);
        found.body = found.text.substr(found.text.find("\n{"));
        const auto heading = found.text.find("\nstatic ") + 1;
        found.prototype = found.text.substr(heading, found.text.size() - found.body.size() - heading);
        found.name = found.prototype.substr(0, found.prototype.rfind('('));
        found.name.remove_prefix(found.name.rfind(' ') + 1);
      }
    }
    return by_key;
  }());
  return all;
}

std::string fill_in(std::string_view text, const Helpers::Words& words, int lanes) {
  std::string filled;
  for (auto mark = text.find('$'); mark != kNone; mark = text.find('$')) {
    const auto end = std::min(text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", mark + 1), text.size());
    const std::string& word = words.at(text.substr(mark + 1, end - mark - 1));
    filled += text.substr(0, mark);
    text.remove_prefix(end);
    if (!text.starts_with('{')) {
      filled += word;
      continue;
    }
    const std::string pattern = fill_in(text.substr(1, text.find('}') - 1), words, lanes);
    text.remove_prefix(text.find('}') + 1);
    for (int lane = 0; lane < lanes; ++lane) {
      if (lane > 0) filled += word;
      std::ranges::replace_copy(pattern, std::back_inserter(filled), '#', "0123456789abcdef"[lane]);
    }
  }
  return filled += text;
}

struct Atomic {
  ir::AtomicOp op;
  std::string_view name;
  /// The new value.
  std::string_view update;
  /// OpenCL C has it for integers of 32 bits up to so many.
  int most_bits = 0;
};

constexpr Atomic kAtomics[] = {
    {ir::AtomicOp::Add, "add", "old + value", 64},
    {ir::AtomicOp::Sub, "sub", "old - value", 64},
    {ir::AtomicOp::Min, "min", "value < old ? value : old", 32},
    {ir::AtomicOp::Max, "max", "value > old ? value : old", 32},
    {ir::AtomicOp::And, "and", "old & value", 32},
    {ir::AtomicOp::Or, "or", "old | value", 32},
    {ir::AtomicOp::Xor, "xor", "old ^ value", 32},
    {ir::AtomicOp::Exchange, "xchg", "", 64},
    {ir::AtomicOp::CompareExchange, "cmpxchg", "", 64},
    {ir::AtomicOp::Multiply, "multiply", "old * value"},
    {ir::AtomicOp::Minimum, "minimum", "value < old || value != value ? value : old"},
    {ir::AtomicOp::Maximum, "maximum", "value > old || value != value ? value : old"},
};

}  // namespace

std::string under_macro(std::string_view macro, const std::string& text) {
  return macro.empty() ? "\n" + text : fmt::format("\n#ifdef {}\n{}#endif\n", macro, text);
}

std::string Helpers::name_of(const ir::Builtin& builtin, ir::Type type) {
  // Python's own ints are the common case, and keep the short name.
  return std::string(builtin.spelling) + (type == ir::Type(DType::Int64) ? "" : "_" + type_name(type));
}

bool Helpers::has(const std::string& name) const {
  return std::ranges::count(declared_, name, &Declared::name) > 0;
}

void Helpers::add(std::string name, std::string prototype, const std::string& text) {
  const char* extension = text.find("double") != kNone  ? "cl_khr_fp64"
                          : text.find("atom_") != kNone ? "cl_khr_int64_base_atomics"
                                                        : "";
  definitions_ += under_macro(extension, text);
  declared_.push_back({std::move(name), std::move(prototype)});
}

bool Helpers::want(const std::string& name) {
  const auto known = std::ranges::find(declared_, name, &Declared::name);
  if (known != declared_.end()) known->is_wanted = true;
  return known != declared_.end();
}

std::string Helpers::instantiate(std::string_view key, ir::Type type, Words words) {
  // A mask's lane is an int.
  if (type.element == DType::Bool) type.element = DType::Int32;
  const Template& chosen = templates().at(key);
  words.insert({{"T", type_name(type)},
                {"S", type_name(type.element)},
                {"N", std::to_string(type.lanes)},
                {"EACH", ", "},
                {"OR", " | "}});
  std::string name = fill_in(chosen.name, words, type.lanes);
  if (want(name)) return name;
  for (const auto& [other_key, other] : templates()) {
    if (chosen.body.find(std::string(other.name) + '(') != kNone) instantiate(other_key, type, words);
  }
  add(name, fill_in(chosen.prototype, words, type.lanes), "//" + fill_in(chosen.text, words, type.lanes));
  return name;
}

std::string Helpers::builtin(const ir::Builtin& builtin, ir::Type type, const ir::Target& target) {
  const std::string_view spelling = builtin.spelling;
  if (type.lanes > 1) {
    constexpr std::string_view kPeriodic[] = {"sin", "cos", "tan", "native_sin", "native_cos"};
    if (spelling.starts_with("as_")) return fmt::format("{}{}", spelling, type.lanes);
    if (!target.has_vector_form(builtin, type.element)) return scalarised("each", builtin, type);
    if (target.has(ir::Quirk::HugeAngleSpoilsVector) && std::ranges::count(kPeriodic, spelling) > 0)
      return scalarised("periodic", builtin, type);
  }
  if (std::string name = name_of(builtin, type); want(name)) return name;
  return templates().contains(spelling) ? instantiate(spelling, type) : std::string(spelling);
}

std::string Helpers::scalarised(std::string_view key, const ir::Builtin& called, ir::Type type) {
  Words words{{"NAME", std::string(called.spelling)},
              {"FUNCTION", builtin(called, type.element, {})},
              {"RESULT", type_name({called.result.value_or(type.element), type.lanes})},
              // Those on floats are long, and a copy at each call would slow the build.
              {"ATTRIBUTE", abi::is_float(type.element) ? "__attribute__((noinline)) " : ""}};
  for (const char letter : std::string_view("xyz").substr(0, called.arity)) {
    words["PARAMETERS"] += fmt::format("{}{} {}", letter == 'x' ? "" : ", ", type_name(type), letter);
    words["ARGUMENTS"] += fmt::format("{}{}.s#", letter == 'x' ? "" : ", ", letter);
  }
  return instantiate(key, type, std::move(words));
}

std::string Helpers::atomic(ir::AtomicOp op, DType type, bool is_local) {
  const Atomic& row = *std::ranges::find(kAtomics, op, &Atomic::op);
  const int bits = 8 * abi::size_of(type);
  const std::string family = bits == 64 ? "atom" : "atomic";
  if (abi::is_integer(type) && bits >= 32 && bits <= row.most_bits)
    return fmt::format("{}_{}", family, row.name);
  const std::string word = bits == 64 ? "ulong" : "uint";
  // A signed product must wrap.
  const std::string cast = op == ir::AtomicOp::Multiply && abi::is_integer(type) ? "(" + word + ")" : "";
  return instantiate(row.update.empty() ? row.name
                     : bits < 32        ? "update_in_word"
                                        : "update",
                     type == DType::Bool ? DType::UInt8 : type,
                     {{"OP", std::string(row.name)},
                      {"SPACE", is_local ? "local" : "global"},
                      {"FAMILY", family},
                      {"WORD", word},
                      {"UPDATE", cast + std::string(row.update)}});
}

std::string Helpers::take_prototypes() {
  std::string text;
  for (Declared& each : declared_) {
    if (std::exchange(each.is_wanted, false)) text += each.prototype + ";\n";
  }
  return text;
}

}  // namespace pyker::codegen
