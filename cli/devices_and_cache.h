// The commands that look at this machine: `pyker devices` and `pyker cache`.
#pragma once

#include <iosfwd>

namespace pyker::cli {

void list_devices(std::ostream& out, std::ostream& err);
void show_cache(std::ostream& out);
void clear_cache(std::ostream& out);

}  // namespace pyker::cli
