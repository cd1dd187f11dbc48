#include "python/native/compile/live_file.h"

#include "aot/live_file.h"
#include "python/native/call/message_log.h"
#include "python/native/call/specialisations.h"
#include "python/native/program/prediction.h"
#include "runtime/errors.h"
#include "runtime/launch/pass_settings.h"

namespace pyker::python {
namespace {

using frontend::Object;
using Kind = aot::LiveFunction::Kind;

nb::object part_of_compile(const char* name) { return nb::module_::import_("pyker._compile").attr(name); }

std::string bytes_of(nb::handle object) {
  const auto bytes = nb::cast<nb::bytes>(object);
  return {bytes.c_str(), bytes.size()};
}

std::vector<std::string> strings_of(nb::handle items) {
  std::vector<std::string> strings;
  for (const nb::handle item : items) strings.push_back(to_string(item));
  return strings;
}

/// Turns a Refusal into a CompileError, at `place` unless it has its own.
template <typename Work>
auto refusing_at(const SourceSpan& place, const Work& work) {
  try {
    return work();
  } catch (const runtime::WrongType& error) {
    frontend::refuse(place, error.what());
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_TypeError)) frontend::refuse(place, to_string(nb::str(error.value())));
    if (!error.matches(part_of_compile("Refusal"))) throw;
    const nb::handle refusal = error.value();
    const int line = nb::cast<int>(refusal.attr("line"));
    const SourceFile file{to_string(refusal.attr("path")), to_string(refusal.attr("code")), line};
    const SourceSpan own{&file, line, 0, line, static_cast<int>(file.text.size())};
    frontend::refuse(file.path.empty() ? place : own, to_string(refusal.attr("message")),
                     to_string(refusal.attr("note")));
  }
}

/// From a pyker._annotations.Annotation, or None.
std::optional<abi::ArgumentType> type_of(nb::handle annotation) {
  if (annotation.is_none() || nb::cast<bool>(annotation.attr("is_const"))) return std::nullopt;
  const nb::object rank = annotation.attr("rank");
  return abi::ArgumentType{abi::dtype_named(to_string(annotation.attr("dtype"))).value(),
                           rank.is_none() ? abi::ArgumentType::kScalar : nb::cast<int>(rank),
                           nb::cast<bool>(annotation.attr("weak"))};
}

std::optional<Object> as_constant(nb::handle object) {
  const Value value = classify(nb::borrow(object));
  if (value.kind != Value::Kind::Number) return std::nullopt;
  return Object{.kind = Object::Kind::Constant, .type = value.type, .constant = value.scalar};
}

/// One function of the file. `entry` is a pyker._compile.live_file.Entry.
class Definer : public std::enable_shared_from_this<Definer> {
 public:
  Definer(nb::object file, nb::object entry, Kind kind)
      : file_(std::move(file)), entry_(std::move(entry)), function_(entry_.attr("function")), kind_(kind) {
    scope_->file_name = file_.attr("shown");
    scope_->embeds_tables = kind_ == Kind::Kernel && nb::cast<bool>(file_.attr("has_only_kernels")());
  }

  aot::LiveDefinition define(const std::vector<abi::DType>& dtypes) {
    const std::shared_ptr<Definer> self = shared_from_this();
    kernel_.name = to_string(entry_.attr("name"));
    // What is only looked at for its types is no table.
    const std::shared_ptr<LiveEnvironment> environment = new_environment();
    const auto own_scope = std::make_shared<PackageScope>(*scope_);
    environment->compile_for_package(own_scope);
    kernel_.definition = environment->source(LiveEnvironment::kKernel, {}).definition;
    kernel_.options =
        options_from(nb::cast<OptionBits>(entry_.attr("decorated").attr("_options").attr("bits")));
    aot::LiveDefinition live{.environment = environment};
    refusing_at(place(), [&] {
      const nb::object sizes = file_.attr("work_sizes")(entry_);
      scope_->names = own_scope->names = nb::cast<nb::dict>(sizes[1]);
      const std::vector<std::string> texts = strings_of(sizes[0]);
      for (std::size_t which = 0; which < texts.size(); ++which) {
        if (!texts[which].empty())
          kernel_.sizes.at(which) = aot::size_from_text(kernel_, texts[which], place());
      }
      nb::list names;
      for (const abi::DType dtype : dtypes) names.append(to_str(abi::name_of(dtype)));
      const nb::object forms = file_.attr("forms")(entry_, names);
      for (const nb::handle form : forms) live.forms.push_back(form_of(form));
      live.classes = strings_of(file_.attr("classes_for")(forms));
    });
    live.kernel = kernel_;
    live.count_tables = [self] { return self->scope_->tables.size(); };
    live.complete = [self](aot::Launcher& launcher) {
      refusing_at(self->place(), [&] { self->complete(launcher); });
    };
    return live;
  }

