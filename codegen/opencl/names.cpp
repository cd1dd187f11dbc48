#include "codegen/opencl/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "abi/builtins.h"

namespace pyker::codegen {
namespace {

using Words = std::unordered_set<std::string_view>;

Words split(std::string_view text) {
  Words words;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find(' '), text.size());
    words.insert(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return words;
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }

bool starts_with_any(std::string_view name, const Words& prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

/// Vector and matrix types too: "float4", "double2x2".
bool is_type(std::string_view name) {
  static const Words types = split("bool char uchar short ushort int uint long ulong half float double quad");
  const auto digit = static_cast<std::size_t>(std::ranges::find_if(name, is_digit) - name.begin());
  return name.ends_with("_t") || (types.contains(name.substr(0, digit)) &&
                                  name.find_first_not_of("0123456789x", digit) == std::string_view::npos);
}

/// Drivers define many macros beyond the standard's, nearly all in capitals with a family prefix.
bool may_be_macro(std::string_view name) {
  static const Words families = split("cl_ cles_ as_ CLK_ PYKER_");
  const bool is_long_capitals = name.size() > 2 && is_upper(name[0]) && std::ranges::none_of(name, is_lower);
  return is_long_capitals || starts_with_any(name, families);
}

/// Whether it is in capitals, and is no macro that the standard gives or that generated code needs.
bool may_be_undefined(std::string_view name) {
  static const Words words = split("NAN INFINITY MAXFLOAT NULL");
  static const Words families = split(
      "CL_ CLK_ M_ FLT_ DBL_ HALF_ FP_ HUGE_ CHAR_ SCHAR_ UCHAR_ SHRT_ USHRT_ INT_ UINT_ LONG_ ULONG_ POCL_ "
      "PYKER_");
  return is_upper(name[0]) && may_be_macro(name) && !words.contains(name) && !starts_with_any(name, families);
}

/// Keywords, and the functions that generated code calls.
bool is_reserved(std::string_view name) {
  static const Words words = split(
      "asm auto break case complex const constant continue default defined do else enum extern false for "
      "generic global goto if imaginary inline kernel linux local main pipe private read_only read_write "
      "register restrict return signed sizeof static struct switch true typedef typeof uniform union unix "
      "unsigned vec_step void volatile while write_only min max add_sat barrier mem_fence read_mem_fence "
      "write_mem_fence report_error kernel_exec ldexp clamp");
  static const Words families = split(
      "get_global_ get_local_ get_group_ get_num_ get_work_ convert_ vload vstore atomic_ atom_ lanes_ "
      "as_double as_float as_int as_long");
  const std::string_view without_type = name.substr(0, name.rfind('_'));
  const bool is_helper =
      abi::find_builtin(without_type) != nullptr && is_type(name.substr(name.rfind('_') + 1));
  return words.contains(name) || is_type(name) || may_be_macro(name) || starts_with_any(name, families) ||
         abi::find_builtin(name) != nullptr || is_helper;
}

bool is_other_function(std::string_view name) {
  static const Words words = split(
      "abs abs_diff acospi all any asinpi atan2pi atanpi bitselect clamp clz cospi cross ctz degrees "
      "distance dot fast_distance fast_length fast_normalize fdim fract frexp hadd ilogb isequal isgreater "
      "isgreaterequal isless islessequal islessgreater isnormal isnotequal isordered isunordered ldexp "
      "length lgamma_r logb mad24 mad_hi mad_sat maxmag memcpy memmove memset minmag mix modf mul24 mul_hi "
      "nan normalize popcount pown powr prefetch printf radians remquo rhadd rootn rotate select shuffle "
      "shuffle2 sign signbit sincos sinpi smoothstep step sub_sat tanpi to_global to_local to_private "
      "upsample wait_group_events");
  static const Words families = split(
      "async_work_group_ atom_ atomic_ get_ half_ native_ read_image sub_group_ work_group_ write_image");
  return words.contains(name) || starts_with_any(name, families);
}

/// How a letter beyond ASCII is written in C: a Greek one by its name, an accented one without its accent.
std::string spelt_out(char32_t letter) {
  static constexpr std::string_view kGreek[] = {
      "alpha", "beta",   "gamma",   "delta", "epsilon", "zeta",    "eta",  "theta", "iota",
      "kappa", "lambda", "mu",      "nu",    "xi",      "omicron", "pi",   "rho",   "sigma",
      "sigma", "tau",    "upsilon", "phi",   "chi",     "psi",     "omega"};
  constexpr std::string_view kLatin = "AAAAAAACEEEEIIIIDNOOOOOxOUUUUYTsaaaaaaaceeeeiiiidnooooo_ouuuuyty";
  if (letter == U'\u00df') return "ss";
  if (letter >= U'\u00c0' && letter <= U'\u00ff') return {kLatin[letter - U'\u00c0']};
  if (letter >= U'\u03b1' && letter <= U'\u03c9') return std::string(kGreek[letter - U'\u03b1']);
  if (letter >= U'\u0391' && letter <= U'\u03a9') {
    std::string name(kGreek[letter - U'\u0391']);
    name[0] = static_cast<char>(name[0] - 'a' + 'A');
    return name;
  }
  return fmt::format("u{:04x}", static_cast<std::uint32_t>(letter));
}

std::string in_ascii(std::string_view text) {
  std::string ascii;
  for (std::size_t place = 0; place < text.size();) {
    const auto first = static_cast<unsigned char>(text[place++]);
    char32_t letter = first & (0x7fU >> std::countl_one(first));
    for (; first >= 0x80 && place < text.size() && (text[place] & 0xc0) == 0x80; ++place)
      letter = letter << 6 | (text[place] & 0x3fU);
    ascii += first < 0x80 ? std::string(1, static_cast<char>(first)) : spelt_out(letter);
  }
  return ascii;
}

/// ASCII letters, digits and single underscores, starting with a letter.
std::string identifier_like(std::string_view wanted) {
  // PoCL names files after a kernel, and aborts if it cannot.
  constexpr std::size_t kLongest = 120;
  std::string name;
  for (const char letter : in_ascii(wanted)) {
    if (name.size() == kLongest) break;
    if (is_digit(letter) || is_upper(letter) || is_lower(letter)) {
      name += letter;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (!name.empty() && name.back() == '_') name.pop_back();
  return name.empty() ? "unused" : is_digit(name[0]) ? "v" + name : name;
}

}  // namespace

std::string Names::take(std::string_view wanted, Use use) {
  std::string stem = identifier_like(wanted);
  const bool keeps_capitals = capitals_ != nullptr && use != Use::Function && may_be_undefined(stem);
  const auto is_unusable = [&](std::string_view name) {
    if (keeps_capitals) return false;
    return is_reserved(name) || (use == Use::Function && is_other_function(name));
  };
  if (is_unusable(stem)) stem += use == Use::Function ? "_fn" : "_var";
  // A suffix does not take a name out of a reserved family.
  if (is_unusable(stem)) stem = "my_" + stem;
  std::string name = stem;
  if (is_taken(name)) {
    int& number = first_free_.try_emplace(stem, 2).first->second;
    while (is_taken(name)) name = fmt::format("{}_{}", stem, number++);
  }
  taken_.insert(name);
  if (keeps_capitals) capitals_->insert(name);
  return name;
}

void Names::release(const std::string& name) {
  taken_.erase(name);
  const std::size_t mark = name.rfind('_');
  if (mark == std::string::npos) return;
  const auto found = first_free_.find(name.substr(0, mark));
  int number = 0;
  std::from_chars(name.data() + mark + 1, name.data() + name.size(), number);
  if (found != first_free_.end() && number >= 2) found->second = std::min(found->second, number);
}

Names Names::inner_scope() const {
  Names inner;
  inner.outer_ = this;
  inner.capitals_ = capitals_;
  return inner;
}

bool Names::is_taken(const std::string& name) const {
  return taken_.contains(name) || (outer_ != nullptr && outer_->is_taken(name));
}

std::string comment_text(std::string_view text) {
  std::string safe = in_ascii(text);
  // A backslash, or the trigraph for one, could join the next line to the comment. And a reader may put
  // the code in a block comment.
  std::ranges::replace_if(
      safe, [](char letter) { return letter < ' ' || letter > '~' || letter == '\\'; }, '_');
  for (const std::string_view pair : {"??", "*/"}) {
    for (std::size_t place = 0; (place = safe.find(pair, place)) != std::string::npos;) safe[++place] = '_';
  }
  return safe;
}

}  // namespace pyker::codegen
