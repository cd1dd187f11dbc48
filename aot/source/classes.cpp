#include "aot/source/classes.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "aot/source/file_environment.h"
#include "aot/source/named_tuple_call.h"
#include "frontend/diagnostic.h"
#include "support/words.h"

namespace pyker::aot {

using frontend::ClassInfo;
using frontend::Member;
using frontend::Object;
using frontend::refuse;
using syntax::Expr;
using syntax::Stmt;

namespace {

Member unusable(std::string what) {
  return {
      .object = {.name = std::move(what), .note = "use a field, a constant, a method or a plain @property"}};
}

}  // namespace

/// Goes through the body as Python would. What it cannot follow is a CompileError.
class ClassReader {
 public:
  ClassReader(FileEnvironment& environment, const Stmt& definition, int scope)
      : environment_(environment),
        definition_(definition),
        outer_(scope),
        handle_(add_scope()),
        class_(environment.classes_[handle_]) {}

  Object read() {
    class_.definition = &definition_;
    read_base();
    class_.info.name = definition_.name;
    read_decorators();
    for (const Stmt& statement : definition_.body) read_statement(statement);
    if (is_dataclass_) add_generated_methods();
    return finish();
  }

  /// The statement holds `call`, which is of collections.namedtuple.
  Object read_factory(const Expr& call) {
    class_.definition = &definition_;
    is_named_tuple_ = class_.has_fields = class_.info.is_tuple = class_.info.is_frozen = true;
    const NamedTupleCall given = read_named_tuple_call(environment_, {&call, outer_});
    class_.info.name = given.name;
    for (const auto& [name, fallback] : given.fields) {
      class_.info.fields.push_back({.name = name});
      if (fallback) class_.defaults[name] = *fallback;
    }
    return finish();
  }

 private:
  Object finish() {
    if (class_.info.is_tuple && (defines("__iter__") || defines("__reversed__")))
      refuse(class_.definition->span, "is a tuple with its own __iter__ or __reversed__");
    if (is_named_tuple_) class_.info.generated.emplace_back("__new__");
    if (is_named_tuple_) class_.members.emplace_back("_fields", positional_fields());
    if ((is_named_tuple_ || (is_dataclass_ && options_["match_args"])) && !defines("__match_args__"))
      class_.members.emplace_back("__match_args__", positional_fields());
    return {.kind = class_.has_fields ? Object::Kind::Class : Object::Kind::Namespace,
            .handle = handle_,
            .name = class_.info.name};
  }

  int add_scope(const SourceClass* owner = nullptr) {
    FileEnvironment::Scope scope = environment_.scopes_[outer_];
    scope.owner = owner;
    scope.member_count = owner != nullptr ? owner->members.size() : 0;
    environment_.scopes_.push_back(std::move(scope));
    return static_cast<int>(environment_.scopes_.size()) - 1;
  }

  bool defines(const std::string& name) const {
    return class_.find(name, class_.inherited_count, class_.members.size()) != nullptr;
  }

  void read_base() {
    if (definition_.targets.empty()) return;
    const Expr& written = definition_.targets[0];
    if (definition_.targets.size() > 1) refuse(written.span, "has more than one base, or a keyword");
    const std::string name = environment_.library_name({&written, outer_});
    if (name == "builtins.object") return;
    if (name == "typing.NamedTuple") {
      is_named_tuple_ = class_.has_fields = class_.info.is_tuple = class_.info.is_frozen = true;
      return;
    }
    const Object base = environment_.constant_or_reason({&written, outer_}, definition_);
    const bool is_holder = base.kind == Object::Kind::Class || base.kind == Object::Kind::Namespace;
    if (!is_holder || !environment_.classes_.contains(base.handle))
      refuse(written.span, "has a base that is neither NamedTuple nor a class of yours");
    class_ = environment_.classes_.at(base.handle);
    if (class_.find("__init_subclass__") != nullptr)
      refuse(written.span, "has a base with __init_subclass__");
    class_.definition = &definition_;
    class_.inherited_count = class_.members.size();
    for (const std::string& method : class_.info.generated)
      class_.info.inherited.try_emplace(method, base.handle);
    class_.info.bases.insert(class_.info.bases.begin(), base.handle);
  }

  bool read_flag(const Expr& keyword, int scope) {
    const Object value = environment_.constant_or_reason({keyword.operands.data(), scope}, definition_);
    if (value.kind != Object::Kind::Constant)
      refuse(keyword.span, fmt::format("gives '{}' a value that is not a constant", keyword.text));
    return value.constant.is_true();
  }

