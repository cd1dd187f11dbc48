// Which statement gives each of a module's globals its value.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/syntax/scopes.h"

namespace pyker::aot {

using frontend::for_each_expression;
using frontend::for_each_statement;
using frontend::name_bound_by;

struct Binding {
  enum class Kind : std::uint8_t {
    Module,    // The module `module` itself.
    Member,    // The attribute `member` of `module`.
    Star,      // All public names of `module`.
    Function,  // The definition `statement`.
    Class,     // Likewise.
    Value,     // The expression `value`.
    Deleted,
    Unknown,  // Only running the file would tell. `reason` completes "line N ...".
  };

  Kind kind = Kind::Unknown;
  /// The index, in the module's body, of the statement that holds it.
  int position = 0;
  const syntax::Stmt* statement = nullptr;
  std::string module;
  std::string member;
  const syntax::Expr* value = nullptr;
  std::string reason;
};

class Bindings {
 public:
  /// `body` must outlive this.
  explicit Bindings(const std::vector<syntax::Stmt>& body);
  Bindings(const Bindings&) = delete;
  Bindings& operator=(const Bindings&) = delete;

  /// The last binding of `name` before the statement at `position`, or null. Wildcards are not counted.
  const Binding* find(const std::string& name, int position) const;

  const std::map<std::string, std::vector<Binding>>& by_name() const { return by_name_; }
  /// The statements that may bind any name, in order: `import *`, and code that changes `globals()`.
  const std::vector<Binding>& wildcards() const { return wildcards_; }
  /// Code that changes `globals()`, perhaps in a function or through an alias, and so at any time.
  const std::optional<Binding>& change_of_any() const { return change_of_any_; }

 private:
  void add_statement(const syntax::Stmt& statement, const Binding& base);
  void add_imports(const syntax::Stmt& statement, const Binding& base);
  void add_target(const syntax::Expr& target, const syntax::Expr& value, const Binding& base);
  void add_unknown(const syntax::Stmt& statement, const Binding& base, const std::string& reason);
  void add_side_effects(const syntax::Stmt& statement, const Binding& base);
  void add_global_statements(const syntax::Stmt& definition);

  std::map<std::string, std::vector<Binding>> by_name_;
  std::map<std::string, Binding> changed_by_functions_;
  std::vector<Binding> wildcards_;
  std::optional<Binding> change_of_any_;
  std::deque<syntax::Expr> made_up_;  // `n + 1` for `n += 1`, and `pair[0]` for `a, b = pair`.
};

/// Visits the expressions of the statement itself, and not those of the statements inside it.
void for_each_own_expression(const syntax::Stmt& statement,
                             const std::function<void(const syntax::Expr&)>& visit);

/// The names, elements and attributes that the statement itself assigns to or deletes.
std::vector<const syntax::Expr*> stored_by(const syntax::Stmt& statement);

/// Whether it is a call of the plain name `name`.
bool calls(const syntax::Expr& expression, std::string_view name);

}  // namespace pyker::aot
