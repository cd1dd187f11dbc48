// The checked syntax tree. It has the shape of CPython's `ast`, and covers all of Python, so that the
// later stages can refuse a construct by name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/source_span.h"

namespace pyker::syntax {

enum class Operator : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  MatMul,
  Divide,
  FloorDivide,
  Modulo,
  Power,
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  Plus,
  Negate,
  Invert,
  Not,
  And,
  Or,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Is,
  IsNot,
  In,
  NotIn,
};

/// As it is written in Python.
const char* spelling(Operator op);

struct Parameter;

struct Expr {
  enum class Kind : std::uint8_t {
    Absent,     // Stands where an optional part was left out.
    Name,       // `text`
    Integer,    // `integer`, which is empty beyond 2^64 - 1; `text` is the literal
    Float,      // `real`
    Imaginary,  // `real`
    String,     // `text`, with escapes decoded and adjacent literals joined
    Bytes,
    FormattedString,  // operands: each a String or a FormattedValue; `text` is "t" for a t-string
    FormattedValue,   // {operands[0]!`text`:operands[1]}; the format is Absent or a FormattedString
    True,
    False,
    None,
    Ellipsis,
    Attribute,    // operands[0].`text`
    Subscript,    // operands[0][operands[1]]; several indices are one Tuple
    Slice,        // operands: lower, upper, step
    Call,         // operands: the function, then the arguments as written
    Keyword,      // `text`=operands[0] in a call; **operands[0] if `text` is empty
    Starred,      // *operands[0]
    Unary,        // ops[0] operands[0]
    Binary,       // operands[0] ops[0] operands[1]
    Boolean,      // two or more operands joined by ops[0]
    Compare,      // operands[0] ops[0] operands[1] ops[1] operands[2] ...
    Conditional,  // operands: the test, the value if true, the value if false
    Named,        // operands[0] := operands[1]
    Lambda,       // `parameters`: operands[0]
    Tuple,
    List,
    Set,
    Dict,  // operands: key, value, key, value ...; the key of **value is Absent
    // operands: the element (for a dict, the key and the value), then a ComprehensionFor for each `for`
    ListComprehension,
    SetComprehension,
    DictComprehension,
    Generator,
    ComprehensionFor,  // operands: the target, the iterable, then each `if`
    Await,             // await operands[0]
    Yield,             // yield operands[0], which may be Absent
    YieldFrom,         // yield from operands[0]
  };

  Kind kind = Kind::Absent;
  SourceSpan span;
  std::string text;
  std::optional<std::uint64_t> integer;
  double real = 0;
  std::vector<Operator> ops;
  std::vector<Expr> operands;
  std::vector<Parameter> parameters;

  bool present() const { return kind != Kind::Absent; }
};

struct Parameter {
  enum class Kind : std::uint8_t { PositionalOnly, Ordinary, VarPositional, KeywordOnly, VarKeyword };

  Kind kind = Kind::Ordinary;
  SourceSpan span;
  std::string name;
  Expr annotation;
  Expr default_value;
};

struct ImportedName {
  std::string name;   // Dotted, or "*".
  std::string alias;  // Empty without `as`.
};

struct Stmt {
  enum class Kind : std::uint8_t {
    Expression,       // `value`
    Assign,           // targets[0] = targets[1] = ... = `value`
    AugmentedAssign,  // targets[0] `op`= `value`
    AnnotatedAssign,  // targets[0]: `annotation` = `value`, which may be Absent
    If,               // if `value`: `body` else: `orelse`; an elif is one If in `orelse`
    While,            // while `value`: `body` else: `orelse`
    For,              // for targets[0] in `value`: `body` else: `orelse`
    Break,
    Continue,
    Pass,
    Return,       // `value`, which may be Absent
    FunctionDef,  // `decorators` def `name`(`parameters`) -> `annotation`: `body`
    ClassDef,     // `decorators` class `name`(`targets`): `body`
    Import,       // import `imports`
    ImportFrom,   // from `name` import `imports`; `name` keeps its leading dots
    Global,       // `targets`, each a Name
    Nonlocal,     // `targets`, each a Name
    Delete,       // `targets`
    Assert,       // assert `value`, targets[0]; the message is optional
    Raise,        // raise `value` from targets[0]; both are optional
    With,         // `body`; `targets` holds a context and its variable (or Absent) for each item
    Try,          // try: `body`, the Except nodes in `clauses`, else: `orelse`, finally: `finally`
    Except,       // except `value` as `name`: `body`
    Match,        // match `value`: the Case nodes in `clauses`
    Case,         // case `pattern` if `value`: `body`; `targets` are the names that it binds
    TypeAlias,    // type `name` = `value`
  };

  Kind kind = Kind::Pass;
  SourceSpan span;
  bool is_async = false;
  Operator op = Operator::Add;
  std::string name;
  Expr value;
  Expr annotation;
  /// Shaped as the expression that it looks like. A Name captures, except `_`; alternatives are a Boolean
  /// joined by Or; `p as x` is the Named `x := p`; a sequence is a Tuple.
  Expr pattern;
  std::vector<Expr> targets;
  std::vector<Expr> decorators;
  std::vector<Parameter> parameters;
  std::vector<ImportedName> imports;
  std::vector<Stmt> body;
  std::vector<Stmt> orelse;
  std::vector<Stmt> clauses;
  std::vector<Stmt> finally;
};

/// Parsed text. Every span in `body` points at `file`.
struct Module {
  SourceFilePtr file;
  std::vector<Stmt> body;
};

}  // namespace pyker::syntax