 private:
  const SourceSpan& place() const { return kernel_.definition->span; }

  std::shared_ptr<LiveEnvironment> new_environment() {
    auto* made = new LiveEnvironment(function_, kernel_.name, history_, Promotion::None, 0, changing_lists_);
    // It refers to the history.
    return {made, [self = shared_from_this()](const LiveEnvironment* environment) { delete environment; }};
  }

  aot::LiveForm form_of(nb::handle given) {
    aot::LiveForm form{.test = to_string(given.attr("test")), .leaves = strings_of(given.attr("leaves"))};
    const nb::object choices = given.attr("choices");
    const nb::object defaults = entry_.attr("defaults");
    for (const nb::handle choice : choices) {
      const nb::object annotation = choice.attr("annotation");
      const nb::object fallback = defaults[form.parameters.size()];
      form.parameters.push_back({{.type = type_of(annotation),
                                  .is_array = nb::cast<bool>(choice.attr("is_array")),
                                  .obstacle = to_string(choice.attr("obstacle")),
                                  .element = abi::dtype_named(to_string(choice.attr("element"))),
                                  .is_const = !annotation.is_none() && !type_of(annotation)},
                                 nb::len(fallback) > 0 ? as_constant(fallback[0]) : std::nullopt,
                                 nb::len(nb::object(choice.attr("example"))) > 0});
      form.is_guess = form.is_guess || nb::cast<bool>(choice.attr("is_guess"));
    }
    const std::shared_ptr<Definer> self = shared_from_this();
    form.make_call = [self, choices](const aot::Types& types) { return self->make_call(choices, types); };
    form.lower_program = [self, choices](const aot::Types& types) {
      return self->lower_program(choices, types);
    };
    return form;
  }

  aot::Call make_call(nb::handle choices, const aot::Types& types) {
    const std::shared_ptr<LiveEnvironment> environment = new_environment();
    aot::Call call{environment};
    refusing_at(place(), [&] {
      for (int index = 0; index < std::ssize(types); ++index) {
        const auto [dtype, rank, is_weak] = types[index];
        const nb::object choice = choices[index];
        const Value value = classify(choice.attr("value_for")(to_str(abi::name_of(dtype)), rank, is_weak));
        const char mark = kind_ != Kind::Kernel                     ? kProgramInput
                          : nb::cast<int>(choice.attr("lanes")) > 0 ? kVectorParameter
                                                                    : kPlainParameter;
        call.arguments.push_back(
            environment->parameter(index, kernel_.definition->parameters[index].name, value, mark));
      }
    });
    call.tables = environment->compile_for_package(scope_);
    return call;
  }

  compiler::TypedProgram lower_program(nb::handle choices, const aot::Types& types) {
    while (true) {
      const aot::Call call = make_call(choices, types);
      auto& environment = dynamic_cast<LiveEnvironment&>(*call.environment);
      LivePrograms programs(environment, true);
      try {
        frontend::LoweredProgram lowered = frontend::lower_program(
            environment, programs, LiveEnvironment::kKernel, call.arguments, kernel_.options);
        lowered.module.arguments.resize(environment.arguments().size());
        for (const Object& table : call.tables)
          lowered.module.arguments[table.argument] = {table.name, table.type};
        return {std::move(lowered), programs.facts(), kernel_.options, runtime::pass_settings(), false};
      } catch (const frontend::CompileError&) {
        if (environment.changing_lists() == changing_lists_) throw;
        changing_lists_ = environment.changing_lists();
      }
    }
  }

