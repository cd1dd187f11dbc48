// The value of each local name at one point, and the variables that hold those values.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "frontend/lower/code.h"
#include "frontend/lower/locals.h"

namespace pyker::frontend {

/// A name is bound to uniform expressions, to a loop's counter, or to variables of its own: one for each type
/// that it takes. So assigning to one name never changes another.
class Bindings {
 public:
  /// By local; null where a name is unset.
  using State = std::vector<std::shared_ptr<const Value>>;

  Bindings(Code& code, const Locals& locals) : state(locals.size()), code_(code), locals_(locals) {
    code.bindings = this;
  }

  State state;
  /// Values that are yet to be assigned, in a statement with several targets.
  std::vector<Value*> waiting;
  /// The buffers that the loops around the current statement go through.
  std::vector<int> pinned;

  const Value& get(std::size_t local) const { return value_in(state, local); }
  /// Binds the name to the value as it stands, which must never change.
  void alias(std::size_t local, Value value) {
    state[local] = std::make_shared<const Value>(std::move(value));
  }
  /// Binds the name to a copy of the value. A view stays one, and a new array is put in the name's own
  /// buffer.
  void assign(std::size_t local, Value value);

  /// The name's own variable for one part of a value.
  Expr variable_for(std::size_t local, const std::string& suffix, ir::Type type);

  /// The state where `paths` meet, for the names in `live`. `copies` gets the assignments to end each with.
  State merge(const std::vector<const State*>& paths, const LocalSet& live, std::vector<ir::Block>& copies);

  static bool same_values(const State& left, const State& right, const LocalSet& live);

 private:
  using Copies = std::vector<std::pair<Expr, Expr>>;

  static const Value& value_in(const State& state, std::size_t local);
  /// Assigns as if all at once.
  void copy_all(Copies copies);

  /// Puts the new arrays in `part`, which lies inside `whole`, into the buffers of `local`.
  void house_arrays(std::size_t local, Value& whole, Value& part, const std::string& suffix);
  void house_cases(std::size_t local, Value& whole, Value& choice, const std::string& suffix);
  /// A buffer of the name's that no loop is going through.
  int buffer_for(std::size_t local, const std::string& suffix, DType dtype, const Expr& length);
  /// Moves what `buffer` holds elsewhere if it is still wanted: by another name, by a waiting value, or by
  /// a part of `whole` other than `source`.
  void vacate(int buffer, std::size_t local, Value& whole, const Value* source, int depth);

  Code& code_;
  const Locals& locals_;
  std::multimap<std::tuple<std::size_t, std::string, DType>, int> buffers_;
  std::map<std::tuple<std::size_t, std::string, DType>, Expr> variables_;
};

}  // namespace pyker::frontend
