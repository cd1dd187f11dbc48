// Legacy encodings, by the system's own tables: iconv's, or Windows's code pages.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pyker::syntax {

struct Transcoded {
  std::string text;
  /// How many bytes are left, from the first that is not valid.
  std::size_t unread = 0;
};

/// Converts to UTF-8. `encoding` is in lower case, as iconv spells it. Nothing if the system lacks it.
std::optional<Transcoded> transcode(std::string_view bytes, const std::string& encoding);

}  // namespace pyker::syntax
