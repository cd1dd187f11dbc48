#include "aot/specialise_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "aot/errors.h"
#include "aot/specialise_loop.h"
#include "support/words.h"

namespace pyker::aot {
namespace {

using Kind = LiveFunction::Kind;

constexpr std::size_t kMostKernels = 1000;

class FileSpecialiser {
 public:
  FileSpecialiser(const FileRequest& request, const SourceDecoder& decode, const LiveLoader& load,
                  Report& report)
      : request_(request), decode_(decode), load_(load), report_(report) {}

  SpecialisedFile run() && {
    if (request_.imports && !load_) throw UsageError("--import needs Python");
    if (request_.imports) {
      // The text is then wanted only for the files of loops.
      Report().attempt([&] { open_text(); });
    } else {
      open_text();
      add_kernels_from_text();
    }
    if (text_) add_loops();
    if (request_.imports || (load_ && !wanted_.empty())) add_live_functions();
    for (const auto& [name, errors] : wanted_) report_.add_all(errors);
    finish();
    return std::move(file_);
  }

 private:
  void open_text() {
    text_ = std::make_shared<FileEnvironment>(request_.input, decode_);
    file_.holders.push_back(text_);
  }

  bool is_wanted(const std::string& name) {
    if (std::ranges::count(names_, name) == 0) names_.push_back(name);
    return request_.only.empty() || std::ranges::count(request_.only, name) > 0;
  }

  void check_name(const KernelDefinition& kernel) {
    if (++count_ > kMostKernels) {
      frontend::refuse(kernel.definition->span,
                       fmt::format("a package has at most {} kernels and loops", kMostKernels),
                       "split the file");
    }
    if (!is_dunder(kernel.name)) return;
    report_.add_errors({{kernel.definition->span,
                         "a package cannot export a name that Python keeps for itself",
                         {"rename the kernel"}}});
  }

  void add(const KernelDefinition& definition, SpecialisedKernel kernel) {
    versions_ += kernel.versions.size();
    if (!kernel.versions.empty()) file_.kernels.push_back(std::move(kernel));
    if (versions_ <= kMostSpecialisations) return;
    frontend::refuse(definition.definition->span,
                     fmt::format("a package has at most {} specialisations", kMostSpecialisations),
                     "split the file, or compile for fewer types with --dtype, --signature or annotations");
  }

  void add_kernels_from_text() {
    std::vector<KernelDefinition> kernels = find_kernels(*text_);
    if (request_.only.empty()) report_left_out(*text_, kernels, report_);
    std::erase_if(kernels, [&](const KernelDefinition& kernel) { return !is_wanted(kernel.name); });
    for (const KernelDefinition& kernel : kernels) {
      if (kernel.definition != nullptr) check_name(kernel);
    }
    for (const KernelDefinition& kernel : kernels) {
      Report own = kernel.errors;
      SpecialisedKernel result;
      if (kernel.definition != nullptr) result = specialise(*text_, kernel, request_.types, own);
      if (own.has_errors() && !result.is_beyond_limits) {
        wanted_[kernel.name] = own;
        continue;
      }
      report_.add_all(own);
      add(kernel, std::move(result));
    }
    for (const auto& [name, place] : find_live_globals(*text_)) {
      if (load_ && is_wanted(name)) places_[name] = place;
      if (places_.contains(name)) wanted_.try_emplace(name);
    }
  }

  void add_loops() {
    const auto loops =
        std::make_shared<std::vector<LoopDefinition>>(find_loops(*text_, request_.only, report_));
    file_.holders.push_back(loops);
    for (const LoopDefinition& loop : *loops) {
      names_.push_back(loop.kernel.name);
      check_name(loop.kernel);
      SpecialisedKernel kernel = specialise_loop(*text_, loop, request_.types, report_);
      if (!kernel.versions.empty()) with_loops_.insert(loop.outline.source.definition->name);
      add(loop.kernel, std::move(kernel));
    }
  }

  LiveRequest live_request() const {
    LiveRequest request{request_.input};
    for (int position = 0; text_ && position < text_->input().end(); ++position) {
      const syntax::Stmt& statement = text_->input().tree->body[position];
      const SourceSpan& first = statement.decorators.empty() ? statement.span : statement.decorators[0].span;
      int last = statement.span.end_line;
      for_each_statement(statement, true,
                         [&](const syntax::Stmt& inner) { last = std::max(last, inner.span.end_line); });
      request.statements.emplace_back(first.line, last);
    }
    if (request_.imports) return request;
    request.wanted.emplace();
    for (const auto& [name, errors] : wanted_) request.wanted->push_back(name);
    return request;
  }

