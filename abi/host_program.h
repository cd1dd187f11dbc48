// What the machine code of a whole function and the runtime agree on.
//
// The function is an abi::NativeKernel of one work-group, whose context is a ProgramContext. It knows each
// array by a handle: the distance in bytes from the null ArrayHeader to the array's own.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "abi/launch.h"
#include "abi/native.h"

namespace pyker::abi {

inline constexpr int kMostAxes = 64;

/// What machine code reads of an array.
struct ArrayHeader {
  std::byte* first_element;
  /// In elements.
  std::array<std::int64_t, kMostAxes> strides;
};

/// How a Python object is made from words, or taken apart into them. A form's own words come before those of
/// its `parts`.
struct ValueForm {
  enum class Kind : std::uint8_t {
    None,
    Number,  // Of `type`: its bits, or those of both parts. A float16 goes as a float32.
    // Of `type`. From the program, it is a view: a handle, the first index along each axis of that array, and
    // then the length and the step of each of `axes`. To the program, it is a handle and the lengths.
    Array,
    Tuple,   // With the names `fields`, if it has any.
    List,    // Of just these `parts`.
    Object,  // A handle of a list that may change. The `parts` have no words: they say what it may hold.
    Slice,
    Range,
    Text,
    DType,
    Library,   // The object with the dotted name `text`.
    Outside,   // The object that the environment knows as `id`.
    Instance,  // Of the class that the environment knows as `id`, with these `fields`.
    Choice,    // The number of one of the `parts`.
    Joined,    // An f-string.
    Field,     // Of an f-string: the value, the format and the conversion.
  };

  Kind kind = Kind::None;
  ArgumentType type;
  int id = 0;
  std::string text;
  /// For each axis of a view, the array's axis that it goes along, or -1.
  std::vector<int> axes;
  /// For each axis of the array: 1 if it is the fastest in memory, 2 if it is the next, and so on.
  std::vector<int> order;
  /// Of a real view of a complex array.
  int part = 0;
  std::vector<std::string> fields;
  std::vector<ValueForm> parts;

  /// With those of its parts.
  int count_words(bool is_from_program) const;
  bool operator==(const ValueForm&) const = default;
};

/// One place where a program calls the runtime. Its words come back with the results in front.
struct HostCall {
  enum class Kind : std::uint8_t {
    Argument,        // Gives the handle of the argument `index`.
    Allocate,        // Takes the lengths of a `result`, and gives its handle.
    Library,         // Calls `arguments[0]` with the others, the last of which have `keywords`.
    Return,          // The function's result is `arguments[0]`.
    ReadAttribute,   // Gives the program's attribute `index`.
    WriteAttribute,  // Sets it to `arguments[0]`.
    // Gives the list that the environment knows as `index`. If it `keeps`, the program may append arrays.
    OutsideList,
    // Launches the kernel `index`. It takes the global size, the local size or 0, and a word for each
    // argument.
    Launch,
    // Shares the native kernel `index` between threads: see SharedKernel.
    Share,
    Fetch,  // Takes the handle of an int64 vector on a device and an index, and gives that element.
  };
  /// What the arrays in the result may share memory with.
  enum class Sharing : std::uint8_t { Nothing, Arguments, Anything };
  /// A Library call that can mostly do without Python: a list's method with an int64 for any index, or a
  /// random int64 or float64 whose parameters are such numbers.
  enum class Shortcut : std::uint8_t { None, Length, Append, Pop, GetItem, SetItem, Draw };

  Kind kind = Kind::Library;
  Shortcut shortcut = Shortcut::None;
  int index = 0;
  std::vector<ValueForm> arguments;
  std::vector<std::string> keywords;
  ValueForm result;
  Sharing sharing = Sharing::Nothing;
  /// The call may store to its arrays, or hold on to them.
  bool writes = false;
  bool keeps = false;
  /// It has no effect, and equal operands give equal results.
  bool is_pure = false;
  /// Its result's type is a prediction that other code may rest on, so it must run even if nothing reads it.
  bool is_predicted = false;
  /// The program may store to an array in the result.
  bool result_is_written = false;
  /// If it is not negative, the call's words end with so many handles: of all the arrays that are still
  /// needed, apart from arguments. The runtime may free the others.
  int live_handles = -1;
  /// The place of the first of those. For a Share, it is that of the first slot.
  int last_words = 0;
  ErrorSite site;

  bool operator==(const HostCall&) const = default;
};

/// A native kernel of a program takes a box of indices in each work-group. Along the one axis that is cut,
/// group `g` goes from `g * chunk` to the next; the other axes have a chunk of 0, and are whole.
/// The words of its launch are the number of groups, which the runtime may raise from 1, an estimate of the
/// work, the length of each axis, and then the kernel's slots.
struct SharedKernel {
  static constexpr int kGroupsWord = 0;
  static constexpr int kWorkWord = 1;
  static constexpr int kFirstLengthWord = 2;
  static constexpr std::int64_t kMostGroups = 256;
  /// Less work than this is not worth a look at the clock.
  static constexpr std::int64_t kLeastSharedWork = 1 << 15;

  /// For each axis.
  std::vector<int> chunk_slots;
  /// Those that hold a number of bytes, to be replaced by so much memory for each thread.
  std::vector<int> workspace_slots;
  int slots = 0;
  /// Each group leaves so many words of partial results.
  int partials = 0;
  /// Few, if a work-group is quicker for having a long stretch of memory.
  int groups_per_thread = 16;
};

/// The program's scalar arguments after the function's own, in this order. The first two are addresses. The
/// third is the handle of an int64 vector: for the partial results of native kernels, or else for the numbers
/// that stay on the device.
enum class ProgramInput : std::uint8_t { NullHeader, ErrorRecord, Words };
inline constexpr int kProgramInputs = 3;

struct ProgramContext : NativeContext {
  /// Makes the program's HostCall numbered `call`. `kernel` is for a Share. After a failure, the site of the
  /// error record is not 0.
  void (*invoke)(ProgramContext* context, std::int64_t call, std::int64_t* words,
                 NativeKernel kernel) = nullptr;
};

}  // namespace pyker::abi
