#include "codegen/native/statements.h"

#include <algorithm>
#include <map>

#include "codegen/native/arithmetic.h"
#include "codegen/native/expressions.h"
#include "codegen/native/streams.h"
#include "ir/internal_error.h"
#include "ir/traverse.h"

namespace pyker::codegen::native {
namespace {

using abi::DType;
using abi::Op;
using ir::Stmt;
using Kind = Stmt::Kind;

/// An innermost loop runs in strips of so many iterations, and polls between them, so that LLVM can still
/// vectorise it.
constexpr std::int64_t kStripLength = 1 << 14;
constexpr std::string_view kRarely = ", !prof !0";

std::int64_t iterations_in(const ir::Block& block);

/// With those of the loops inside it. More than kStripLength stands for any number.
std::int64_t iterations_of(const Stmt& stmt) {
  constexpr std::int64_t kMany = kStripLength + 1;
  const std::int64_t inside = std::min(iterations_in(stmt.body) + iterations_in(stmt.orelse), kMany);
  if (!ir::is_loop(stmt)) return inside;
  if (stmt.kind == Kind::While || !std::ranges::all_of(stmt.values, ir::is_constant)) return kMany;
  const auto bound = [&](int place) { return stmt.values[place]->constant.as_real(); };
  const double count = std::clamp<double>((bound(1) - bound(0)) / bound(2), 1, kMany);
  return static_cast<std::int64_t>(count) * std::max<std::int64_t>(inside, 1);
}

std::int64_t iterations_in(const ir::Block& block) {
  std::int64_t count = 0;
  for (const Stmt& stmt : block) count += iterations_of(stmt);
  return count;
}

/// Whether a branch raises, or else only wraps an index that has failed the quick test.
bool is_rare(const Stmt& branch) {
  const auto raises = [](const Stmt& stmt) {
    return !stmt.body.empty() && stmt.body[0].kind == Kind::Report;
  };
  const auto is_assignment = [](const Stmt& stmt) { return stmt.kind == Kind::Assign; };
  if (raises(branch)) return true;
  return branch.orelse.empty() && !branch.body.empty() && raises(branch.body[0]) &&
         std::all_of(branch.body.begin() + 1, branch.body.end(), is_assignment);
}

class FunctionPrinter {
 public:
  FunctionPrinter(const ir::Module& module, bool polls, FloatRules rules, Interface& interface,
                  std::set<std::string>& declarations)
      : module_(module),
        code_(declarations),
        expressions_(module, interface, code_, rules),
        interface_(interface),
        polls_(polls) {}

  std::string run(const ir::Function& function) {
    for (std::size_t place = 0; place < function.parameters.size(); ++place) {
      const ir::Expr& parameter = function.parameters[place];
      expressions_.assign(parameter, {fmt::format("%a{}", place), parameter->type});
    }
    if (!polls_) {
      print(function.body);
      code_.finish("unreachable");
      return code_.text();
    }
    const std::string kept_fuel = code_.let("getelementptr {{ptr, i64}}, ptr %context, i32 0, i32 1");
    fuel_ = code_.variable(DType::Int64);
    code_.store(fuel_, code_.load(kept_fuel, DType::Int64));
    std::size_t most_words = 0;
    ir::for_each_stmt(function.body, [&](const Stmt& stmt) {
      if (stmt.kind == Kind::Invoke)
        most_words = std::max({most_words, stmt.values.size(), stmt.targets.size(), std::size_t{1}});
    });
    if (most_words > 0) words_ = code_.allocate(fmt::format("[{} x i64]", most_words));
    print(function.body);
    code_.start("exit");
    code_.store(kept_fuel, code_.load(fuel_, DType::Int64));
    code_.finish("ret void");
    return code_.text();
  }

 private:
  struct Loop {
    std::string next;
    std::string after;
  };

  void print(const ir::Block& block) {
    for (const Stmt& stmt : block) {
      if (!code_.has_ended()) print(stmt);
    }
  }

