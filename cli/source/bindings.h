// Which statement gives each of a module's globals its value.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontend/syntax/tree.h"

namespace pyker::cli {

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
  /// Whether the module assigns to an attribute of this name, on something that it imported.
  bool stores_attribute(const std::string& name) const { return stored_attributes_.contains(name); }
  /// Whether it does so on anything at all, other than an instance that is being initialised.
  bool changes_member(const std::string& name) const { return changed_members_.contains(name); }
  /// Whether it may assign to attributes that it does not name, as `setattr(x, name, value)` does.
  bool changes_unnamed_members() const { return changes_unnamed_members_; }

 private:
  void add_statement(const syntax::Stmt& statement, const Binding& base);
  void add_imports(const syntax::Stmt& statement, const Binding& base);
  void add_target(const syntax::Expr& target, const syntax::Expr& value, const Binding& base);
  void add_unknown(const syntax::Stmt& statement, const Binding& base, const std::string& reason);
  void add_side_effects(const syntax::Stmt& statement, const Binding& base);
  void add_remote_changes(const syntax::Stmt& statement, const std::set<std::string>& imported);
  /// `fresh` names the instance that the enclosing function initialises, if any.
  void add_changed_members(const syntax::Stmt& statement, const std::string& fresh);

  std::map<std::string, std::vector<Binding>> by_name_;
  std::map<std::string, Binding> changed_by_functions_;
  std::vector<Binding> wildcards_;
  std::set<std::string> stored_attributes_;
  std::set<std::string> changed_members_;
  bool changes_unnamed_members_ = false;
  std::deque<syntax::Expr> made_up_;  // `n + 1` for `n += 1`, and `pair[0]` for `a, b = pair`.
};

/// Visits `statement` and all those inside it; those inside functions and classes only if `enters_scopes`.
void for_each_statement(const syntax::Stmt& statement, bool enters_scopes,
                        const std::function<void(const syntax::Stmt&)>& visit);

/// Visits `expression` and all those inside it.
void for_each_expression(const syntax::Expr& expression,
                         const std::function<void(const syntax::Expr&)>& visit);

}  // namespace pyker::cli
