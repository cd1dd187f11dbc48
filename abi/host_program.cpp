#include "abi/host_program.h"

namespace pyker::abi {

int ValueForm::count_words(bool is_from_program) const {
  switch (kind) {
    case Kind::Number: return is_complex(type.dtype) ? 2 : 1;
    case Kind::Array:
      return 1 + (is_from_program ? static_cast<int>(order.size()) + 2 * type.rank : type.rank);
    case Kind::Object: return 1;
    default: break;
  }
  int words = kind == Kind::Choice ? 1 : 0;
  for (const ValueForm& each : parts) words += each.count_words(is_from_program);
  return words;
}

}  // namespace pyker::abi
