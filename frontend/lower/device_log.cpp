#include "frontend/lower/device_log.h"

#include <fmt/core.h>

#include "frontend/lower/arrays/views.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/session.h"
#include "frontend/lower/values/join.h"

namespace pyker::frontend {
namespace {

using ir::integer;
using Kind = Value::Kind;

/// The room for messages whose number or length is not known: 1 MiB.
constexpr std::int64_t kRoomyLog = 1 << 17;

std::string in_quotes(std::string_view text) {
  std::string json = "\"";
  for (const char letter : text) {
    const bool is_special = letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' ';
    json += is_special ? fmt::format("\\u{:04x}", static_cast<int>(letter)) : std::string(1, letter);
  }
  return json + "\"";
}

template <typename Items, typename Describe>
std::string listed(const Items& items, Describe describe_item) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + describe_item(item);
  return "[" + text + "]";
}

std::string json_for(const Code& code, const Value& value) {
  const auto recurse = [&](const Value& part) { return json_for(code, part); };
  if (value.has_class())
    return fmt::format(R"(["instance", {}, {}, {}])", value.object.handle, listed(value.fields, in_quotes),
                       listed(value.elements, recurse));
  refuse_huge(code, value.number);
  switch (value.kind) {
    case Kind::Number:
    case Kind::Complex:
      return fmt::format(R"(["number", "{}", {}])", abi::name_of(type_of(value).dtype), type_of(value).weak);
    case Kind::Mixed:
    case Kind::Choice:
      return fmt::format(R"(["choice", {}])",
                         listed(cases_of(value), [&](const auto& each) { return recurse(each.second); }));
    case Kind::Tuple: return fmt::format(R"(["tuple", {}])", listed(value.elements, recurse));
    case Kind::Array:
      return fmt::format(R"(["array", "{}", {}, {}])", abi::name_of(value.array.dtype), value.array.rank(),
                         value.array.has_named_parts);
    default: break;
  }
  if (value.is_none() || value.kind == Kind::Undefined) return R"(["none"])";
  if (value.is_object(Object::Kind::String))
    return fmt::format(R"(["text", {}])", in_quotes(value.object.name));
  if (value.is_special(Special::FormattedString))
    return fmt::format(R"(["join", {}])", listed(value.elements, recurse));
  if (!value.is_special(Special::FormattedField))
    code.refuse(fmt::format("{} cannot be printed or returned", describe(value)),
                "give its numbers one by one");
  const auto& parts = value.elements;
  return fmt::format(R"(["format", {}, {}, {}])", recurse(parts[0]), in_quotes(parts[2].object.name),
                     recurse(parts[1].is_none() ? Value::string("") : parts[1]));
}

/// The number of words that the value takes; with `at_most`, on any path.
Expr words_for(const Value& value, bool at_most) {
  if (value.kind == Kind::Number) return integer(1);
  if (value.is_array()) {
    const Expr each = integer(abi::is_complex(value.array.dtype) ? 2 : 1);
    return ir::binary(Op::Add, integer(value.array.rank()),
                      ir::binary(Op::Multiply, size_of(value.array).expr, each));
  }
  Expr words = integer(0);
  if (value.kind != Kind::Mixed && value.kind != Kind::Choice) {
    for (const Value& element : value.elements)
      words = ir::binary(Op::Add, words, words_for(element, at_most));
    return words;
  }
  for (const auto& [is_taken, each] : cases_of(value))
    words = at_most ? ir::binary(Op::Max, words_for(each, true), words)
                    : ir::select(is_taken, words_for(each, false), words);
  return ir::binary(Op::Add, words, integer(1));
}

class Message {
 public:
  explicit Message(Code& code) : code_(code), log_(code.module().log) {
    Session& session = code.session;
    if (log_.argument < 0)
      log_.argument = session.environment.number_for_log().value_or(session.parameter_count);
    words_ =
        session
            .value_of(code,
                      {.kind = Object::Kind::Argument, .type = {DType::Int64, 1}, .argument = log_.argument},
                      "<log>")
            .array;
  }

