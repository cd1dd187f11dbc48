// One kernel, or one whole program, with all that it calls.
#pragma once

#include <limits>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "abi/host_program.h"
#include "abi/launch.h"
#include "ir/aggregate.h"
#include "ir/stmt.h"

namespace pyker::ir {

struct Variable {
  std::string name;  // A hint: it need be neither unique nor valid C.
  Type type;
  /// The user gave it no name, so an expression reads better in its place.
  bool is_temporary = false;
  /// The module's aggregate that it is a member of, or -1.
  int aggregate = -1;
};

/// Memory that loads and stores can name. Every function of the module sees every buffer and every input.
struct Buffer {
  enum class Space : std::uint8_t {
    Global,
    Local,    // One for each work-group.
    Private,  // One for each work-item.
    Scratch,  // One for the launch, in global memory.
    Heap,     // All of a whole program's arrays of one element type: see ir/heap.h.
  };

  std::string name;
  DType element = DType::Float32;
  Space space = Space::Global;
  int argument = -1;  // Global: the array that it holds.
  Expr length;        // Any other: the uniform number of its elements, at least 1.
  /// Nothing that is stored through one buffer is accessed through another.
  bool exclusive = false;
  /// Global: unless this is empty, the code holds the array itself, with these elements in C order.
  std::vector<abi::Scalar> table;
};

/// A function that the user wrote in OpenCL C.
struct Extern {
  struct Parameter {
    /// A vector takes one of the Function's parameters for each lane.
    Type type;
    /// What a pointer points into. The Function's parameter counts elements from its start.
    int buffer = -1;
    bool is_written = false;
  };

  std::string name;
  std::string text;
  /// Where the text starts in the user's Python.
  std::string file;
  int line = 0;
  std::vector<Parameter> parameters;
};

struct Function {
  std::string name;
  std::vector<Expr> parameters;  // Variables.
  std::vector<Type> results;
  Block body;
  /// The function is a part of an expression, so even the plain translation inlines it.
  bool is_inline = false;
  /// If it is set, the body is empty, the function is never inlined, and its results are a vector's lanes.
  std::shared_ptr<const Extern> external;
  /// Set for a helper: it is what Call nodes of this built-in mean, on the type of its parameters.
  const Builtin* builtin = nullptr;
  std::string comment;
  /// Of the user's `def`.
  SourceSpan span;
  /// Unless it is empty, the numbers of these are the results.
  std::vector<Form> result_forms;
};

/// Values that the iterations of a loop contribute, and that may be combined in any order.
struct Reduction {
  enum class Kind : std::uint8_t {
    Fold,            // One value, combined by `op`.
    ComplexProduct,  // A real and an imaginary part.
    // A rank, a key, and any others. The contribution with the Min or Max key wins, as `op` says, and among
    // equal keys that with the highest rank.
    Choice,
  };
  /// The rank of a Choice to which nothing was contributed.
  static constexpr std::int64_t kNoRank = std::numeric_limits<std::int64_t>::min();

  std::string name;
  Kind kind = Kind::Fold;
  AtomicOp op = AtomicOp::Add;
  std::vector<DType> types;
  /// Once no Contribute is left: the variables into which the iterations combine their values.
  std::vector<Expr> running;
};

struct Remark {
  SourceSpan span;
  std::string text;
};

struct Module {
  std::string name;
  SourceSpan span;
  std::vector<abi::Argument> arguments;
  std::vector<Variable> variables;
  std::vector<Buffer> buffers;
  /// A function calls only those before it.
  std::vector<Function> functions;
  Block body;
  std::vector<abi::ErrorSite> error_sites;
  /// The NDRange, once a schedule has chosen one; both are empty while it is the caller's.
  std::vector<Expr> global_size;
  std::vector<Expr> local_size;
  /// A result could depend on how work-items are grouped.
  bool observes_group = false;
  abi::Log log;
  std::vector<Reduction> reductions;
  /// If there are any: the argument that takes their partial results, as ir/reductions.h describes.
  int partials = -1;
  /// A work-item is an iteration of a loop whose atomic operations all commute, and which sees no ids.
  bool is_loop = false;
  /// The body runs once, on the host. It allocates arrays, and has Parallel loops at any depth.
  bool is_program = false;
  std::vector<abi::HostCall> host_calls;
  /// The pairs of its arguments that may share memory, the lower first, and the axes of arguments that are
  /// known to have a unit stride.
  std::set<std::pair<int, int>> overlaps;
  std::set<std::pair<int, int>> unit_strides;
  /// What became of the program's lines, for `explain`.
  std::vector<Remark> remarks;
  std::vector<Aggregate> aggregates;
  std::vector<Records> records;
  int label_count = 0;
  /// Keeps the text that spans point at alive.
  std::vector<SourceFilePtr> files;

  Expr add_variable(std::string variable_name, Type type, bool is_temporary = false) {
    variables.push_back({std::move(variable_name), type, is_temporary});
    return variable(static_cast<int>(variables.size()) - 1, type);
  }

  int add_buffer(std::string buffer_name, DType element, Buffer::Space space, Expr length) {
    buffers.push_back({std::move(buffer_name), element, space, -1, std::move(length)});
    return static_cast<int>(buffers.size()) - 1;
  }

  /// Adds an argument, and gives its buffer.
  int add_array(const std::string& array_name, DType element, int rank) {
    buffers.push_back({array_name, element, Buffer::Space::Global, static_cast<int>(arguments.size())});
    arguments.push_back({array_name, {element, rank}});
    return static_cast<int>(buffers.size()) - 1;
  }

  int add_host_call(abi::HostCall call) {
    host_calls.push_back(std::move(call));
    return static_cast<int>(host_calls.size()) - 1;
  }

  void add_aggregate(Form form, std::vector<Expr> members) {
    for (const Expr& member : members) {
      if (member->kind == Node::Kind::Variable)
        variables[member->id].aggregate = static_cast<int>(aggregates.size());
    }
    aggregates.push_back({std::move(form), std::move(members)});
  }

  /// Null unless the expression is a variable that is a member of one.
  const Aggregate* aggregate_of(const Expr& expr) const {
    const int index = expr->kind == Node::Kind::Variable ? variables[expr->id].aggregate : -1;
    return index < 0 ? nullptr : &aggregates[index];
  }

  /// Null unless the scalar argument is a member of one.
  const Aggregate* aggregate_with(int argument) const {
    const auto is_it = [&](const Expr& member) {
      return member->kind == Node::Kind::Input && member->input.argument == argument;
    };
    for (const Aggregate& each : aggregates) {
      if (std::ranges::any_of(each.members, is_it)) return &each;
    }
    return nullptr;
  }

  /// Null unless the argument is a field of one.
  const Records* records_with(int argument) const {
    for (const Records& each : records) {
      if (std::ranges::count(each.fields, argument, &Records::Field::argument) > 0) return &each;
    }
    return nullptr;
  }

  int add_label() { return label_count++; }
};

}  // namespace pyker::ir
