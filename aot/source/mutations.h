// What a module's text may change in other objects: modules, classes, instances and functions.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "frontend/syntax/tree.h"

namespace pyker::aot {

/// The analysis errs on the side of a change: any statement may run, and an object is known only by the last
/// word of its name, as `config` for `package.config`.
struct Mutations {
  /// `body` must outlive this.
  explicit Mutations(const std::vector<syntax::Stmt>& body);

  /// The dotted name that each import binds to each name.
  std::multimap<std::string, std::string> imports;
  /// The attributes that it assigns to, on anything but an instance that is being initialised.
  std::set<std::string> members;
  /// Those that it assigns to on something imported, each after its holder's word, and where.
  std::map<std::pair<std::string, std::string>, const syntax::Stmt*> imported_members;
  /// What it imports and then uses as a value, so that it may get other names.
  std::set<std::string> escaping_imports;
  /// The module can get at others that it does not name, as through `sys.modules`.
  bool looks_up_modules = false;
  /// The module mentions `sys.path`, or another way to change where an import looks.
  bool may_redirect_imports = false;
  /// The module may assign to attributes that it does not name, as `vars(x).update(...)` does.
  bool changes_unnamed_members = false;
  /// Likewise by `setattr`, which works on a class too.
  bool changes_unnamed_class_members = false;
  /// A statement that replaces a function's code or defaults, or null.
  const syntax::Stmt* function_change = nullptr;
};

/// "config" for "package.config".
std::string last_word(const std::string& dotted_name);

}  // namespace pyker::aot
