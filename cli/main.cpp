#include "cli/main.h"

#include <CLI/CLI.hpp>
#include <ostream>

#include "aot/errors.h"
#include "cli/compile.h"
#include "cli/devices_and_cache.h"
#include "cli/import.h"

namespace pyker::cli {
namespace {

constexpr int kSuccess = 0;
constexpr int kBadInput = 1;
constexpr int kWrongCall = 2;

std::string not_empty(const std::string& name) { return name.empty() ? "the name is empty" : ""; }

CLI::App* add_compile(CLI::App& app, CompileRequest& request) {
  CLI::App* command = app.add_subcommand("compile", "Compile a file's kernels to OpenCL C");
  command->add_option("FILE", request.input, "A Python file")->required()->type_name("")->check(not_empty);
  command->add_option("-o,--output", request.output, "The package's folder (default: STEM_cl beside FILE)")
      ->type_name("DIR")
      ->check(not_empty);
  command
      ->add_option("--dtype", request.dtypes,
                   "The type of untyped parameters; repeatable (default: float32, float64)")
      ->type_name("TYPE")
      ->allow_extra_args(false);
  command
      ->add_option("--signature", request.signatures,
                   "All of one kernel's types, as 'scale(float32[:], float)'; repeatable")
      ->type_name("TEXT")
      ->allow_extra_args(false);
  command
      ->add_option("--emit", request.emit,
                   "cl writes the package (default); c adds launchers in C; ir prints the typed IR")
      ->type_name("cl|c|ir")
      ->check(CLI::IsMember({"cl", "c", "ir"}).description(""));
  command->add_option("--only", request.only, "Compile just this kernel, function or class; repeatable")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command->add_flag("--import", request.imports, "Run the file, for the values that only running can know");
  command->add_flag("--plain", request.is_plain,
                    "Write only the readable entry points: no tuned or native code");
  command->add_flag("--check", request.checks, "Have Clang validate the output as OpenCL C 1.2");
  CLI::Option* depfile = command
                             ->add_option("--depfile", request.depfile,
                                          "Write the files that were read, as a rule for Make or Ninja")
                             ->type_name("FILE")
                             ->check(not_empty);
  command
      ->add_flag("--up-to-date", request.only_compares, "Write nothing, and fail if the package would change")
      ->excludes(depfile);
  command->add_flag("--force", request.replaces_edits, "Replace the package even if it has been edited");
  return command;
}

CLI::App* add_import(CLI::App& app, ImportRequest& request) {
  CLI::App* command = app.add_subcommand(
      "import", "Write a Python module for the kernels, functions and structs of OpenCL C");
  command->add_option("FILE", request.input, "A file of OpenCL C")
      ->required()
      ->type_name("")
      ->check(not_empty);
  command->add_option("-o,--output", request.output, "The module (default: STEM_cl.py beside FILE)")
      ->type_name("MODULE.py")
      ->check(not_empty);
  command->add_option("-D", request.macros, "Define a macro; repeatable")
      ->type_name("NAME[=VALUE]")
      ->allow_extra_args(false);
  command->add_option("-I", request.include_folders, "Look for headers in this folder too; repeatable")
      ->type_name("DIR")
      ->allow_extra_args(false)
      ->check(not_empty);
  command->add_flag("--force", request.replaces_edits, "Replace the module even if it has been edited");
  return command;
}

int dispatch(const std::vector<std::string>& arguments, const aot::SourceDecoder& decode,
             const aot::LiveLoader& load, std::ostream& out, std::ostream& err) {
  CLI::App app("Compiles Python kernels to OpenCL C, and for the CPU.", "pyker");
  app.set_version_flag("--version", "pyker " PYKER_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  CompileRequest request;
  const CLI::App* compile_command = add_compile(app, request);
  ImportRequest import_request;
  const CLI::App* import_command = add_import(app, import_request);
  const CLI::App* devices = app.add_subcommand("devices", "List the devices, best first");
  const CLI::App* doctor = app.add_subcommand("doctor", "Try each device, and say what to install");
  CLI::App* cache = app.add_subcommand("cache", "Show the cache of built kernels");
  const CLI::App* clear = cache->add_subcommand("clear", "Empty the cache");
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& request_for_help) {
    return app.exit(request_for_help, out, err);
  } catch (const CLI::ParseError& error) {
    const char* command = compile_command->parsed() ? "compile " : import_command->parsed() ? "import " : "";
    throw aot::UsageError(std::string(error.what()) + "\nnote: see pyker " + command + "--help");
  }

  if (compile_command->parsed()) return compile(request, decode, load, out, err) ? kSuccess : kBadInput;
  if (import_command->parsed()) return import_opencl_c(import_request, out, err) ? kSuccess : kBadInput;
  if (doctor->parsed()) return kWantsDoctor;
  if (devices->parsed()) {
    list_devices(out, err);
  } else if (clear->parsed()) {
    clear_cache(out);
  } else if (cache->parsed()) {
    show_cache(out);
  } else {
    err << app.help();
    return kWrongCall;
  }
  return kSuccess;
}

}  // namespace

int run(const std::vector<std::string>& arguments, const aot::SourceDecoder& decode, std::ostream& out,
        std::ostream& err, const aot::LiveLoader& load) {
  try {
    return dispatch(arguments, decode, load, out, err);
  } catch (const std::exception& error) {
    err << "pyker: error: " << error.what() << "\n";
    return dynamic_cast<const aot::UsageError*>(&error) != nullptr ? kWrongCall : kBadInput;
  }
}

}  // namespace pyker::cli
