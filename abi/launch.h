// The launch description: all that a host must know to call generated OpenCL C.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "abi/formula.h"

namespace pyker::abi {

/// The type of a number or an array, as a Python caller sees it.
struct ArgumentType {
  static constexpr int kScalar = -1;

  DType dtype = DType::Float64;
  int rank = kScalar;
  /// A Python bool, int or float, which takes its type from the NumPy value that it meets (NEP 50).
  bool weak = false;

  bool is_array() const { return rank != kScalar; }
  bool operator==(const ArgumentType&) const = default;
};

/// As an annotation would give it: "int", "float32", "float32[:, :]", "float32[()]".
std::string to_string(const ArgumentType& type);

/// A value that the caller supplies. Formulas and parameters refer to these by position.
struct Argument {
  std::string name;
  ArgumentType type;
  bool read = false;     // The kernel may load elements of this array.
  bool written = false;  // The kernel may store elements of this array.
};

/// One parameter of an OpenCL C kernel function.
struct Parameter {
  enum class Kind : std::uint8_t {
    Buffer,     // The buffer that holds the array `argument`.
    Value,      // `value`, passed as `storage_name_of(value.type)`.
    ErrorSlot,  // A buffer that holds one zeroed ErrorRecord.
    Local,      // `value` bytes of local memory, for elements of the type `element`.
    Scratch,    // A buffer of `value` bytes with any contents, likewise.
    Struct,     // A struct that holds the `value` of each member.
    Records,    // A buffer of structs in C order, which hold the elements of each member's `argument`.
  };

  struct Member {
    /// In bytes, from the start of the struct.
    std::int64_t offset = 0;
    Formula value;
    int argument = 0;
    /// The array's last axes, which lie inside one struct.
    std::vector<std::int64_t> lengths;
  };

  /// A struct's type.
  struct Layout {
    std::string name;
    std::int64_t bytes = 0;
    std::vector<Member> members;
  };

  Kind kind = Kind::Value;
  std::string name;
  int argument = 0;
  Formula value;
  DType element = DType::UInt8;
  Layout layout;
};

/// The contents of the error slot. The first item to fail claims it by compare-and-swap on `site`.
struct ErrorRecord {
  std::int32_t site = 0;  // 0 if nothing failed, else 1 + an index into EntryPoint::error_sites.
  std::int32_t unused = 0;
  std::int64_t values[2] = {0, 0};
};

/// A place where a kernel can raise.
struct ErrorSite {
  std::string exception;  // The name of a built-in Python exception.
  /// "{0}" and "{1}" stand for ErrorRecord::values; "{0:float32:.2f}" adds a type and a format. "{{" is a
  /// brace.
  std::string message;
  std::string file;
  int line = 0;
  std::string code;  // The text of that line.

  bool operator==(const ErrorSite&) const = default;
};

/// The exception's text: the message with its values, then the file, the line and the code.
std::string describe(const ErrorSite& site, const ErrorRecord& record);

enum class Target : std::uint8_t { Any, Cpu, Gpu };

/// One OpenCL C kernel function.
struct EntryPoint {
  std::string name;
  /// The kind of device that it is tuned for. It is correct on all.
  Target target = Target::Any;
  /// The number of dimensions of the launches that it serves; 0 if it serves any.
  int launch_rank = 0;
  /// Conditions that must all hold for it to be launched.
  std::vector<Formula> guards;
  std::vector<Parameter> parameters;
  /// The NDRange to enqueue, with no offset. If both are empty, the caller's sizes and offset are enqueued.
  /// The driver may allow the built kernel a smaller group than the device's largest: that limit is then
  /// the MaxGroupSize of these two, the only formulas that read it.
  std::vector<Formula> global_size;
  std::vector<Formula> local_size;
  std::vector<ErrorSite> error_sites;
  std::string build_options;
  bool needs_float64 = false;
  /// The kernel divides float32 or takes its root, and `build_options` asks for correct rounding.
  bool needs_exact_division = false;
  bool needs_64_bit_atomics = false;
  /// The local memory that it declares itself.
  std::int64_t local_bytes = 0;
  /// The kernel loops, so it may take long, and its NDRange may be enqueued in chunks with offsets.
  bool may_split = false;
};

/// How values reach the host from `print` and from a task's `return`: see docs/reference/manifest.md.
struct Log {
  /// The int64 vector that takes the messages, or -1. The caller of the kernel does not pass it.
  int argument = -1;
  std::int64_t words = 0;
  /// JSON that describes each kind of message.
  std::vector<std::string> sites;
};

/// What all entry points for one combination of argument types share.
struct Signature {
  std::vector<Argument> arguments;
  /// The kernel can observe its work-group, or `exact_work_sizes` is set: the local size must be honoured,
  /// and must divide the global size. Otherwise a host may choose any local size.
  bool keeps_work_sizes = false;
  Log log;
};

}  // namespace pyker::abi
