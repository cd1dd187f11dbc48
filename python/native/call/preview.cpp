#include "python/native/call/preview.h"

#include "python/native/call/device_choice.h"
#include "python/native/call/launch_keywords.h"
#include "python/native/call/message_log.h"

namespace pyker::python {

void stand_in_for_log(const abi::Log& log, Values& arguments) {
  if (log.argument >= 0) arguments[log.argument] = classify(bridge().numpy_array(log.words, "int64"));
}

nb::dict describe_preview(runtime::Preview preview, const abi::Signature& signature, runtime::WorkSizes bound,
                          std::string_view reason) {
  nb::list arguments, bound_sizes, launched_sizes;
  for (const abi::Argument& argument : signature.arguments) {
    if (argument.name.empty()) continue;
    arguments.append(nb::make_tuple(to_str(argument.name), to_str(abi::to_string(argument.type)),
                                    argument.read, argument.written));
  }
  for (std::size_t which = 0; which < kSizeNames.size(); ++which) {
    bound_sizes.append(to_python(extents_numbered(bound, which)));
    launched_sizes.append(to_python(extents_numbered(preview.launched, which)));
  }
  nb::dict fields;
  fields["device"] = to_python(*preview.device);
  fields["reason"] = to_str(reason);
  fields["obstacles"] = to_list(preview.obstacles);
  fields["arguments"] = arguments;
  fields["bound"] = bound_sizes;
  fields["launched"] = launched_sizes;
  fields["decisions"] = to_list(preview.implementation->decisions);
  fields["source"] = to_str(*preview.implementation->source);
  return fields;
}

}  // namespace pyker::python
