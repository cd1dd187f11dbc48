// Lowers the expressions of one function.
#pragma once

#include <optional>
#include <vector>

#include "frontend/lower/flow/functions.h"
#include "frontend/lower/objects/classes.h"
#include "frontend/lower/values/bindings.h"

namespace pyker::frontend {

/// Checks and calls go into `code` as statements; what comes back has no effects.
class Expressions {
 public:
  /// `function` is the environment's handle, for the names that are not among `locals`.
  Expressions(Session& session, int function, const Locals& locals)
      : code(session, function == kPrelude),
        bindings(code, locals),
        locals(locals),
        assigned(locals.size()),
        session_(session),
        function_(function),
        frame_(static_cast<int>(session.call_stack.size())) {}

  Code code;
  Bindings bindings;
  const Locals& locals;
  /// The locals that have been assigned to so far, whole or in a field.
  LocalSet assigned;

  Value lower(const syntax::Expr& expr);
  /// Where nothing can change or keep it, a list is as good as a tuple, and its comprehension as a generator.
  Value lower_sequence(const syntax::Expr& expr);
  /// The same, for one whose items are taken later, or in any order. A program makes the list.
  Value lower_kept(const syntax::Expr& expr);
  /// Whether the expression is true.
  Expr condition(const syntax::Expr& expr);
  /// From left to right.
  std::vector<Value> lower_all(const std::vector<syntax::Expr>& exprs);

  // In closures.cpp.

  /// The value of a nested `def` or of a lambda.
  Value closure(const syntax::Stmt& definition);
  /// Binds a name. A closure in the value goes on seeing this function's names as they change.
  void bind(std::size_t local, Value value);
  /// Gives this function's closures in the value the present values of the names that they capture.
  void capture(Value& value, std::vector<std::size_t>& reading);
  /// Lets a value outlive this function: its closures keep the last values of this function's names.
  void release(Value& value) const;

  // In ownership.cpp.

  /// A local, or a chain of fields of one.
  struct FieldPath {
    std::size_t local;
    std::vector<std::size_t> fields;

    Value& in(Value& root) const;
  };
  /// Empty unless the expression is such a path through instances.
  std::optional<FieldPath> field_path(const syntax::Expr& expr) const;

 private:
  Value dispatch(const syntax::Expr& expr);
  Value name(const syntax::Expr& expr);
  Value local(std::size_t number);
  Value attribute(const syntax::Expr& expr);
  Value call(const syntax::Expr& expr);
  /// The value of an enum's member, if the expression names one for which the flag `part` is set.
  std::optional<Value> enum_part(const syntax::Expr& expr, bool Object::*part);
  /// What a global, or a chain of its attributes, is. Empty for any other expression.
  std::optional<Object> outside_object(const syntax::Expr& expr);
  /// Those that are `left_out` are None for now.
  Arguments arguments_of(const syntax::Expr& call, std::vector<Value>& earlier, bool takes_sequences,
                         const std::vector<const syntax::Expr*>& left_out = {});
  Value tuple(const syntax::Expr& expr, bool takes_sequences);
  Value named(const syntax::Expr& expr);
  /// `a and b`, or a chain of comparisons, from the operand `first` on. With `as_bool`, only its truth.
  Value boolean(const syntax::Expr& expr, std::size_t first, bool as_bool);
  Value chain(const syntax::Expr& expr, std::size_t first, Value left, bool as_bool);
  Value generator(const syntax::Expr& expr);
  /// The list that a comprehension's generator stands for.
  Value all_items(const Value& generator);
  /// The same, but only if the time at which its items are made could show.
  Value with_effects_done(const Value& items);

  /// Reads the path, after which the instances at its end have more than one name.
  Value share(const FieldPath& path, Sharing cause = Sharing::Name);
  /// Undoes the sharing since `mark`, if the result of the expression that did it refers to none of it.
  void unshare(std::size_t mark, int assignments, const Value& result);
  /// Empty unless the expression is a path to an instance that has no other name.
  std::optional<FieldPath> owned_path(const syntax::Expr& expr) const;
  /// The function of a method that is read from such an instance.
  std::optional<Value> method_of_owned(const syntax::Expr& callee);
  /// Calls a function that may change the arguments that are such instances. If `is_method`, the first is
  /// what the callee was read from. Empty if there are none.
  std::optional<Value> call_in_place(const syntax::Expr& call, const Value& callee, bool is_method);
  /// Whether the expression could put another instance at the path.
  bool may_replace(const syntax::Expr& expr, const FieldPath& path) const;
  /// Puts back the instances that a call has changed. `paths` has one for each loan.
  void take_back(const std::vector<FieldPath>& paths, const std::vector<Loan>& loans, Value& result);

  Session& session_;
  int function_;
  int frame_;
  /// What the locals that have been shared were bound to before.
  std::vector<std::pair<std::size_t, std::shared_ptr<const Value>>> shared_;
};

/// Whether one of the values comes from a call that always raises, so that nothing after it runs.
bool is_never_reached(const Code& code, const std::vector<Value>& values);

/// Sets the position of new statements and errors for as long as it lives.
class AtSpan {
 public:
  AtSpan(Code& code, const SourceSpan& span) : code_(code), outer_(code.span) {
    if (!code.is_prelude) code.span = span;
  }
  AtSpan(const AtSpan&) = delete;
  AtSpan& operator=(const AtSpan&) = delete;
  ~AtSpan() { code_.span = outer_; }

 private:
  Code& code_;
  SourceSpan outer_;
};

}  // namespace pyker::frontend
