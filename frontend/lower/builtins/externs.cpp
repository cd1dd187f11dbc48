#include "frontend/lower/builtins/externs.h"

#include <fmt/core.h>

#include "frontend/lower/arrays/views.h"
#include "frontend/lower/builtins/c_signature.h"
#include "frontend/lower/builtins/table.h"
#include "frontend/lower/numbers/conversions.h"

namespace pyker::frontend {
namespace {

using Space = ir::Buffer::Space;

using Declared = ExternDeclaration::Parameter;

std::string spelling_of(ir::Type type) {
  return fmt::format("{}{}", abi::name_of(type.element),
                     type.lanes > 1 ? fmt::format("x{}", type.lanes) : "");
}

/// The type that OpenCL C has for it.
ir::Type in_c(const Declared& declared) {
  const DType element = declared.type.element;
  if (abi::is_complex(element)) return {abi::part_of(element), 2};
  return declared.is_array && element == DType::Bool ? DType::UInt8 : declared.type;
}

class ExternCall {
 public:
  ExternCall(Code& code, const std::string& name, const ExternDeclaration& declaration)
      : code_(code),
        name_(name),
        parameters_(declaration.parameters),
        result_(declaration.result),
        writes_(declaration.writes),
        signature_(find_c_signature(declaration.text, declaration.c_name)) {
    external_ = {declaration.c_name, declaration.text, declaration.file, declaration.line};
    check_types();
  }

  Value run(Arguments arguments) {
    std::vector<syntax::Parameter> names(parameters_.size());
    for (std::size_t place = 0; place < names.size(); ++place) names[place].name = parameters_[place].name;
    const std::vector<Value> values = match_arguments(code_, name_, names, std::move(arguments),
                                                      [](std::size_t) { return std::optional<Value>(); });
    for (std::size_t place = 0; place < values.size(); ++place)
      parameters_[place].is_array ? pass_array(place, values[place])
                                  : pass_value(parameters_[place], values[place]);

    ir::Module& module = code_.module();
    module.observes_group = true;
    ir::Function function{"call_" + external_.name};
    for (const Expr& value : passed_) function.parameters.push_back(module.add_variable("x", value->type));
    const ir::Type type = result_ ? in_c(*result_) : ir::Type(DType::Bool, 0);
    std::vector<Expr> targets;
    std::vector<Value> components;
    for (int index = 0; index < type.lanes; ++index) {
      function.results.emplace_back(type.element);
      components.emplace_back(
          Number{targets.emplace_back(module.add_variable(name_ + "_value", type.element))});
    }
    function.external = std::make_shared<const ir::Extern>(std::move(external_));
    module.functions.push_back(std::move(function));
    code_.add(ir::Stmt::Kind::Call, std::move(passed_), static_cast<int>(module.functions.size()) - 1)
        .targets = std::move(targets);
    if (!result_) return Value::none();
    if (abi::is_complex(result_->type.element))
      return Value::complex(components[0].number, components[1].number);
    return type.lanes == 1 ? components[0] : vector_of(type, components);
  }

 private:
  Value vector_of(ir::Type type, const std::vector<Value>& parts) {
    return code_.for_each_case(parts, [&](const std::vector<Value>& cases) {
      return make_vector({code_, name_, cases, {}}, type);
    });
  }

  bool is_written(std::size_t place) const {
    if (writes_) return std::ranges::count(*writes_, parameters_[place].name) > 0;
    // With no `*` in sight, the const may be that of a typedef's pointer.
    return !signature_ || !signature_->parameters[place].is_const ||
           !signature_->parameters[place].is_pointer;
  }

  void check_type(const Declared& declared, const CType& actual, const std::string& what) const {
    if (!declared.is_array && declared.type.element == DType::Float16)
      code_.refuse(fmt::format("{} of {}() cannot be a float16", what, name_), "use float32, or an array");
    if (declared.is_array != actual.is_pointer && (actual.type || actual.is_pointer)) {
      code_.refuse(fmt::format("{} of {}() is {} pointer in its OpenCL C, but is annotated as {} array", what,
                               name_, actual.is_pointer ? "a" : "no", declared.is_array ? "an" : "no"));
    }
    if (actual.type && *actual.type != in_c(declared)) {
      code_.refuse(fmt::format("{} of {}() is annotated {}, but its OpenCL C has {}", what, name_,
                               spelling_of(declared.type), spelling_of(*actual.type)));
    }
  }

  void check_types() const {
    if (signature_ && signature_->parameters.size() != parameters_.size()) {
      code_.refuse(fmt::format("{}() is declared with {} parameters, but its OpenCL C has {}", name_,
                               parameters_.size(), signature_->parameters.size()));
    }
    if (result_ && (result_->is_array || (signature_ && signature_->result.is_void)))
      code_.refuse(fmt::format("the OpenCL C of {}() cannot give the result that is annotated", name_));
    if (result_) check_type(*result_, signature_ ? signature_->result : CType{}, "the result");
    for (std::size_t place = 0; place < parameters_.size(); ++place) {
      check_type(parameters_[place], signature_ ? signature_->parameters[place] : CType{},
                 fmt::format("the parameter '{}'", parameters_[place].name));
    }
  }

