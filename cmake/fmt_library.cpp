// Emits the two functions that <fmt/core.h> declares and leaves to fmt's library. <fmt/format.h> would need
// more.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

std::string (*pyker_fmt_vformat)(fmt::string_view, fmt::format_args) = &fmt::vformat;
void (*pyker_fmt_assert_fail)(const char*, int, const char*) = &fmt::detail::assert_fail;
