// The value of each local name at one point, and the variables that hold those values.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "frontend/lower/code_builder.h"
#include "frontend/lower/values/local_values.h"
#include "frontend/lower/values/locals.h"

namespace pyker::frontend {

/// A name is bound to uniform expressions, to a loop's counter, or to variables of its own: one for each type
/// that it takes. So assigning to one name never changes another.
class Bindings {
 public:
  using State = LocalValues;

  Bindings(Code& code, const Locals& locals) : state(locals.size()), code_(code), locals_(locals) {
    code.bindings = this;
  }

  State state;
  /// Values that outlast an assignment, and must follow any array that it moves.
  std::vector<Value*> in_flight;
  /// The buffers that an operand or a loop still reads, and that no name may therefore fill again.
  std::vector<int> pinned;

  const Value& get(std::size_t local) const { return value_in(state, local); }
  /// Binds the name to the value as it stands, which must never change.
  void alias(std::size_t local, Value value) {
    state.set(local, std::make_shared<const Value>(std::move(value)));
  }
  /// Binds the name to a copy of the value. A view stays one, and a new array is put in the name's own
  /// buffer.
  void assign(std::size_t local, Value value);

  /// Moves the arrays that the name has made out of its own buffers, which leaves those free for its next.
  void set_aside(std::size_t local);

  /// The name's own variable for one part of a value.
  Expr variable_for(std::size_t local, const std::string& suffix, ir::Type type);

  /// The state where `paths` meet, for the names in `live`, or for all if that is null. `copies` gets the
  /// assignments to end each path with.
  State merge(const std::vector<const State*>& paths, const LocalSet* live, std::vector<ir::Block>& copies);

  static bool same_values(const State& left, const State& right, const LocalSet& live);

 private:
  using Copies = std::vector<std::pair<Expr, Expr>>;

  static const Value& value_in(const State& state, std::size_t local);
  /// Assigns as if all at once.
  void copy_all(Copies copies);

  // In array_storage.cpp.

  /// Puts the new arrays in the value into the buffers of `local`.
  void store_new_arrays(std::size_t local, Value& value);
  /// The same, for a temporary buffer that several arrays show.
  void store_shared(std::size_t local, Value& whole, int temporary, const std::string& suffix);
  /// The same, for `part`, which lies inside `whole`.
  void store_arrays(std::size_t local, Value& whole, Value& part, const std::string& suffix);
  void store_cases(std::size_t local, Value& whole, Value& choice, const std::string& suffix);
  /// A buffer of the name's that is not pinned.
  int buffer_for(std::size_t local, const std::string& suffix, DType dtype, const Expr& length);
  /// Moves what `buffer` holds elsewhere if it is still wanted: by a name other than `local`, by an in-flight
  /// value, or by a part of `whole` other than `source`.
  void evict(int buffer, std::size_t local, Value& whole, Value* source, int depth);
  /// Whether `new_owner` alone uses the two buffers, and never both on one path.
  bool can_share(std::size_t new_owner, std::size_t local, const Value& whole, int first, int second) const;
  /// Copies a buffer on the paths that use it, and makes its arrays show the copy.
  void move_buffer(int from, int to, std::size_t local, Value& whole);

  Code& code_;
  const Locals& locals_;
  std::multimap<std::tuple<std::size_t, std::string, DType>, int> buffers_;
  std::map<std::tuple<std::size_t, std::string, DType>, Expr> variables_;
};

/// Pins the buffers that some values show, for as long as it lives.
class Pinning {
 public:
  Pinning(Bindings* bindings, std::span<const Value> values);
  Pinning(const Pinning&) = delete;
  Pinning& operator=(const Pinning&) = delete;
  ~Pinning();

 private:
  Bindings* bindings_;
  std::size_t count_ = 0;
};

/// Tells the bindings of values that are yet to be assigned or used, for as long as it lives.
class InFlight {
 public:
  InFlight(Bindings& bindings, std::span<Value> values)
      : bindings_(bindings), count_(bindings.in_flight.size()) {
    for (Value& value : values) bindings.in_flight.push_back(&value);
  }
  InFlight(const InFlight&) = delete;
  InFlight& operator=(const InFlight&) = delete;
  ~InFlight() { bindings_.in_flight.resize(count_); }

 private:
  Bindings& bindings_;
  std::size_t count_;
};

/// A temporary buffer that one array in `value` shows, and a second one there or in `others`, on one path.
std::optional<int> shared_temporary(const Value& value, std::span<Value* const> others = {});

}  // namespace pyker::frontend
