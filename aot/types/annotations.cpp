#include "aot/types/annotations.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "aot/errors.h"
#include "frontend/diagnostic.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/syntax/parse.h"

namespace pyker::aot {
namespace {

using abi::ArgumentType;
using abi::DType;
using syntax::Expr;

constexpr std::size_t kMaxRank = 64;
constexpr const char* kExamples =
    "types look like int, float, bool, float32, uint8[:], float64[:, :] and int32[()]";

std::optional<ArgumentType> scalar_named(std::string_view name) {
  if (name == "int") return ArgumentType{.dtype = DType::Int64, .weak = true};
  if (name == "float") return ArgumentType{.dtype = DType::Float64, .weak = true};
  if (name == "bool") return ArgumentType{.dtype = DType::Bool, .weak = true};
  if (name == "complex") return ArgumentType{.dtype = DType::Complex128, .weak = true};
  const std::optional<DType> dtype = abi::dtype_named(name == "bool_" ? "bool" : name);
  if (!dtype) return std::nullopt;
  return ArgumentType{.dtype = *dtype};
}

ArgumentType real_scalar(const ArgumentType& type, const Expr& written) {
  if (abi::is_complex(type.dtype)) {
    frontend::refuse(written.span, "a compiled package cannot take a complex scalar",
                     "take its two parts, or an array such as complex64[()]");
  }
  return type;
}

/// The array type `element[axes]`.
ArgumentType array_of(const ArgumentType& element, const Expr& axes) {
  const auto is_whole_axis = [](const Expr& axis) {
    return axis.kind == Expr::Kind::Slice && std::ranges::none_of(axis.operands, &Expr::present);
  };
  const bool is_tuple = axes.kind == Expr::Kind::Tuple;
  if (is_tuple ? axes.operands.size() > kMaxRank || !std::ranges::all_of(axes.operands, is_whole_axis)
               : !is_whole_axis(axes)) {
    frontend::refuse(axes.span, "an array type has one ':' for each axis", kExamples);
  }
  return {element.dtype, is_tuple ? static_cast<int>(axes.operands.size()) : 1};
}

ArgumentType signature_type(const Expr& written) {
  const bool is_array = written.kind == Expr::Kind::Subscript;
  const Expr& name = is_array ? written.operands[0] : written;
  const bool is_name = name.kind == Expr::Kind::Name || name.kind == Expr::Kind::Attribute;
  const std::optional<ArgumentType> scalar = is_name ? scalar_named(name.text) : std::nullopt;
  if (!scalar)
    frontend::refuse(name.span, is_name ? fmt::format("'{}' is not a type", name.text) : "expected a type");
  return is_array ? array_of(*scalar, written.operands[1]) : real_scalar(*scalar, written);
}

/// In Python a scalar of one of Cython's types is Python's own, but a memoryview has the C type.
Annotation cython_annotation(const std::string& name, const Expr* axes) {
  static const std::map<std::string_view, DType> kTypes{
      {"bint", DType::Bool},        {"char", DType::Int8},        {"uchar", DType::UInt8},
      {"short", DType::Int16},      {"ushort", DType::UInt16},    {"int", DType::Int32},
      {"uint", DType::UInt32},      {"long", DType::Int64},       {"ulong", DType::UInt64},
      {"longlong", DType::Int64},   {"ulonglong", DType::UInt64}, {"size_t", DType::UInt64},
      {"Py_ssize_t", DType::Int64}, {"float", DType::Float32},    {"double", DType::Float64}};
  const auto found = kTypes.find(name);
  if (found == kTypes.end()) return {.is_array = axes != nullptr};
  const DType type = found->second;
  if (axes == nullptr)
    return {scalar_named(type == DType::Bool ? "bool" : abi::is_float(type) ? "float" : "int")};
  return {ArgumentType{type, axes->kind == Expr::Kind::Tuple ? static_cast<int>(axes->operands.size()) : 1},
          true};
}

Annotation annotation_of(FileEnvironment& environment, ScopedExpr annotation, const std::string& parameter) {
  if (const auto named = environment.resolve(annotation);
      named && named->kind == frontend::Object::Kind::Class)
    return {.obstacle = fmt::format("'{}' is of the class {}", parameter, named->name)};
  const auto [written, scope] = environment.expand_alias(annotation);
  const bool is_array = written->kind == Expr::Kind::Subscript;
  const ScopedExpr base{is_array ? written->operands.data() : written, scope};
  std::string name = environment.library_name(base);
  // A quoted annotation may say `pk` or `np` without importing them.
  if (base.expression->kind == Expr::Kind::Attribute) {
    const Expr& holder = base.expression->operands[0];
    if (environment.library_name({&holder, scope}) == "cython")
      return cython_annotation(base.expression->text, is_array ? &written->operands[1] : nullptr);
    const std::string module = holder.text == "np"                             ? "numpy."
                               : holder.text == "pk" || holder.text == "pyker" ? "pyker."
                                                                               : "";
    if (!module.empty() && !environment.resolve({&holder, scope})) name = module + base.expression->text;
  }
  // A package is compiled before the value is known, so it is an argument like any other.
  if (name == "pyker.const") return {.is_const = true};

  const std::string_view last = std::string_view(name).substr(name.rfind('.') + 1);
  if (last == "ndarray") return {.is_array = true};
  if (last == "NDArray") {
    const std::string element = is_array ? environment.library_name({&written->operands[1], scope}) : "";
    const auto type = scalar_named(std::string_view(element).substr(element.rfind('.') + 1));
    const ScopedExpr inner{is_array ? &written->operands[1] : written, scope};
    const std::optional<frontend::Object> named =
        is_array && element.empty() ? environment.resolve(inner) : std::nullopt;
    if (named && named->kind == frontend::Object::Kind::DType)
      return {.is_array = true, .element = named->type.dtype};
    if (named && named->kind == frontend::Object::Kind::Unsupported &&
        environment.decorator_name(inner) != "typing.TypeVar")
      return {.obstacle = fmt::format("the dtype '{}' may be that of records", inner.expression->text)};
    return {.is_array = true, .element = type ? std::optional(type->dtype) : std::nullopt};
  }

  const std::optional<ArgumentType> scalar = scalar_named(last);
  if (scalar)
    return {is_array ? array_of(*scalar, written->operands[1]) : real_scalar(*scalar, *written), is_array};
  if (frontend::is_vector_type(name)) {
    frontend::refuse(
        base.expression->span, "a compiled package cannot take a vector type",
        "annotate a plain array with one more axis, such as pk.float32[:, :], and write pk.float4(a[i])");
  }
  if (name.starts_with("pyker.")) {
    frontend::refuse(base.expression->span, fmt::format("{} is not a type that a kernel can take", name),
                     kExamples);
  }
  return {};
}

}  // namespace

Annotation read_annotation(FileEnvironment& environment, int function, const syntax::Parameter& parameter) {
  const ScopedExpr annotation{&parameter.annotation, environment.definition_scope(function)};
  const Expr& written = *environment.expand_alias(annotation).expression;
  if (written.kind != Expr::Kind::String) return annotation_of(environment, annotation, parameter.name);

  std::shared_ptr<const syntax::Module> parsed;
  try {
    parsed = syntax::parse_expression("<annotation>", written.text);
    return annotation_of(environment, {&parsed->body[0].value, environment.final_scope(annotation.scope)},
                         parameter.name);
  } catch (const frontend::CompileError& error) {
    if (!parsed) return {};  // It is prose.
    frontend::refuse(parameter.annotation.span, error.diagnostics()[0].message, kExamples);
  }
}

GivenSignature parse_signature(const std::string& text) {
  try {
    const auto parsed = syntax::parse_expression("--signature", text);
    const Expr& call = parsed->body[0].value;
    if (call.kind != Expr::Kind::Call || call.operands[0].kind != Expr::Kind::Name) {
      frontend::refuse(call.span, "expected a kernel's name, then its types in brackets");
    }
    GivenSignature signature{text, call.operands[0].text, {}};
    std::transform(call.operands.begin() + 1, call.operands.end(), std::back_inserter(signature.types),
                   signature_type);
    return signature;
  } catch (const frontend::CompileError& error) {
    throw UsageError(fmt::format("--signature '{}': {}\nnote: write NAME(TYPE, ...); {}", text,
                                 error.diagnostics()[0].message, kExamples));
  }
}

DType parse_dtype(const std::string& text) {
  if (const std::optional<ArgumentType> type = scalar_named(text)) return type->dtype;
  throw UsageError(
      fmt::format("--dtype '{}' is not a type\nnote: choose bool, int8, int16, int32, int64, uint8, "
                  "uint16, uint32, uint64, float16, float32, float64, complex64 or complex128",
                  text));
}

}  // namespace pyker::aot