  void print(const Stmt& stmt) {
    const std::span values = stmt.values;
    switch (stmt.kind) {
      case Kind::Assign: return expressions_.assign(stmt.targets[0], expressions_.print(values[0]));
      case Kind::Store: {
        const Value value = expressions_.print(values[1]);
        const Element element = expressions_.element(values[0]);
        const auto stream = streams_.find(&stmt);
        if (stream == streams_.end()) return store_element(code_, element, value);
        return store_element(
            code_, stream->second.in_strip(code_, element, code_.load(strip_place_, DType::Int64)), value);
      }
      case Kind::Atomic: {
        const std::vector<Value> operands = expressions_.print(values.subspan(1));
        const Value old = update_atomically(code_, static_cast<ir::AtomicOp>(stmt.id),
                                            expressions_.element(values[0]), operands);
        if (!stmt.targets.empty()) expressions_.assign(stmt.targets[0], old);
        return;
      }
      case Kind::Accumulate: return print_accumulation(stmt);
      case Kind::Invoke: return print_host_call(stmt);
      case Kind::If: return print_if(stmt);
      case Kind::While: return print_while(stmt);
      case Kind::For: return print_for(stmt);
      case Kind::Break: return code_.jump(loops_.back().after);
      case Kind::Continue: return code_.jump(loops_.back().next);
      case Kind::Scope: {
        const std::string after = scopes_[stmt.id] = code_.new_label();
        print(stmt.body);
        return code_.start(after);
      }
      case Kind::Leave: return code_.jump(scopes_.at(stmt.id));
      case Kind::Return: return code_.finish("ret " + expressions_.print(values[0]).typed());
      case Kind::Report: return print_report(stmt);
      case Kind::Fence:
      case Kind::ReadFence:
      case Kind::WriteFence: return code_.add("fence seq_cst");
      default: throw ir::InternalError("a statement was not lowered before printing");
    }
  }

  /// In a form that LLVM knows for a reduction.
  void print_accumulation(const Stmt& stmt) {
    const Value term = expressions_.print(stmt.values[0]);
    expressions_.assign(stmt.targets[0], accumulate(code_, static_cast<ir::AtomicOp>(stmt.id),
                                                    expressions_.print(stmt.targets[0]), term));
  }

  void print_host_call(const Stmt& stmt) {
    const std::vector<Value> values = expressions_.print(stmt.values);
    const auto word = [&](std::size_t place) {
      return code_.let("getelementptr i64, ptr {}, i64 {}", words_, place);
    };
    for (std::size_t place = 0; place < values.size(); ++place) code_.store(word(place), values[place]);
    const abi::HostCall& call = module_.host_calls[stmt.id];
    const bool shares = call.kind == abi::HostCall::Kind::Share;
    const std::string kernel = shares ? "@" + kernel_name(call.index) : "null";
    const std::string done = code_.new_label();
    if (shares) {
      const std::string alone = code_.new_label();
      const std::string with_others = code_.new_label();
      code_.branch(code_.compare("icmp slt", values[abi::SharedKernel::kWorkWord],
                                 whole(abi::SharedKernel::kLeastSharedWork, DType::Int64)),
                   alone, with_others);
      code_.start(alone);
      code_.add("call void {}(ptr {}, ptr %context, i64 0, i64 1)", kernel, word(call.last_words));
      code_.jump(done);
      code_.start(with_others);
    }
    const std::string invoke = code_.let(
        "load ptr, ptr {}", code_.let("getelementptr {{ptr, i64, ptr}}, ptr %context, i32 0, i32 2"));
    code_.add("call void {}(ptr %context, i64 {}, ptr {}, ptr {}) nounwind", invoke, stmt.id, words_, kernel);
    code_.start(done);
    const std::string goes_on = code_.new_label();
    code_.branch(
        code_.compare("icmp ne", code_.load(interface_.error_slot(), DType::Int32), whole(0, DType::Int32)),
        "exit", goes_on, kRarely);
    code_.start(goes_on);
    for (std::size_t place = 0; place < stmt.targets.size(); ++place)
      expressions_.assign(stmt.targets[place], code_.load(word(place), DType::Int64));
  }