  void add_live_functions() {
    const std::shared_ptr<LiveFile> live = load_(live_request());
    file_.holders.push_back(live);
    std::set<std::string> made;
    for (const LiveFunction& function : live->functions()) {
      if (!(request_.imports ? is_wanted(function.holder) : wanted_.contains(function.holder))) continue;
      made.insert(function.holder);
      names_.push_back(function.name);
      report_.attempt([&] { add_live(*live, function); });
    }
    std::erase_if(wanted_, [&](const auto& entry) { return made.contains(entry.first); });
    for (const auto& [name, place] : places_) {
      if (const std::string doubt = live->doubt_about(name); !doubt.empty())
        report_.add_errors(
            {{place, fmt::format("only running the file would tell what '{}' is", name), {doubt}}});
    }
    report_.attempt([&] {
      std::vector<std::string> exports = std::move(file_.carried.exports);
      file_.carried = live->carried();
      file_.carried.exports = std::move(exports);
    });
    file_.sources = live->paths();
  }

  void carry(LiveFile& live, const std::string& name) {
    live.carry(name);
    if (std::ranges::count(file_.carried.exports, name) == 0) file_.carried.exports.push_back(name);
  }

  LiveDefinition define(const LiveFunction& function) {
    LiveDefinition definition = function.define(request_.types.dtypes_or_default());
    file_.holders.push_back(definition.environment);
    return definition;
  }

  void add_live(LiveFile& live, const LiveFunction& function) {
    if (function.kind == Kind::Kernel) {
      const LiveDefinition definition = define(function);
      if (request_.imports || function.name != function.holder) check_name(definition.kernel);
      for (SpecialisedKernel& kernel : specialise_live_kernel(definition, request_.types, report_))
        add(definition.kernel, std::move(kernel));
      for (const std::string& name : definition.classes) {
        // A caller can bring its own.
        if (!Report().attempt([&] { carry(live, name); }))
          report_.add_note(fmt::format("the package lacks the class {}, which needs more of the file", name));
      }
      return;
    }
    carry(live, function.holder);
    if (function.kind == Kind::Vectorize || with_loops_.contains(function.name)) return;
    // An offloaded function may have any Python round its loops, and those have their notes.
    Report ignored;
    Report& errors = function.kind == Kind::Jit ? report_ : ignored;
    errors.attempt([&] {
      const LiveDefinition definition = define(function);
      SpecialisedProgram program = specialise_program(definition, request_.types, errors);
      for (const std::string& name : definition.classes) Report().attempt([&] { carry(live, name); });
      if (!program.launcher.signatures.empty()) file_.programs.push_back(std::move(program));
    });
  }

  void require_name(const std::string& flag, const std::string& name) const {
    if (report_.has_errors() || std::ranges::count(names_, name) != 0) return;
    throw UsageError(
        fmt::format("{}: there is no kernel called {}\nnote: the file has {}", flag, name, join(names_)));
  }

  void finish() {
    const SourceFile whole{request_.input.filename().string()};
    if (names_.empty() && !report_.has_errors()) {
      frontend::refuse({&whole}, "the file has no kernels",
                       "those are the functions at module level with pyker's @kernel, @task, @jit, @offload "
                       "or @vectorize. If only running the file makes them, use --import");
    }
    for (const std::string& name : request_.only) require_name("--only", name);
    for (const GivenSignature& signature : request_.types.signatures)
      require_name(fmt::format("--signature '{}'", signature.text), signature.kernel);
    if (report_.has_errors()) return;
    if (file_.kernels.empty() && file_.carried.exports.empty())
      frontend::refuse({&whole}, "none of the file's kernels can be packaged");
    if (std::ranges::any_of(file_.kernels, &SpecialisedKernel::took_default_dtypes) ||
        std::ranges::any_of(file_.programs, &SpecialisedProgram::took_default_dtypes)) {
      report_.add_note(
          "untyped parameters are compiled for float32 and float64; choose others with --dtype or "
          "--signature");
    }
    for (const std::filesystem::path& path : text_ ? text_->paths() : std::vector<std::filesystem::path>()) {
      const auto is_same = [&](const std::filesystem::path& other) { return equivalent(path, other); };
      std::erase_if(file_.sources, is_same);
      file_.sources.push_back(path);
    }
  }

  const FileRequest& request_;
  const SourceDecoder& decode_;
  const LiveLoader& load_;
  Report& report_;
  std::shared_ptr<FileEnvironment> text_;
  SpecialisedFile file_;
  /// The globals that need live objects, each with the errors to report if it cannot have one.
  std::map<std::string, Report> wanted_;
  /// Of those of them that are no kernels.
  std::map<std::string, SourceSpan> places_;
  /// The offloaded functions whose loops have files.
  std::set<std::string> with_loops_;
  /// All that a flag may name.
  std::vector<std::string> names_;
  std::size_t count_ = 0;
  std::size_t versions_ = 0;
};

}  // namespace

SpecialisedFile specialise_file(const FileRequest& request, const SourceDecoder& decode,
                                const LiveLoader& load, Report& report) {
  return FileSpecialiser(request, decode, load, report).run();
}

}  // namespace pyker::aot
