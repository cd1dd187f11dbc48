// decode_source: byte order marks and coding lines (PEP 263).
#include <fmt/core.h>

#include <algorithm>

#include "frontend/syntax/parse.h"
#include "frontend/syntax/source_text.h"
#include "frontend/syntax/transcode.h"

namespace pyker::syntax {
namespace {

constexpr std::string_view kBlanks = " \t\f";

/// The encoding that a comment names, as a part of that comment; empty if it names none.
std::string_view encoding_in(std::string_view comment) {
  constexpr std::string_view kWord = "coding";
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
  for (auto found = comment.find(kWord); found != std::string_view::npos; found = comment.find(kWord)) {
    comment.remove_prefix(found + kWord.size());
    if (!comment.starts_with(':') && !comment.starts_with('=')) continue;
    const std::string_view rest =
        comment.substr(std::min(comment.find_first_not_of(" \t", 1), comment.size()));
    const std::string_view name = rest.substr(0, rest.find_first_not_of(kLetters));
    if (!name.empty()) return name;
  }
  return {};
}

std::string_view declared_encoding(const SourceText& source) {
  for (const int number : {1, 2}) {
    std::string_view line = source.from_line(number).text;
    line = line.substr(0, line.find_first_of("\r\n"));
    const auto start = line.find_first_not_of(kBlanks);
    if (start == std::string_view::npos) continue;
    if (line[start] != '#') break;
    if (const std::string_view name = encoding_in(line); !name.empty()) return name;
  }
  return {};
}

/// Python's name for an encoding, as iconv spells it.
std::string iconv_name(std::string_view declared) {
  std::string name(declared);
  for (char& letter : name) {
    if (letter == '_') letter = '-';
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  const auto is = [&](const std::string& family) { return name == family || name.starts_with(family + "-"); };
  if (is("utf-8") || name == "utf8" || name == "u8") return "utf-8";
  if (is("latin-1") || is("iso-8859-1") || is("iso-latin-1") || name == "latin") return "iso-8859-1";
  if (name.starts_with("latin-")) name.erase(name.find('-'), 1);
  return name == "mac-roman" ? "macintosh" : name;
}

}  // namespace

std::string decode_source(const std::string& path, std::string_view bytes) {
  const bool has_mark = bytes.starts_with(kByteOrderMark);
  if (has_mark) bytes.remove_prefix(kByteOrderMark.size());
  const SourceText source{path, bytes};
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    SourceText{path, ""}.refuse(0, 0, "the file is UTF-16, which Python cannot read",
                                "save the file as UTF-8");
  }

  const std::string_view declared = declared_encoding(source);
  const std::string name = declared.empty() ? "utf-8" : iconv_name(declared);
  if (name == "utf-8") {
    source.check_characters(bytes.size());
    return std::string(bytes);
  }

  const std::size_t place = declared.data() - bytes.data();
  if (has_mark) {
    source.refuse(place, place + declared.size(),
                  fmt::format("the file begins with a UTF-8 byte order mark, but declares '{}'", declared));
  }
  std::optional<Transcoded> converted = transcode(bytes, name);
  if (!converted) {
    source.refuse(place, place + declared.size(), fmt::format("unknown encoding '{}'", declared),
                  "save the file as UTF-8, and remove this line");
  }
  auto [text, unread] = *std::move(converted);
  if (unread != 0) {
    const std::size_t offset = bytes.size() - unread;
    source.refuse(offset, offset + 1,
                  fmt::format("the byte 0x{:02X} is not valid in the file's encoding, '{}'",
                              static_cast<unsigned char>(bytes[offset]), declared));
  }
  SourceText{path, text}.check_characters(text.size());
  return text;
}

}  // namespace pyker::syntax