  void pass_value(const Declared& declared, const Value& value) {
    external_.parameters.push_back({in_c(declared)});
    if (declared.type.lanes > 1) {
      const Value vector = vector_of(declared.type, {value});
      for (int index = 0; index < declared.type.lanes; ++index) {
        const Value element =
            Value::of_array(at_indices(vector.array, {ir::integer(index)}), vector.elements);
        passed_.push_back(code_.let(declared.name, load_element(code_, element).number.expr));
      }
      return;
    }
    const DType type = declared.type.element;
    const auto is_float = [](NumberType each) { return abi::is_float(each.dtype); };
    const bool has_fraction = value.kind == Value::Kind::Number
                                  ? is_float(value.number.type())
                                  : std::ranges::any_of(value.mixed.types, is_float);
    if (!value.is_scalar() || (has_fraction && abi::is_integer(type))) {
      code_.refuse(fmt::format("{}() takes {} for '{}', not {}", name_, describe(NumberType{type}),
                               declared.name, describe(value)));
    }
    const Value converted = converted_for(code_, value, type);
    if (!abi::is_complex(type)) return passed_.push_back(converted.number.expr);
    for (const Value& part : converted.elements) passed_.push_back(part.number.expr);
  }

  void pass_array(std::size_t place, const Value& value) {
    const Declared& declared = parameters_[place];
    const Array& array = value.array;
    const std::string what = fmt::format("'{}' of {}()", declared.name, name_);
    if (!value.is_array() || array.is_expression() ||
        code_.module().buffers[array.buffer].space == Space::Private)
      code_.refuse(what + " must be an array that the kernel was given, a local array, or a view of one");
    const ir::Buffer& buffer = code_.module().buffers[array.buffer];
    if (buffer.element != declared.type.element || array.dtype != buffer.element) {
      code_.refuse(fmt::format("{} is an array of {}, not of {}", what, abi::name_of(declared.type.element),
                               abi::name_of(buffer.element)));
    }
    const std::string space = buffer.space == Space::Local ? "local" : "global";
    if (signature_ && signature_->parameters[place].is_pointer &&
        signature_->parameters[place].space != space) {
      code_.refuse(fmt::format("{} is in {} memory, but its OpenCL C takes a {} pointer", what, space,
                               signature_->parameters[place].space));
    }
    if (is_written(place) && code_.session.region) {
      code_.refuse(fmt::format("a parallel loop cannot tell which elements are written through {}", what),
                   "if none is, make the pointer const, or say writes=(); else call it from a @kernel");
    }
    external_.parameters.push_back({in_c(declared), array.buffer, is_written(place)});
    passed_.push_back(start_of_block(array, declared.type.lanes, what));
  }

  /// The place of its first element, once it is seen to lie as C takes it to.
  Expr start_of_block(const Array& array, int width, const std::string& what) {
    const auto equal = [](const Expr& one, const Expr& other) { return ir::binary(Op::Equal, one, other); };
    Expr start = ir::integer(0);
    for (const Array::RootAxis& root : array.roots)
      start = ir::binary(Op::Add, start, ir::binary(Op::Multiply, root.start, root.stride));
    Expr size = ir::integer(1);
    Expr is_block = ir::boolean(true);
    for (int index = array.rank() - 1; index >= 0; --index) {
      const Array::Axis& axis = array.axes[index];
      const Expr stride =
          axis.root < 0 ? ir::integer(0) : ir::binary(Op::Multiply, axis.step, array.roots[axis.root].stride);
      is_block = ir::binary(Op::And, is_block,
                            ir::binary(Op::Or, equal(stride, size), equal(axis.length, ir::integer(1))));
      size = ir::binary(Op::Multiply, size, axis.length);
    }
    code_.check(ir::binary(Op::Or, is_block, equal(size, ir::integer(0))), "ValueError",
                what + " must be contiguous, in C order");
    if (width == 1) return start;
    const ir::Buffer& buffer = code_.module().buffers[array.buffer];
    if (width == 3 || array.rank() == 0 || buffer.space != Space::Global)
      code_.refuse(what + " cannot point to these vectors",
                   "take a pointer to their elements, and use vload");
    const Expr first = ir::binary(Op::Add, start, ir::input({abi::Input::Kind::Offset, buffer.argument}));
    code_.check(ir::binary(Op::And, equal(array.axes.back().length, ir::integer(width)),
                           equal(ir::binary(Op::BitAnd, first, ir::integer(width - 1)), ir::integer(0))),
                "ValueError",
                fmt::format("{} must have rows of {} that are aligned as vectors", what, width));
    return start;
  }

  Code& code_;
  const std::string& name_;
  const std::vector<Declared>& parameters_;
  const std::optional<Declared>& result_;
  const std::optional<std::vector<std::string>>& writes_;
  std::optional<CSignature> signature_;
  ir::Extern external_;
  std::vector<Expr> passed_;
};

}  // namespace

Value call_extern(Code& code, const Object& function, Arguments arguments) {
  return ExternCall(code, function.name, *function.declaration).run(std::move(arguments));
}

}  // namespace pyker::frontend
