#include <chrono>
#include <thread>

#include "abi/manifest.h"
#include "abi/native.h"
#include "frontend/diagnostic.h"
#include "python/native/bindings.h"
#include "runtime/embedder.h"
#include "runtime/errors.h"

namespace pyker::python {
namespace {

class Llvmlite final : public runtime::LlvmCompiler {
 public:
  std::string identity() override { return nb::str(module().attr("identity")()).c_str(); }

  std::string compile(std::string_view text) override {
    const nb::gil_scoped_acquire lock;
    const auto object = nb::cast<nb::bytes>(module().attr("compile_object")(to_str(text)));
    return {object.c_str(), object.size()};
  }

  std::shared_ptr<void> link(const std::string& object) override {
    const nb::gil_scoped_acquire lock;
    const nb::object linked =
        module().attr("link")(nb::bytes(object.data(), object.size()), abi::kNativeKernelName);
    return {PyLong_AsVoidPtr(linked[0].ptr()), [owner = nb::object(linked[1]).release()](void* /*address*/) {
              const nb::gil_scoped_acquire again;
              owner.dec_ref();
            }};
  }

 private:
  static nb::module_ module() { return nb::module_::import_("pyker._base.llvm"); }
};

class Interpreter final : public runtime::Embedder {
 public:
  runtime::LlvmCompiler* compiler() override {
    static Llvmlite& llvmlite = *new Llvmlite;
    return &llvmlite;
  }

  void* suspend() override { return PyEval_SaveThread(); }

  void resume(void* state) override {
    try {
      PyEval_RestoreThread(static_cast<PyThreadState*>(state));
    } catch (...) {
      // At exit, Python ends a daemon thread here by unwinding it, which C++ destructors would turn into an
      // abort. The thread sleeps until the process ends instead.
      while (true) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

  void check_interrupt() override {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

  void collect_garbage() override { nb::module_::import_("gc").attr("collect")(); }

  void warn(runtime::Warning kind, const std::string& message) override {
    const nb::object category =
        bridge().module.attr(kind == runtime::Warning::Fallback ? "FallbackWarning" : "PerformanceWarning");
    bridge().module.attr("warn_at_caller")(to_str(message), category);
  }

  void record_activity(runtime::Activity activity, const std::string& name, const std::string& device,
                       double seconds, std::int64_t bytes) override {
    nb::module_::import_("pyker._base.profiling")
        .attr("note_activity")(static_cast<int>(activity), to_str(name), to_str(device), seconds, bytes);
  }
};

void set_error(nb::handle type, const std::exception& error) {
  PyErr_SetObject(type.ptr(), to_str(error.what()).ptr());
}

void set_error(const nb::object& exception) { PyErr_SetObject(exception.type().ptr(), exception.ptr()); }

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const frontend::CompileError& error) {
    const frontend::Diagnostic& first = error.diagnostics().front();
    set_error(bridge().module.attr("CompileError")(to_str(error.what()), to_str(first.file), first.line));
  } catch (const runtime::KernelError& error) {
    set_error(bridge().module.attr("kernel_exception")(to_str(error.exception()), to_str(error.what())));
  } catch (const runtime::OutOfMemory& error) {
    set_error(PyExc_MemoryError, error);
  } catch (const runtime::DeviceUnable& error) {
    set_error(bridge().module.attr("DeviceUnableError"), error);
  } catch (const runtime::DeviceError& error) {
    set_error(PyExc_RuntimeError, error);
  } catch (const runtime::WrongType& error) {
    set_error(PyExc_TypeError, error);
  } catch (const abi::ManifestError& error) {
    set_error(PyExc_ValueError, error);
  }
}

}  // namespace

void embed_runtime() {
  runtime::current_embedder = new Interpreter;
  nb::register_exception_translator(translate);
}

}  // namespace pyker::python
