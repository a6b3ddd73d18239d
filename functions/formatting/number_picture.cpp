#include "functions/formatting/number_picture.h"

#include "common/error.h"
#include "common/types/ascii.h"
#include "functions/formatting/picture_text.h"

namespace asofdb {
namespace {

NumberPicture::Item take_number_item(std::string_view& picture) {
  using enum NumberSymbol;
  // Each comes before any keyword that it starts with.
  constexpr std::pair<std::string_view, NumberSymbol> keywords[] = {
      {"9", Digit},    {"0", Zero},         {".", Point},     {"D", Point},   {",", Group},
      {"G", Group},    {"L", Currency},     {"MI", Minus},    {"PL", Plus},   {"SG", Sign},
      {"SP", Ignored}, {"S", AnchoredSign}, {"PR", Brackets}, {"RN", Roman},  {"TH", Ordinal},
      {"V", Shift},    {"EEEE", Exponent},  {"FM", Unpadded}, {"B", Ignored}, {"C", Ignored},
  };
  for (const auto& [keyword, symbol] : keywords) {
    const std::string_view written = picture.substr(0, keyword.size());
    if (written != keyword && written != ascii::lowered(keyword)) continue;
    picture.remove_prefix(keyword.size());
    return {symbol, std::string(written)};
  }
  return {Literal, take_literal(picture)};
}

// Why `next` may not follow what the picture has so far, or null if it may.
const char* find_contradiction(const NumberPicture& picture, NumberSymbol next) {
  using enum NumberSymbol;
  const auto with = [&](NumberSymbol symbol) { return next == symbol || picture.has(symbol); };
  const bool has_fixed_sign = with(Minus) || with(Plus) || with(Sign);
  if (next == Literal) return nullptr;
  if (picture.has(Exponent)) return "\"EEEE\" must be the last pattern used";
  if ((next == Digit || next == Zero) && picture.has(Brackets))
    return "digits must be ahead of \"PR\"";
  if (next == Point && picture.has(Point)) return "multiple decimal points";
  if (with(Point) && with(Shift)) return "cannot use \"V\" and decimal point together";
  if (next == AnchoredSign && picture.has(AnchoredSign)) return "cannot use \"S\" twice";
  if (with(AnchoredSign) && (has_fixed_sign || with(Brackets))) {
    return "cannot use \"S\" and \"PL\"/\"MI\"/\"SG\"/\"PR\" together";
  }
  if (next == Brackets && has_fixed_sign)
    return "cannot use \"PR\" and \"S\"/\"PL\"/\"MI\"/\"SG\" together";
  if (next == Exponent && (has_fixed_sign || with(AnchoredSign) || with(Brackets) || with(Roman) ||
                           with(Shift) || with(Unpadded))) {
    return "\"EEEE\" is incompatible with other formats";
  }
  return nullptr;
}

void count_digit(NumberPicture& picture, bool is_forced) {
  if (picture.has(NumberSymbol::Point)) {
    ++picture.fraction_digits;
    if (is_forced) picture.forced_fraction_digits = picture.fraction_digits;
    return;
  }
  if (is_forced && picture.first_forced_digit < 0)
    picture.first_forced_digit = picture.whole_digits;
  if (!is_forced && picture.has(NumberSymbol::Shift)) ++picture.shift;
  picture.sign_leads = picture.has(NumberSymbol::AnchoredSign);
  ++picture.whole_digits;
}

}  // namespace

NumberPicture NumberPicture::parse(std::string_view picture) {
  NumberPicture result;
  while (!picture.empty()) {
    const NumberSymbol symbol = result.items.emplace_back(take_number_item(picture)).symbol;
    if (const char* fault = find_contradiction(result, symbol))
      throw SqlError(SqlState::SyntaxError, fault);
    if (symbol == NumberSymbol::Digit || symbol == NumberSymbol::Zero) {
      count_digit(result, symbol == NumberSymbol::Zero);
    }
    result.symbols |= 1U << static_cast<int>(symbol);
  }
  result.sign_leads |= result.shift > 0;
  return result;
}

}  // namespace asofdb
