#include "frontend/syntax/transcode.h"

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <iconv.h>
#endif

#include <charconv>
#include <cstdint>

namespace pyker::syntax {

#ifdef _WIN32

namespace {

/// Only where the name holds the number; 0 otherwise.
UINT code_page(std::string_view encoding) {
  const std::pair<std::string_view, UINT> families[] = {{"cp", 0}, {"windows-", 0}, {"iso-8859-", 28590}};
  for (const auto& [prefix, first] : families) {
    if (!encoding.starts_with(prefix)) continue;
    const char* end = encoding.data() + encoding.size();
    UINT number = 0;
    if (std::from_chars(encoding.data() + prefix.size(), end, number).ptr == end) return first + number;
  }
  return 0;
}

}  // namespace

std::optional<Transcoded> transcode(std::string_view bytes, const std::string& encoding) {
  if (encoding == "ascii" || encoding == "us-ascii") {
    std::size_t size = 0;
    while (size < bytes.size() && static_cast<unsigned char>(bytes[size]) < 0x80) ++size;
    return Transcoded{std::string(bytes.substr(0, size)), bytes.size() - size};
  }
  const UINT page = code_page(encoding);
  // The lowest numbers stand for this machine's settings.
  if (CPINFO facts; page <= CP_THREAD_ACP || !GetCPInfo(page, &facts) || facts.MaxCharSize > 2)
    return std::nullopt;
  std::string text;
  // A letter at a time, since a failure does not tell its place.
  while (!bytes.empty()) {
    const int size = bytes.size() > 1 && IsDBCSLeadByteEx(page, bytes[0]) ? 2 : 1;
    wchar_t letter = 0;
    if (MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, bytes.data(), size, &letter, 1) != 1) break;
    char encoded[3];
    text.append(encoded, WideCharToMultiByte(CP_UTF8, 0, &letter, 1, encoded, 3, nullptr, nullptr));
    bytes.remove_prefix(size);
  }
  return Transcoded{std::move(text), bytes.size()};
}

#else

std::optional<Transcoded> transcode(std::string_view bytes, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  constexpr std::size_t kMostBytesForOne = 12;  // A few encodings have bytes that stand for several letters.
  std::string input(bytes);
  std::string text(kMostBytesForOne * input.size(), '\0');
  char* from = input.data();
  char* to = text.data();
  std::size_t unread = input.size();
  std::size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv(converter, nullptr, nullptr, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return Transcoded{std::move(text), unread};
}

#endif

}  // namespace pyker::syntax