  void print_if(const Stmt& stmt) {
    const std::string yes = code_.new_label();
    const std::string no = code_.new_label();
    const std::string after = stmt.orelse.empty() ? no : code_.new_label();
    code_.branch(expressions_.print(stmt.values[0]), yes, no, is_rare(stmt) ? kRarely : "");
    code_.start(yes);
    print(stmt.body);
    code_.jump(after);
    code_.start(no);
    if (stmt.orelse.empty()) return;
    print(stmt.orelse);
    code_.start(after);
  }

  void print_report(const Stmt& stmt) {
    std::vector<Value> values = expressions_.print(stmt.values);
    values.resize(2, whole(0, DType::Int64));
    for (Value& value : values) value = cast(code_, value, DType::Int64);
    code_.add("call void @report(ptr {}, i32 {}, {}, {})", interface_.error_slot(), stmt.id + 1,
              values[0].typed(), values[1].typed());
  }

  /// Leaves the function if the poll says so.
  void use_fuel(const Value& amount) {
    const std::string refuel = code_.new_label();
    const std::string after = code_.new_label();
    const Value left = code_.binary("sub", code_.load(fuel_, DType::Int64), amount);
    code_.store(fuel_, left);
    code_.branch(code_.compare("icmp slt", left, whole(0, DType::Int64)), refuel, after, kRarely);
    code_.start(refuel);
    const Value more{code_.let("call i64 {}(ptr %context) nounwind", code_.let("load ptr, ptr %context")),
                     DType::Int64};
    code_.store(fuel_, more);
    code_.branch(code_.compare("icmp eq", more, whole(0, DType::Int64)), "exit", after, kRarely);
    code_.start(after);
  }

  /// Up to where a `continue` goes.
  void print_iteration(const Stmt& loop, const std::string& after) {
    loops_.push_back({code_.new_label(), after});
    print(loop.body);
    code_.start(loops_.back().next);
    loops_.pop_back();
  }

  /// The fuel for one iteration, besides that which its long loops use for themselves.
  static std::int64_t fuel_for(const Stmt& loop) {
    const std::int64_t inside = iterations_in(loop.body);
    return inside > kStripLength ? 1 : 1 + inside;
  }

  void print_while(const Stmt& stmt) {
    const std::string test = code_.new_label();
    const std::string body = code_.new_label();
    const std::string after = code_.new_label();
    code_.start(test);
    code_.branch(expressions_.print(stmt.values[0]), body, after);
    code_.start(body);
    print_iteration(stmt, after);
    if (polls_) use_fuel(whole(fuel_for(stmt), DType::Int64));
    code_.jump(test);
    code_.start(after);
  }

  /// Jumps to `after` if the range is empty, and otherwise gives its length as a uint64.
  Value length_of(const std::vector<Value>& range, int direction, const std::string& after) {
    const auto& [start, stop, step] = std::tie(range[0], range[1], range[2]);
    const Value goes_up = direction != 0 ? whole(direction > 0 ? 1 : 0, DType::Bool)
                                         : operate(code_, Op::Greater, {step, whole(0, step.type)}, {});
    const auto either = [&](const Value& up, const Value& down) {
      return direction > 0 ? up : direction < 0 ? down : code_.select(goes_up, up, down);
    };
    const Value low = either(start, stop);
    const Value high = either(stop, start);
    const std::string runs = code_.new_label();
    code_.branch(operate(code_, Op::Less, {low, high}, {}), runs, after);
    code_.start(runs);
    const DType bits = abi::integer_type(abi::size_of(start.type.element), false);
    const auto widened = [&](const Value& number) {
      return cast(code_, cast(code_, number, bits), DType::UInt64);
    };
    const Value one = whole(1, DType::UInt64);
    const Value distance = code_.binary("sub", widened(code_.binary("sub", high, low)), one);
    const Value stride = widened(either(step, code_.binary("sub", whole(0, step.type), step)));
    return code_.binary("add", code_.binary("udiv", distance, stride), one);
  }

