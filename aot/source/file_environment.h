// Answers the frontend's questions from the text of the user's files, and never by a guess.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "aot/source/classes.h"
#include "aot/source/modules.h"
#include "aot/source/names.h"
#include "frontend/environment.h"
#include "support/system_files.h"

namespace pyker::aot {

/// A handle stands for a scope: the globals of a module as some statement sees them, or as its functions do.
class FileEnvironment final : public frontend::Environment {
 public:
  using Object = frontend::Object;

  /// Throws FileError or frontend::CompileError.
  FileEnvironment(const std::filesystem::path& input, const SourceDecoder& decode)
      : modules_(input, decode) {}

  frontend::FunctionSource source(int function, const SourceSpan& use) override;
  std::optional<Object> lookup(int function, const std::string& name) override;
  std::optional<Object> attribute(int holder, const std::string& name) override;
  std::optional<Object> default_value(int function, const std::string& parameter) override;
  std::optional<Object> default_factory(int handle, const std::string& field) override;
  frontend::ClassInfo describe_class(int handle) override { return classes_.at(handle).info; }
  std::optional<frontend::Member> member(int handle, const std::string& name) override;
  Object random_module() override;
  std::vector<std::string> names_in(int handle) override;

  const SourceModule& input() const { return modules_.input(); }
  std::vector<std::filesystem::path> paths() const { return modules_.paths(); }

  /// The globals of `module` just before its statement at `position`.
  int scope_at(const SourceModule& module, int position);
  /// The same module's globals once it has been imported.
  int final_scope(int scope);
  /// Where a function's decorators, annotations and defaults are evaluated.
  int definition_scope(int function) const { return scopes_[function].definition_scope; }
  /// Each is `kernel`, `task`, `bind` or `vectorize`, or a call of one. The innermost comes first.
  const std::vector<ScopedExpr>& decorators(int function) const { return scopes_[function].decorators; }

  /// A handle for a definition that is not in the file, as if it were made in `scope`. It must outlive this.
  int add_placeholder(const syntax::Stmt& definition, int scope);

  std::optional<Object> resolve(ScopedExpr name) { return aot::resolve(*this, name); }
  /// The dotted name of the Library object that `name` stands for, or else empty.
  std::string library_name(ScopedExpr name);
  /// The library name of a decorator, or of what it calls.
  std::string decorator_name(ScopedExpr decorator);
  /// Replaces a global's name by the expression that was assigned to it. It serves for what no Object holds:
  /// sets, array types, and the text of strings and lambdas.
  ScopedExpr expand_alias(ScopedExpr name);

  /// Throws CompileError if `value` is not a constant.
  Object evaluate(ScopedExpr value);
  /// Throws CompileError if `value` calls one of the user's functions.
  void refuse_user_calls(ScopedExpr value);

 private:
  friend class ClassReader;

  struct Scope {
    const SourceModule* module = nullptr;
    int position = 0;
    // Only for a function.
    const syntax::Stmt* definition = nullptr;
    int definition_scope = 0;
    std::vector<ScopedExpr> decorators;
    // Only in the body of a class: it, and how many of its members are bound so far.
    const SourceClass* owner = nullptr;
    std::size_t member_count = 0;
  };

  std::optional<Object> global(const SourceModule& module, int position, const std::string& name);
  std::optional<Object> from_wildcard(const SourceModule& module, const Binding& wildcard,
                                      const std::string& name, const std::optional<Object>& before);
  Object value_of(const SourceModule& module, const Binding& binding);
  Object evaluate_binding(const SourceModule& module, const Binding& binding);
  /// Evaluates the globals in `value` now, so that a chain of them is not followed from deep in an
  /// expression.
  void evaluate_names(ScopedExpr value);
  Object import(const SourceModule& importer, const Binding& binding);
  std::optional<Object> attribute_of(const Object& holder, const std::string& name) {
    return aot::attribute_of(*this, scope_at(input(), 0), holder, name);
  }
  std::optional<Object> decorated_by_call(ScopedExpr call);
  Object decorate(Scope function, ScopedExpr decorator);
  Object add_function(Scope function);
  Object function_of_lambda(ScopedExpr lambda);
  /// Never throws: what is not a constant is Unsupported.
  Object constant_or_reason(ScopedExpr value, const syntax::Stmt& statement);
  /// Makes the fields that may be assigned to later Unsupported, in all the instances that `value` holds.
  void hide_changeable_fields(Object& value) const;
  static const frontend::Member* class_local(const Scope& scope, const std::string& name);

  Modules modules_;
  std::deque<Scope> scopes_;
  std::map<std::pair<const SourceModule*, int>, int> scope_handles_;
  std::map<const Binding*, Object> values_;
  std::map<int, SourceClass> classes_;
  std::map<const syntax::Expr*, Object> lambdas_;
  std::deque<syntax::Stmt> lambda_definitions_;
  /// The scope of the constant that is being computed. A method that it runs sees the globals of that time.
  std::optional<int> present_;
  std::set<std::pair<const Binding*, std::string>> stars_being_followed_;
  int depth_ = 0;
};

}  // namespace pyker::aot