  void complete(aot::Launcher& launcher) {
    const auto carry = [&](nb::handle value, const char* word) {
      return kind_ == Kind::Kernel ? to_string(file_.attr("add_value")(value, word)) : "";
    };
    for (const PackageScope::Table& table : scope_->tables) {
      const nb::object array = nb::module_::import_("numpy").attr("asarray")(table.value.object);
      aot::Table& copy = launcher.tables.emplace_back(aot::Table{carry(table.value.object, "table")});
      for (const nb::handle length : array.attr("shape"))
        copy.shape.push_back(nb::cast<std::int64_t>(length));
      copy.bytes =
          bytes_of(array.attr("astype")(to_str(abi::name_of(table.value.type.dtype))).attr("tobytes")());
    }
    if (kind_ != Kind::Kernel) return;
    launcher.defaults.clear();
    launcher.annotations.clear();
    for (const nb::handle annotation : entry_.attr("decorated").attr("_annotations"))
      launcher.annotations.push_back(type_of(annotation));
    for (const nb::handle fallback : entry_.attr("defaults")) {
      std::optional<Object>& own = launcher.defaults.emplace_back();
      if (nb::len(fallback) == 0) continue;
      own = as_constant(fallback[0]);
      if (!own) own = Object{.kind = Object::Kind::String, .name = carry(fallback[0], "default")};
    }
  }

  nb::object file_;
  nb::object entry_;
  nb::object function_;
  Kind kind_;
  aot::KernelDefinition kernel_;
  NumberHistory history_;
  ChangingLists changing_lists_;
  std::shared_ptr<PackageScope> scope_ = std::make_shared<PackageScope>();
};

class PythonFile final : public aot::LiveFile {
 public:
  explicit PythonFile(const aot::LiveRequest& request) : input_{request.input.filename().string()} {
    nb::list statements;
    for (const auto& [first, last] : request.statements) statements.append(nb::make_tuple(first, last));
    const std::string path = request.input.string();
    const nb::object wanted = request.wanted ? nb::object(to_list(*request.wanted)) : nb::none();
    file_ = refusing_at({&input_}, [&] {
      return part_of_compile("LiveFile")(nb::bytes(path.data(), path.size()), statements, wanted);
    });
  }

  std::vector<aot::LiveFunction> functions() override {
    static const std::map<std::string, Kind> kKinds{{"kernel", Kind::Kernel},
                                                    {"jit", Kind::Jit},
                                                    {"offload", Kind::Offload},
                                                    {"vectorize", Kind::Vectorize}};
    std::vector<aot::LiveFunction> found;
    for (const nb::handle entry : file_.attr("entries")()) {
      const Kind kind = kKinds.at(to_string(entry.attr("kind")));
      found.push_back(
          {to_string(entry.attr("name")), to_string(entry.attr("holder")), kind,
           std::bind_front(&Definer::define, std::make_shared<Definer>(file_, nb::borrow(entry), kind))});
    }
    return found;
  }

  std::string doubt_about(const std::string& name) override {
    return to_string(file_.attr("doubt_about")(to_str(name)));
  }

  void carry(const std::string& name) override {
    refusing_at({&input_}, [&] { file_.attr("add_global")(to_str(name)); });
  }

  aot::CarriedPython carried() override {
    aot::CarriedPython python{to_string(file_.attr("carried_module"))};
    const auto files =
        nb::cast<nb::dict>(refusing_at({&input_}, [&] { return file_.attr("carried_files")(); }));
    for (const auto& [name, contents] : files) python.files[to_string(name)] = bytes_of(contents);
    return python;
  }

  std::vector<std::filesystem::path> paths() override {
    std::vector<std::filesystem::path> all;
    for (const nb::handle path : file_.attr("paths")()) all.push_back(system::path_of(bytes_of(path)));
    return all;
  }

 private:
  SourceFile input_;
  nb::object file_;
};

}  // namespace

std::shared_ptr<aot::LiveFile> load_live_file(const aot::LiveRequest& request) {
  return std::make_shared<PythonFile>(request);
}

}  // namespace pyker::python