  void read_decorators() {
    for (const Expr& decorator : definition_.decorators) {
      if (environment_.decorator_name({&decorator, outer_}) != "dataclasses.dataclass" ||
          class_.info.is_tuple || is_dataclass_)
        refuse(decorator.span, "has a decorator that would have to be run");
      is_dataclass_ = class_.has_fields = true;
      const auto [call, scope] = environment_.expand_alias({&decorator, outer_});
      for (std::size_t index = 1; call->kind == Expr::Kind::Call && index < call->operands.size(); ++index) {
        const Expr& keyword = call->operands[index];
        if (keyword.kind != Expr::Kind::Keyword || keyword.text.empty())
          refuse(keyword.span, "gives @dataclass more than plain keywords");
        options_[keyword.text] = read_flag(keyword, scope);
      }
    }
  }

  void read_statement(const Stmt& statement) {
    const Expr::Kind value = statement.value.kind;
    const bool does_nothing = statement.kind == Stmt::Kind::Pass ||
                              (statement.kind == Stmt::Kind::Expression &&
                               (value == Expr::Kind::String || value == Expr::Kind::Ellipsis));
    if (does_nothing) return;
    const int scope = add_scope(&class_);
    if (statement.kind == Stmt::Kind::FunctionDef)
      return bind(statement.name, method(statement, scope), statement);
    const bool is_annotated = statement.kind == Stmt::Kind::AnnotatedAssign;
    if ((!is_annotated && statement.kind != Stmt::Kind::Assign) ||
        std::ranges::count(statement.targets, Expr::Kind::Name, &Expr::kind) != std::ssize(statement.targets))
      refuse(statement.span, "has a statement that would have to be run");
    if (is_annotated && (is_named_tuple_ || (is_dataclass_ && is_field(statement, scope))))
      return add_field(statement, scope);
    if (!statement.value.present()) return;
    for (const Expr& target : statement.targets)
      bind(target.text, assigned({&statement.value, scope}), statement);
  }

  void bind(const std::string& name, Member member, const Stmt& statement) {
    // The frontend takes a special method that is no function to be absent.
    const bool is_data =
        name == "__slots__" || name == "__match_args__" || name == "__hash__" || name == "__doc__";
    if (is_dunder(name) && !is_data && member.object.kind != Object::Kind::Function)
      refuse(statement.span, fmt::format("has a {} that is not a plain method", name));
    // Python renames these.
    if (name.starts_with("__") && !is_dunder(name)) member = unusable("a name that is private to its class");
    std::erase(class_.info.generated, name);
    class_.members.emplace_back(name, std::move(member));
  }

  Member method(const Stmt& definition, int scope) {
    const SourceModule& module = *environment_.scopes_[scope].module;
    const Object function = environment_.add_function({&module, module.end(), &definition, scope});
    if (definition.decorators.empty()) return {Member::Kind::Method, function};
    const Expr& decorator = definition.decorators[0];
    const std::string name =
        definition.decorators.size() == 1 ? environment_.library_name({&decorator, scope}) : "";
    if (name == "builtins.property") return {Member::Kind::Property, function};
    if (name == "builtins.classmethod") return {Member::Kind::ClassMethod, function};
    if (name == "builtins.staticmethod") return {Member::Kind::Plain, function};
    const Member* before = class_.find(definition.name);
    const bool is_setter = decorator.kind == Expr::Kind::Attribute && decorator.text == "setter" &&
                           decorator.operands[0].text == definition.name && definition.decorators.size() == 1;
    if (is_setter && before != nullptr && before->kind == Member::Kind::Property) return *before;
    return unusable("a method with a decorator that would have to be run");
  }

  Member assigned(ScopedExpr value) {
    if (value.expression->kind == Expr::Kind::Name && defines(value.expression->text))
      return *class_.find(value.expression->text);
    const Object object = environment_.constant_or_reason(value, definition_);
    const bool is_function = object.kind == Object::Kind::Function;
    if (is_function ? !environment_.decorators(object.handle).empty()
                    : object.kind == Object::Kind::Instance &&
                          environment_.classes_.at(object.handle).find("__get__") != nullptr)
      return {.object = unusable("an attribute that takes other code to compute").object,
              .has_setter = !is_function};
    return {is_function ? Member::Kind::Method : Member::Kind::Plain, object};
  }

  /// Takes note of the annotations that mean something else to a dataclass.
  bool is_field(const Stmt& statement, int scope) {
    const Expr* type = environment_.expand_alias({&statement.annotation, scope}).expression;
    if (type->kind == Expr::Kind::Subscript) type = type->operands.data();
    std::string name = type->kind == Expr::Kind::String ? type->text.substr(0, type->text.find('['))
                                                        : environment_.library_name({type, scope});
    if (name.empty()) name = type->text;
    name.erase(0, name.rfind('.') + 1);
    if (name == "KW_ONLY") keywords_only_from_here_ = true;
    if (name == "InitVar") class_.info.problem = "it has an InitVar";
    if (name != "KW_ONLY" && name != "InitVar" && name != "ClassVar") return true;
    std::erase_if(class_.info.fields,
                  [&](const auto& field) { return field.name == statement.targets[0].text; });
    return false;
  }

