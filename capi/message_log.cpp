#include "capi/message_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <span>

#include "abi/manifest.h"
#include "capi/handles.h"
#include "capi/number_text.h"
#include "runtime/embedder.h"

namespace pyker::capi {
namespace {

using abi::LogValue;
using Kind = LogValue::Kind;

/// The .cl files may have been edited, so no word is trusted.
class Reader {
 public:
  explicit Reader(std::span<const std::int64_t> words) : words_(words) {}

  bool is_at_end() const { return words_.empty() || words_.front() == 0; }

  std::int64_t word() {
    require(!words_.empty());
    const std::int64_t first = words_.front();
    words_ = words_.subspan(1);
    return first;
  }

  template <typename T>
  const T& one_of(const std::vector<T>& choices, std::int64_t first_number) {
    const std::int64_t number = word();
    require(number >= first_number && number - first_number < std::ssize(choices));
    return choices[number - first_number];
  }

  /// `value` is printable. With a `format`, it is a field of an f-string.
  std::string text(const LogValue& value, const std::string* format = nullptr) {
    switch (value.kind) {
      case Kind::None: return "None";
      case Kind::Text: return value.text;
      case Kind::Choice: return text(one_of(value.parts, 0), format);
      case Kind::Number: {
        const abi::Scalar read = number(value.type.dtype);
        return format != nullptr ? format_number(read, *format) : text_of(read);
      }
      case Kind::Format: {
        // It is a constant, so it has no words.
        const std::string specification = text(value.parts[1]);
        return text(value.parts[0], &specification);
      }
      default: break;
    }
    std::string joined;
    for (const LogValue& part : value.parts) joined += text(part);
    return joined;
  }

  /// Passes over `value`, and adds its numbers, but not its arrays, to `numbers`. False if it is None.
  bool gather(const LogValue& value, std::vector<pyker_value>& numbers) {
    if (value.kind == Kind::Choice) return gather(one_of(value.parts, 0), numbers);
    const int parts = abi::is_complex(value.type.dtype) ? 2 : 1;
    if (value.kind == Kind::Array) skip_array(value.type.rank, parts);
    for (int part = 0; value.kind == Kind::Number && part < parts; ++part) {
      const abi::Scalar read = number(abi::part_of(value.type.dtype));
      const pyker_value_kind kind = value.type.weak ? PYKER_VALUE_PYTHON : PYKER_VALUE_NUMPY;
      const pyker_dtype dtype = constant_for(read.type());
      numbers.push_back(abi::is_float(read.type()) ? pyker_real_value(kind, dtype, read.as_real())
                                                   : pyker_integer_value(kind, dtype, read.as_integer()));
    }
    for (const LogValue& part : value.parts) gather(part, numbers);
    return value.kind != Kind::None;
  }

 private:
  static void require(bool holds) {
    if (!holds)
      throw abi::ManifestError("the package is damaged: the kernel's log does not fit its manifest");
  }

  abi::Scalar number(abi::DType dtype) {
    return abi::is_float(dtype) ? abi::Scalar::real(std::bit_cast<double>(word()), dtype)
                                : abi::Scalar::integer(word(), dtype);
  }

  void skip_array(int rank, std::int64_t words_each) {
    const std::int64_t too_many = std::ssize(words_) + 1;
    std::int64_t count = words_each;
    for (int axis = 0; axis < rank; ++axis) {
      const std::int64_t length = word();
      require(length >= 0);
      count = std::min(count * std::min(length, too_many), too_many);
    }
    require(count <= std::ssize(words_));
    words_ = words_.subspan(count);
  }

  std::span<const std::int64_t> words_;
};

}  // namespace

MessageLog::MessageLog(const abi::Log& log, const std::vector<abi::LogSite>& sites) : sites_(sites) {
  renew(log.words);
}

void MessageLog::renew(std::int64_t words) {
  words_ = std::make_shared<std::vector<std::int64_t>>(words);
  array_ = {.data = reinterpret_cast<std::byte*>(words_->data()),
            .layout = abi::Layout::contiguous(abi::DType::Int64, {words}),
            .owner = words_};
}

std::string MessageLog::shortfall() const {
  const auto wanted = static_cast<std::uint64_t>(words_->front());
  const std::size_t room = words_->size() - 1;
  if (wanted <= room) return "";
  return fmt::format("the messages took {} bytes, and there is room for {}", 8 * wanted, 8 * room);
}

std::optional<std::vector<pyker_value>> MessageLog::read() const {
  // Standard output may be a pipe that is full.
  const runtime::BlockingSection section;
  Reader reader({words_->data() + 1, shortfall().empty() ? words_->front() : words_->size() - 1});
  std::optional<std::vector<pyker_value>> result;
  std::vector<std::pair<std::int64_t, std::string>> printed;
  while (!reader.is_at_end()) {
    const abi::LogSite& site = reader.one_of(sites_, 1);
    const std::int64_t item = reader.word();
    if (!site.is_return) {
      printed.emplace_back(item, reader.text(site.value));
    } else if (std::vector<pyker_value> numbers; reader.gather(site.value, numbers) && !result) {
      result = std::move(numbers);
    }
  }
  std::ranges::stable_sort(printed, {}, [](const auto& message) { return message.first; });
  std::string text;
  for (const auto& [item, message] : printed) text += message;
  std::fwrite(text.data(), 1, text.size(), stdout);
  return result;
}

}  // namespace pyker::capi
