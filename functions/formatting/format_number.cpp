#include <algorithm>
#include <cmath>
#include <utility>

#include "common/error.h"
#include "common/types/ascii.h"
#include "functions/formatting/number_picture.h"
#include "functions/formatting/picture_text.h"

namespace asofdb {
namespace {

// Lays a number, already rounded and written out, over a picture.
class NumberLayout {
 public:
  NumberLayout(const NumberPicture& picture, std::string_view text)
      : picture_(picture), is_unpadded_(picture.has(NumberSymbol::Unpadded)) {
    is_negative_ = ascii::take(text, '-');
    whole_ = ascii::take_while(text, [](char c) { return c != '.'; });
    fill_places(text);
    choose_signs();
  }

  std::string print() {
    for (const NumberPicture::Item& item : picture_.items) put(item);
    return std::move(out_);
  }

 private:
  bool overflows() const { return std::ssize(whole_) > picture_.whole_digits; }

  void fill_places(std::string_view fraction) {
    if (overflows()) {
      places_ = std::string(picture_.whole_digits, '#');
      if (picture_.has(NumberSymbol::Point))
        places_.append(1, '.').append(picture_.fraction_digits, '#');
      return;
    }
    const bool is_zero_fraction = fraction.find_first_not_of(".0") == std::string_view::npos;
    if (is_unpadded_) {
      fraction = fraction.substr(
          0, std::max<size_t>(fraction.find_last_not_of('0'), picture_.forced_fraction_digits) + 1);
    }
    // A lone zero before a fraction is left out, unless nothing else would show.
    const bool shows_only_zero = is_unpadded_ && is_zero_fraction && fraction.size() <= 1;
    const bool drops_zero = whole_ == "0" && picture_.fraction_digits > 0 && !shows_only_zero;
    places_ = drops_zero ? "" : whole_;
    if (picture_.first_forced_digit >= 0)
      pad_places(picture_.whole_digits - picture_.first_forced_digit, '0');
    pad_places(picture_.whole_digits, ' ');
    places_ += fraction;
  }

  void pad_places(ptrdiff_t size, char fill) {
    places_.insert(0, std::max<ptrdiff_t>(size - std::ssize(places_), 0), fill);
  }

  std::string_view blank() const { return is_unpadded_ ? "" : " "; }

  // The signs that stay next to the digits.
  void choose_signs() {
    if (picture_.has(NumberSymbol::Minus) || picture_.has(NumberSymbol::Sign)) return;
    if (picture_.has(NumberSymbol::AnchoredSign)) {
      (picture_.sign_leads ? before_ : after_) = is_negative_ ? "-" : "+";
    } else if (picture_.has(NumberSymbol::Brackets)) {
      before_ = is_negative_ ? "<" : blank();
      after_ = is_negative_ ? ">" : blank();
    } else {
      before_ = is_negative_ ? "-" : blank();
    }
  }

  void put_next_place() {
    follows_digit_ = false;
    if (next_place_ == places_.size()) return;
    const char place = places_[next_place_++];
    if (place == ' ') {
      out_ += blank();
      return;
    }
    out_ += std::exchange(before_, "");
    out_ += place;
    follows_digit_ = place != '.';
    if (next_place_ == places_.size()) out_ += after_;
  }

  void put(const NumberPicture::Item& item) {
    using enum NumberSymbol;
    switch (item.symbol) {
      case Literal: out_ += item.text; break;
      case Digit:
      case Zero:
      case Point: put_next_place(); break;
      case Group: out_ += follows_digit_ ? "," : blank(); break;
      case Currency: out_ += ' '; break;
      case Minus: out_ += is_negative_ ? "-" : blank(); break;
      case Plus: out_ += is_negative_ ? blank() : "+"; break;
      case Sign: out_ += is_negative_ ? '-' : '+'; break;
      case Ordinal:
        if (is_negative_ || overflows() || picture_.has(Point)) break;
        out_ += ordinal_suffix(whole_, item.text == "TH");
        break;
      default: break;
    }
  }

  const NumberPicture& picture_;
  bool is_unpadded_;
  bool is_negative_ = false;
  std::string_view whole_;
  std::string places_;  // a character for each digit and point of the picture, or fewer
  std::string_view before_;
  std::string_view after_;
  size_t next_place_ = 0;
  bool follows_digit_ = false;
  std::string out_;
};

std::string format_roman(const NumberPicture& picture, double whole) {
  constexpr size_t width = 15;
  std::string out;
  for (const NumberPicture::Item& item : picture.items) {
    if (item.symbol == NumberSymbol::Literal) out += item.text;
    if (item.symbol != NumberSymbol::Roman) continue;
    const std::string numeral = whole >= 1 && whole <= 3999
                                    ? roman_numeral(static_cast<int>(whole), item.text == "RN")
                                    : std::string(width, '#');
    if (!picture.has(NumberSymbol::Unpadded)) out.append(width - numeral.size(), ' ');
    out += numeral;
  }
  return out;
}

std::string format_unrepresentable_exponent(const NumberPicture& picture) {
  return fmt::format(" {}.{}", std::string(picture.whole_digits, '#'),
                     std::string(picture.fraction_digits + 4, '#'));
}

// With exactly `places` fractional digits, even past the 38 that a numeric holds.
std::string with_places(const Numeric& value, int places) {
  const Numeric rounded = value.rounded(places);
  std::string text = rounded.to_string();
  if (!value.is_finite()) return text;
  if (rounded.scale == 0 && places > 0) text += '.';
  return text.append(places - rounded.scale, '0');
}

}  // namespace

std::string format_number(const NumberPicture& picture, const Numeric& value) {
  if (picture.has(NumberSymbol::Roman)) return format_roman(picture, value.rounded(0).to_double());
  if (picture.has(NumberSymbol::Exponent)) {
    if (!value.is_finite()) return format_unrepresentable_exponent(picture);
    const int point = std::max(count_digits(value.coefficient) - 1, 0);
    return fmt::format("{}{}e{:+03}", value.sign() < 0 ? "" : " ",
                       with_places(Numeric::of(value.coefficient, point), picture.fraction_digits),
                       value.is_zero() ? 0 : point - value.scale);
  }
  const Numeric shifted =
      picture.shift == 0 ? value : value * Numeric::parse(fmt::format("1e{}", picture.shift));
  return NumberLayout(picture, with_places(shifted, picture.fraction_digits)).print();
}

std::string format_number(const NumberPicture& picture, double value, int significant_digits) {
  if (picture.has(NumberSymbol::Roman)) return format_roman(picture, std::rint(value));
  if (!std::isfinite(value)) return format_number(picture, Numeric::from_double(value));
  if (picture.has(NumberSymbol::Exponent))
    return fmt::format("{: .{}e}", value, picture.fraction_digits);
  value *= std::pow(10.0, picture.shift);
  const auto whole_digits = static_cast<int>(fmt::formatted_size("{:.0f}", std::abs(value)));
  const int places = std::clamp(significant_digits - whole_digits, 0, picture.fraction_digits);
  return NumberLayout(picture, fmt::format("{:.{}f}", value, places)).print();
}

}  // namespace asofdb
