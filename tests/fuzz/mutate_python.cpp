// Changes to bytes mostly give syntax errors. Changes to whole words and lines reach the later stages.
#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace {

using Random = std::minstd_rand;

struct Piece {
  std::size_t begin = 0;
  std::size_t size = 0;
};

bool is_in_word(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }
bool is_in_line(unsigned char letter) { return letter != '\n'; }
bool is_in_operand(unsigned char letter) { return letter > ' ' && letter != ',' && letter != ':'; }
bool is_in_operator(unsigned char letter) {
  return std::string_view("+-*/%<>&|^").find(static_cast<char>(letter)) != std::string_view::npos;
}

/// A longest run of such letters. It may be empty.
Piece choose(const std::string& text, bool (*belongs)(unsigned char), Random& random) {
  const auto start = std::find_if(text.begin() + random() % text.size(), text.end(), belongs);
  const auto begin = std::find_if_not(std::make_reverse_iterator(start), text.rend(), belongs).base();
  const auto end = std::find_if_not(start, text.end(), belongs);
  return {static_cast<std::size_t>(begin - text.begin()), static_cast<std::size_t>(end - begin)};
}

Piece choose_statement(const std::string& text, Random& random) {
  const Piece line = choose(text, is_in_line, random);
  const std::size_t begin = std::min(text.find_first_not_of(' ', line.begin), line.begin + line.size);
  return {begin, line.begin + line.size - begin};
}

void mutate(std::string& text, Random& random) {
  constexpr std::array kOperators = {"+",  "-",  "*", "/", "//", "%", "**",
                                     "<<", ">>", "&", "|", "^",  "<", "@"};
  constexpr std::array kValues = {
      "0",   "1",     "-1",       "64",           "2**31",       "2**63",    "-2**63", "2**64",
      "0.5", "1e308", "1j",       "True",         "None",        "()",       "(1, 2)", "'%s{0}'",
      "...", "np",    "range(3)", "np.uint64(1)", "np.zeros(0)", "np.eye(2)"};
  const auto replace = [&](Piece piece, const std::string& other) {
    text.replace(piece.begin, piece.size, other);
  };
  const auto copy = [&](Piece piece) { return text.substr(piece.begin, piece.size); };
  const Piece word = choose(text, is_in_word, random);
  const Piece statement = choose_statement(text, random);
  switch (random() % 7) {
    case 0: return replace(word, copy(choose(text, is_in_word, random)));
    case 1: return replace(word, kValues[random() % kValues.size()]);
    case 2: return replace(word, copy(choose(text, is_in_operand, random)));
    case 3: return replace(choose(text, is_in_operand, random), copy(choose(text, is_in_operand, random)));
    case 4: return replace(choose(text, is_in_operator, random), kOperators[random() % kOperators.size()]);
    case 5: return replace(statement, copy(choose_statement(text, random)));
    default: return replace({statement.begin, 0}, copy(choose_statement(text, random)) + "; ");
  }
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  Random random(seed);
  if (size == 0 || random() % 4 == 0) return LLVMFuzzerMutate(data, size, max_size);
  std::string text(data, data + size);
  mutate(text, random);
  text.resize(std::min(text.size(), max_size));
  std::ranges::copy(text, data);
  return text.size();
}
