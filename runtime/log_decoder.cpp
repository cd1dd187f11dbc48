#include "runtime/log_decoder.h"

#include <algorithm>
#include <bit>

#include "abi/manifest.h"

namespace pyker::runtime {
namespace {

using Kind = abi::LogValue::Kind;

/// The .cl files of a package may have been edited, so no word is trusted.
class Reader {
 public:
  explicit Reader(LogWords words) : words_(words) {}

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

  LoggedValue value(const abi::LogValue& description) {
    if (description.kind == Kind::Choice) return value(one_of(description.parts, 0));
    LoggedValue result{&description};
    if (description.kind == Kind::Number || description.kind == Kind::Array) read_numbers(result);
    result.parts.reserve(description.parts.size());
    for (const abi::LogValue& part : description.parts) result.parts.push_back(value(part));
    return result;
  }

 private:
  static void require(bool holds) {
    if (!holds)
      throw abi::ManifestError("the package is damaged: the kernel's log does not fit its manifest");
  }

  void read_numbers(LoggedValue& value) {
    const abi::ArgumentType& type = value.description->type;
    const std::int64_t too_many = std::ssize(words_) + 1;
    std::int64_t count = abi::is_complex(type.dtype) ? 2 : 1;
    for (int axis = 0; axis < type.rank; ++axis) {
      const std::int64_t length = value.shape.emplace_back(word());
      require(length >= 0);
      count = std::min(count * std::min(length, too_many), too_many);
    }
    for (const abi::DType part = abi::part_of(type.dtype); count > 0; --count) {
      value.numbers.push_back(abi::is_float(part) ? abi::Scalar::real(std::bit_cast<double>(word()), part)
                                                  : abi::Scalar::integer(word(), part));
    }
  }

  LogWords words_;
};

}  // namespace

DecodedLog decode_log(LogWords words, const std::vector<abi::LogSite>& sites,
                      const std::function<std::string(const LoggedValue&)>& to_text) {
  const auto wanted = static_cast<std::uint64_t>(words.front());
  const std::uint64_t available = words.size() - 1;
  DecodedLog log{.bytes_wanted = 8 * wanted, .bytes_available = 8 * available};
  std::vector<std::pair<std::int64_t, std::string>> prints;
  for (Reader reader(words.subspan(1, std::min(wanted, available))); !reader.is_at_end();) {
    const abi::LogSite& site = reader.one_of(sites, 1);
    const std::int64_t item = reader.word();
    LoggedValue value = reader.value(site.value);
    if (!site.is_return) {
      prints.emplace_back(item, to_text(value));
    } else if (!log.returned && value.description->kind != Kind::None) {
      log.returned = std::move(value);
    }
  }
  std::ranges::stable_sort(prints, {}, [](const auto& print) { return print.first; });
  for (const auto& [item, text] : prints) log.printed += text;
  return log;
}

}  // namespace pyker::runtime
