#include "frontend/syntax/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/diagnostic.h"
#include "frontend/syntax/unicode.h"

namespace pyker::syntax {
namespace {

// Each variant letter, and at the same position its plain form.
constexpr std::u32string_view kVariants =
    U"ªµºʰʱʲʳʴʵʶʷʸˠˡˢˣˤϐϑϒϓϔϕϖϰϱϲϴϵϹᴬᴭᴮᴰᴱᴲᴳᴴᴵᴶᴷᴸᴹᴺᴼᴽᴾᴿᵀᵁᵂᵃᵄᵅᵆᵇᵈᵉᵊᵋ"
    U"ᵌᵍᵏᵐᵑᵒᵓᵔᵕᵖᵗᵘᵙᵚᵛᵜᵝᵞᵟᵠᵡᵢᵣᵤᵥᵦᵧᵨᵩᵪⁱⁿₐₑₒₓₔₕₖₗₘₙₚₛₜℂℇℊℋℌℍℎℏℐℑℒℓℕℙℚ"
    U"ℛℜℝℤ\u2126ℨ\u212A\u212Bℬℭℯℰℱℳℴℹℼℽℾℿⅅⅆⅇⅈⅉⱼ";
constexpr std::u32string_view kPlainForms =
    U"aμohɦjrɹɻʁwyɣlsxʕβθΥΎΫφπκρςΘεΣAÆBDEƎGHIJKLMNOȢPRTUWaɐɑᴂbdeəɛ"
    U"ɜgkmŋoɔᴖᴗptuᴝɯvᴥβγδφχiruvβγρφχinaeoxəhklmnpstCƐgHHHhħIILlNPQ"
    U"RRRZΩZKÅBCeEFMoiπγΓΠDdeijj";
static_assert(kVariants.size() == kPlainForms.size());

// The ranges that hold all other letters that NFKC changes.
constexpr std::pair<char32_t, char32_t> kOtherVariants[]{
    {0x132, 0x133},     {0x13F, 0x140},     {0x149, 0x149},    {0x17F, 0x17F},     {0x1C4, 0x1CC},
    {0x1F1, 0x1F3},     {0x340, 0x341},     {0x343, 0x344},    {0x374, 0x374},     {0x387, 0x387},
    {0x587, 0x587},     {0x675, 0x678},     {0x958, 0x95F},    {0x9DC, 0x9DF},     {0xA33, 0xA33},
    {0xA36, 0xA36},     {0xA59, 0xA5B},     {0xA5E, 0xA5E},    {0xB5C, 0xB5D},     {0xE33, 0xE33},
    {0xEB3, 0xEB3},     {0xEDC, 0xEDD},     {0xF43, 0xF43},    {0xF4D, 0xF4D},     {0xF52, 0xF52},
    {0xF57, 0xF57},     {0xF5C, 0xF5C},     {0xF69, 0xF69},    {0xF73, 0xF73},     {0xF75, 0xF79},
    {0xF81, 0xF81},     {0xF93, 0xF93},     {0xF9D, 0xF9D},    {0xFA2, 0xFA2},     {0xFA7, 0xFA7},
    {0xFAC, 0xFAC},     {0xFB9, 0xFB9},     {0x10FC, 0x10FC},  {0x1D78, 0x1D78},   {0x1D9B, 0x1DBF},
    {0x1E9A, 0x1E9B},   {0x1F71, 0x1F71},   {0x1F73, 0x1F73},  {0x1F75, 0x1F75},   {0x1F77, 0x1F77},
    {0x1F79, 0x1F79},   {0x1F7B, 0x1F7B},   {0x1F7D, 0x1F7D},  {0x1FBB, 0x1FBB},   {0x1FBE, 0x1FBE},
    {0x1FC9, 0x1FC9},   {0x1FCB, 0x1FCB},   {0x1FD3, 0x1FD3},  {0x1FDB, 0x1FDB},   {0x1FE3, 0x1FE3},
    {0x1FEB, 0x1FEB},   {0x1FF9, 0x1FF9},   {0x1FFB, 0x1FFB},  {0x2135, 0x2138},   {0x2160, 0x217F},
    {0x2C7D, 0x2C7D},   {0x2D6F, 0x2D6F},   {0x3038, 0x303A},  {0x309F, 0x309F},   {0x30FF, 0x30FF},
    {0x3131, 0x318E},   {0xA69C, 0xA69D},   {0xA770, 0xA770},  {0xA7F2, 0xA7F4},   {0xA7F8, 0xA7F9},
    {0xAB5C, 0xAB5F},   {0xAB69, 0xAB69},   {0xF900, 0xFA0D},  {0xFA10, 0xFA10},   {0xFA12, 0xFA12},
    {0xFA15, 0xFA1E},   {0xFA20, 0xFA20},   {0xFA22, 0xFA22},  {0xFA25, 0xFA26},   {0xFA2A, 0xFB1D},
    {0xFB1F, 0xFDF9},   {0xFE33, 0xFE71},   {0xFE77, 0xFFDC},  {0x10781, 0x107BA}, {0x1D400, 0x1D7FF},
    {0x1EE00, 0x1EEBB}, {0x1FBF0, 0x1FBF9}, {0x2F800, 0x2FA1D}};

}  // namespace

std::string normalise_name(std::string_view written, const SourceSpan& span) {
  std::string name;
  while (!written.empty()) {
    char32_t letter = take_character(written);
    if (letter >= 0x80) {
      const auto holds_letter = [&](const auto& range) {
        return letter >= range.first && letter <= range.second;
      };
      if (const auto found = kVariants.find(letter); found != std::u32string_view::npos) {
        letter = kPlainForms[found];
      } else if (std::ranges::any_of(kOtherVariants, holds_letter)) {
        frontend::refuse(span,
                         fmt::format("this name holds U+{:04X}, which Python reads as another letter",
                                     static_cast<unsigned>(letter)),
                         "write the plain form of the letter");
      }
    }
    append_character(name, letter);
  }
  return name;
}

}  // namespace pyker::syntax