  void send(const std::string& site, const Value& value, bool is_only_one) {
    const auto known = std::ranges::find(log_.sites, site);
    const std::int64_t number = known - log_.sites.begin();
    if (known == log_.sites.end()) log_.sites.push_back(site);
    const auto most = is_only_one ? ir::integer_value(words_for(value, true)) : std::nullopt;
    log_.words = std::max(log_.words, most ? std::min(*most + 3, kRoomyLog) : kRoomyLog);

    const Expr count = code_.cheap(ir::binary(Op::Add, words_for(value, false), integer(2)), "words");
    const Expr used = word_at(integer(0));
    next_ = code_.module().add_variable("word", DType::Int64);
    if (code_.options.is_task) {
      code_.assign(next_, used);
      code_.store(used, ir::binary(Op::Add, next_, count));
    } else {
      code_.add(ir::Stmt::Kind::Atomic, {used, count}, static_cast<int>(ir::AtomicOp::Add)).targets = {next_};
    }
    code_.branch(ir::binary(Op::Less, ir::binary(Op::Add, next_, count), words_.axes[0].length),
                 code_.capture([&] {
                   put(integer(number + 1));
                   put(code_.options.is_task ? integer(0) : ir::item_number());
                   write(value);
                 }));
  }

 private:
  Expr word_at(const Expr& index) const { return element_of(at_indices(words_, {index})); }

  void put(const Expr& word) {
    code_.assign(next_, ir::plain_binary(Op::Add, next_, integer(1)));
    const bool is_real = abi::is_float(ir::element_of(word));
    code_.store(word_at(next_), is_real ? double_bits(word) : ir::cast(DType::Int64, word));
  }

  void write(const Value& value) {
    if (value.kind == Kind::Number) return put(value.number.expr);
    if (value.is_array()) {
      for (const Array::Axis& axis : value.array.axes) put(axis.length);
      return write_elements(value);
    }
    if (value.kind != Kind::Mixed && value.kind != Kind::Choice) {
      for (const Value& element : value.elements) write(element);
      return;
    }
    std::int64_t number = 0;
    for (const auto& each : cases_of(value)) {
      code_.branch(each.first, code_.capture([&] {
        put(integer(number++));
        write(each.second);
      }));
    }
  }

  void write_elements(const Value& array) {
    if (array.array.rank() == 0) return write(load_element(code_, array));
    const Expr counter = code_.module().add_variable("k", DType::Int64);
    ir::Block body = code_.capture(
        [&] { write_elements(Value::of_array(at_indices(array.array, {counter}), array.elements)); });
    code_.for_loop(counter, integer(0), array.array.axes[0].length, integer(1), std::move(body));
  }

  Code& code_;
  abi::Log& log_;
  Array words_;
  /// The place of the last word that is written.
  Expr next_;
};

}  // namespace

void send_print(Code& code, const std::vector<Value>& values, const std::string& separator,
                const std::string& ending) {
  const std::string described = listed(values, [&](const Value& value) { return json_for(code, value); });
  Message(code).send(
      fmt::format(R"(["print", {}, {}, {}])", described, in_quotes(separator), in_quotes(ending)),
      code.cheap(Value::tuple(values)), false);
}

void send_result(Code& code, const Value& value) {
  const auto& buffers = code.module().buffers;
  const std::function<void(const Value&)> refuse_views = [&](const Value& part) {
    if (part.is_special(Special::FormattedField) || part.array.is_expression()) return;
    if (part.is_array() && buffers[part.array.buffer].space == ir::Buffer::Space::Global) {
      code.refuse("a task cannot return a view of an array that it was given", "return a .copy() of it");
    }
    std::ranges::for_each(part.elements, refuse_views);
  };
  refuse_views(value);
  const std::string site = fmt::format(R"(["return", {}])", json_for(code, value));
  Message(code).send(site, code.cheap(value), true);
}

}  // namespace pyker::frontend