  void add_field(const Stmt& statement, int scope) {
    const std::string& name = statement.targets[0].text;
    if (name.starts_with("__")) refuse(statement.span, "has a field whose name starts with two underscores");
    ClassInfo::Field field{.name = name, .keyword_only = keywords_only_from_here_ || options_["kw_only"]};
    class_.defaults.erase(name);
    class_.default_factories.erase(name);
    const Expr& value = statement.value;
    if (value.kind == Expr::Kind::Call &&
        environment_.library_name({value.operands.data(), scope}) == "dataclasses.field") {
      for (std::size_t index = 1; index < value.operands.size(); ++index)
        read_field_option(value.operands[index], scope, field);
    } else if (value.present()) {
      class_.defaults[name] = environment_.constant_or_reason({&value, scope}, statement);
    } else if (const Member* inherited = class_.find(name)) {
      class_.defaults[name] = inherited->object;
    }
    if (const auto fallback = class_.defaults.find(name); fallback != class_.defaults.end() && is_dataclass_)
      bind(name, {.object = fallback->second}, statement);
    const auto earlier = std::ranges::find(class_.info.fields, name, &ClassInfo::Field::name);
    (earlier != class_.info.fields.end() ? *earlier : class_.info.fields.emplace_back()) = field;
  }

  void read_field_option(const Expr& keyword, int scope, ClassInfo::Field& field) {
    const std::string& name = keyword.text;
    if (keyword.kind != Expr::Kind::Keyword || name.empty())
      refuse(keyword.span, "gives field() more than plain keywords");
    if (name == "default" || name == "default_factory") {
      (name == "default" ? class_.defaults : class_.default_factories)[field.name] =
          environment_.constant_or_reason({keyword.operands.data(), scope}, definition_);
    }
    if (name == "init") field.in_init = read_flag(keyword, scope);
    if (name == "kw_only") field.keyword_only = read_flag(keyword, scope);
    if (name == "compare") field.compares = read_flag(keyword, scope);
  }

  void add_generated_methods() {
    class_.info.is_frozen = options_["frozen"];
    for (const auto& [option, name] : {std::pair{"init", "__init__"},
                                       {"eq", "__eq__"},
                                       {"order", "__lt__"},
                                       {"order", "__le__"},
                                       {"order", "__gt__"},
                                       {"order", "__ge__"},
                                       {"frozen", "__setattr__"}}) {
      if (!options_[option] || defines(name)) continue;
      class_.info.generated.emplace_back(name);
      class_.info.inherited.erase(name);
    }
    if (options_["init"]) class_.info.calls_post_init = class_.find("__post_init__") != nullptr;
  }

  Member positional_fields() const {
    Object names{.kind = Object::Kind::Tuple};
    for (const ClassInfo::Field& field : class_.info.fields) {
      if (field.in_init && !field.keyword_only)
        names.elements.push_back({.kind = Object::Kind::String, .name = field.name});
    }
    return {.object = names};
  }

  FileEnvironment& environment_;
  const Stmt& definition_;
  int outer_;
  int handle_;
  SourceClass& class_;
  bool is_dataclass_ = false;
  bool is_named_tuple_ = false;
  bool keywords_only_from_here_ = false;
  /// The keywords of @dataclass. Those that are not here are false.
  std::map<std::string, bool> options_{{"init", true}, {"eq", true}, {"match_args", true}};
};

const Member* SourceClass::find(const std::string& name, std::size_t first, std::size_t end) const {
  while (end-- > first) {
    if (members[end].first == name) return &members[end].second;
  }
  return nullptr;
}

Object read_named_tuple(FileEnvironment& environment, const Stmt& statement, const Expr& call, int scope) {
  return ClassReader(environment, statement, scope).read_factory(call);
}

Object read_class(FileEnvironment& environment, const Stmt& definition, int scope) {
  try {
    return ClassReader(environment, definition, scope).read();
  } catch (const frontend::CompileError& error) {
    const frontend::Diagnostic& reason = error.diagnostics()[0];
    return {.name = "a class that only running the file would determine",
            .note = fmt::format("at line {} of {}, it {}. `pyker compile` runs the file only with --import",
                                reason.line, reason.file, reason.message)};
  }
}

}  // namespace pyker::aot
