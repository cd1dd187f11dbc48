#include "python/native/call/message_log.h"

#include "runtime/errors.h"
#include "runtime/log_overflow.h"

namespace pyker::python {
namespace {

Value zeroed_words(std::int64_t count) {
  return classify(nb::module_::import_("numpy").attr("zeros")(count, "int64"));
}

}  // namespace

nb::list to_list(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_str(text));
  return list;
}

MessageLog::MessageLog(const abi::Signature& signature, std::vector<Value>& arguments, const Trace* trace)
    : signature_(signature), arguments_(arguments), trace_(trace) {
  const abi::Log& log = signature.log;
  if (log.argument >= 0) arguments.insert(arguments.begin() + log.argument, zeroed_words(log.words));
}

void MessageLog::run(const std::function<void()>& launch) const {
  if (!runtime::prints(signature_.log)) return launch();
  const runtime::LogMemory memory{
      [&] { return nb::cast<std::int64_t>(words().attr("item")(0)); },
      [&](std::int64_t count) { arguments_[signature_.log.argument] = zeroed_words(count); }};
  try {
    runtime::launch_until_log_fits(signature_, LaunchArguments(arguments_).all(), memory, launch);
  } catch (const runtime::KernelError&) {
    read();
    throw;
  }
}

nb::object MessageLog::read() const {
  if (signature_.log.argument < 0) return nb::none();
  nb::dict classes;
  for (std::size_t handle = 0; trace_ != nullptr && handle < trace_->size(); ++handle) {
    if ((*trace_)[handle].kind == Value::Kind::Class) classes[nb::int_(handle)] = (*trace_)[handle].identity;
  }
  return bridge().module.attr("read_log")(words(), to_list(signature_.log.sites), classes);
}

}  // namespace pyker::python
