#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/numeric/numeric_math.h"
#include "functions/formatting/number_picture.h"
#include "functions/formatting/picture_text.h"

namespace asofdb {
namespace {

// Each item of the picture consumes about one character, whatever that turns out to be.
class NumberScanner {
 public:
  NumberScanner(const NumberPicture& picture, std::string_view text)
      : picture_(picture), rest_(text) {}

  Numeric scan() {
    for (const NumberPicture::Item& item : picture_.items) {
      if (!rest_.empty()) scan_item(item);
    }
    Numeric value = Numeric::parse((is_negative_ ? "-" : " ") + digits_);
    if (value.digit_count() - value.scale > picture_.whole_digits) {
      throw SqlError(SqlState::NumericValueOutOfRange, "numeric field overflow")
          .with_detail(
              fmt::format("The picture has {} digits before the point.", picture_.whole_digits));
    }
    if (picture_.shift == 0) return value;
    return value * numeric_power(Numeric::of(10), Numeric::of(-picture_.shift));
  }

 private:
  bool next_is_any_of(std::string_view characters) const {
    return !rest_.empty() && characters.find(rest_[0]) != std::string_view::npos;
  }

  bool take_sign(std::string_view signs) {
    if (!next_is_any_of(signs)) return false;
    is_negative_ = rest_[0] != '+';
    rest_.remove_prefix(1);
    return true;
  }

  void skip_decoration(int characters) {
    while (characters-- > 0 && !next_is_any_of("0123456789.,+-")) take_character(rest_);
  }

  void scan_place() {
    ascii::take(rest_, ' ');
    if (digits_.empty()) take_sign(picture_.has(NumberSymbol::Brackets) ? "+-<" : "+-");
    if (next_is_any_of("0123456789")) {
      if (!has_point_ || fraction_digits_ < picture_.fraction_digits) {
        digits_ += rest_[0];
        fraction_digits_ += has_point_ ? 1 : 0;
      }
    } else if (picture_.has(NumberSymbol::Point) && !has_point_ && next_is_any_of(".")) {
      digits_ += '.';
      has_point_ = true;
    } else {
      const bool may_trail = picture_.has(NumberSymbol::Minus) ||
                             picture_.has(NumberSymbol::Plus) || picture_.has(NumberSymbol::Sign);
      if (!may_trail || !take_sign("+-")) take_character(rest_);
      return;
    }
    rest_.remove_prefix(1);
    if (picture_.has(NumberSymbol::AnchoredSign)) take_sign("+-");
  }

  void scan_item(const NumberPicture::Item& item) {
    using enum NumberSymbol;
    switch (item.symbol) {
      case Digit:
      case Zero:
      case Point: return scan_place();
      case Group:
        if (!picture_.has(Unpadded)) ascii::take(rest_, ',');
        return;
      case Currency: return skip_decoration(1);
      case Ordinal: return skip_decoration(2);
      case Minus:
      case Plus:
      case Sign:
        if (!take_sign(item.symbol == Minus ? "-" : item.symbol == Plus ? "+" : "+-"))
          skip_decoration(1);
        return;
      case Literal:
        for (std::string_view text = item.text; !take_character(text).empty();)
          take_character(rest_);
        return;
      default: return;
    }
  }

  const NumberPicture& picture_;
  std::string_view rest_;
  std::string digits_;
  int fraction_digits_ = 0;
  bool has_point_ = false;
  bool is_negative_ = false;
};

}  // namespace

Numeric scan_number(const NumberPicture& picture, std::string_view text) {
  if (picture.has(NumberSymbol::Roman)) throw unsupported("\"RN\" for input");
  if (picture.has(NumberSymbol::Exponent)) throw unsupported("\"EEEE\" for input");
  return NumberScanner(picture, text).scan();
}

}  // namespace asofdb