  /// The iterations are counted, so the counter may overflow after the last.
  void print_for(const Stmt& stmt) {
    const ir::Expr& counter = stmt.targets[0];
    const std::vector<Value> range = expressions_.print(stmt.values);
    const std::string after = code_.new_label();
    const std::string left = code_.variable(DType::UInt64);
    const auto step = ir::integer_value(stmt.values[2]);
    code_.store(left, length_of(range, step ? (*step > 0 ? 1 : -1) : stmt.loop.direction, after));
    expressions_.assign(counter, range[0]);
    const Value one = whole(1, DType::UInt64);
    // Gives the test of whether any are left.
    const auto count_down = [&](const std::string& count, const Value& by) {
      const Value rest = code_.binary("sub nuw", code_.load(count, DType::UInt64), by);
      code_.store(count, rest);
      return code_.compare("icmp ne", rest, whole(0, DType::UInt64));
    };

    // What `vectorise` left over is less than one vector.
    const bool is_remainder = stmt.loop.lanes > 1 && !ir::any_node(stmt.body, [](const ir::Expr& node) {
                                return node->type.lanes > 1;
                              });
    const bool is_long = polls_ && iterations_of(stmt) > kStripLength;
    const bool has_strips = is_long && iterations_in(stmt.body) <= kStripLength;
    const std::string strip = code_.new_label();
    std::string in_strip = left;
    Value strip_length;
    std::vector<const Stream*> streams;
    if (has_strips) {
      for (const Stmt& each : stmt.body) {
        if (!is_streaming(each)) continue;
        streams.push_back(
            &streams_.try_emplace(&each, code_, module_.buffers[each.values[0]->id].element).first->second);
      }
      code_.start(strip);
      const std::int64_t longest = std::max<std::int64_t>(kStripLength / fuel_for(stmt), 64);
      strip_length =
          code_.intrinsic("umin", {code_.load(left, DType::UInt64), whole(longest, DType::UInt64)});
      for (const Stream* stream : streams) strip_length = stream->next_length(code_, strip_length);
      in_strip = code_.variable(DType::UInt64);
      code_.store(in_strip, strip_length);
    }
    const std::string body = code_.new_label();
    code_.start(body);
    if (!streams.empty()) {
      strip_place_ = code_.variable(DType::Int64);
      code_.store(strip_place_, code_.binary("sub nuw", strip_length, code_.load(in_strip, DType::UInt64)));
    }
    print_iteration(stmt, after);
    const bool cannot_overflow =
        (stmt.loop.plain || step == 1 || step == -1) && abi::is_signed(ir::element_of(counter));
    expressions_.assign(
        counter, code_.binary(cannot_overflow ? "add nsw" : "add", expressions_.print(counter), range[2]));
    if (is_long && !has_strips) use_fuel(whole(1, DType::Int64));
    const std::string strip_end = has_strips ? code_.new_label() : after;
    code_.branch(count_down(in_strip, one), body, strip_end,
                 is_remainder ? ", !llvm.loop !3" : ", !llvm.loop !5");
    if (has_strips) {
      code_.start(strip_end);
      for (const Stream* stream : streams) stream->flush(code_, strip_length);
      use_fuel(code_.binary("mul", strip_length, whole(fuel_for(stmt), DType::UInt64)));
      code_.branch(count_down(left, strip_length), strip, after, streams.empty() ? kRarely : "");
    }
    code_.start(after);
  }

  const ir::Module& module_;
  Instructions code_;
  ExpressionPrinter expressions_;
  Interface& interface_;
  bool polls_;
  std::string fuel_;
  /// Those of each host call in turn.
  std::string words_;
  std::map<const Stmt*, Stream> streams_;
  /// A variable with the number of the iteration in a strip that has streams.
  std::string strip_place_;
  std::vector<Loop> loops_;
  std::map<int, std::string> scopes_;
};

}  // namespace

std::string print_function(const ir::Module& module, const ir::Function& function, bool polls,
                           FloatRules rules, Interface& interface, std::set<std::string>& declarations) {
  return FunctionPrinter(module, polls, rules, interface, declarations).run(function);
}

}  // namespace pyker::codegen::native
