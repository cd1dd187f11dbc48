#include "python/native/message_log.h"

namespace pyker::python {

nb::list to_list(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_str(text));
  return list;
}

MessageLog::MessageLog(const abi::Log& log, std::vector<Value>& arguments, const Trace* trace)
    : log_(log), trace_(trace) {
  if (log.argument < 0) return;
  words_ = nb::module_::import_("numpy").attr("zeros")(log.words, "int64");
  arguments.insert(arguments.begin() + log.argument, classify(words_));
}

nb::object MessageLog::read() const {
  if (!words_.is_valid()) return nb::none();
  nb::dict classes;
  for (std::size_t handle = 0; trace_ != nullptr && handle < trace_->size(); ++handle) {
    if ((*trace_)[handle].kind == Value::Kind::Class) classes[nb::int_(handle)] = (*trace_)[handle].identity;
  }
  return bridge().module.attr("read_log")(words_, to_list(log_.sites), classes);
}

}  // namespace pyker::python
