#include <algorithm>
#include <cmath>
#include <limits>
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
  // `fraction_digits` is what the number was rounded to, which for a float may be fewer than the
  // picture has.
  NumberLayout(const NumberPicture& picture, std::string_view text, int fraction_digits)
      : picture_(picture), is_unpadded_(picture.has(NumberSymbol::Unpadded)) {
    is_negative_ = ascii::take(text, '-');
    whole_ = ascii::take_while(text, [](char c) { return c != '.'; });
    overflows() ? fill_overflowed_places(fraction_digits) : fill_places(text);
    choose_signs();
  }

  std::string print() {
    for (const NumberPicture::Item& item : picture_.items) {
      if (has_ended_) break;
      put(item);
    }
    return std::move(out_);
  }

 private:
  static constexpr char trimmed_place = '_';  // a trailing zero that FM leaves out

  bool overflows() const { return std::ssize(whole_) > picture_.whole_digits; }

  void fill_overflowed_places(int fraction_digits) {
    places_ = std::string(picture_.whole_digits, '#');
    has_point_ = picture_.has(NumberSymbol::Point);
    if (has_point_) places_.append(1, '.').append(fraction_digits, '#');
  }

  void fill_places(std::string_view fraction) {
    has_point_ = !fraction.empty();
    const size_t untrimmed_size = fraction.size();
    const bool is_zero_fraction = fraction.find_first_not_of(".0") == std::string_view::npos;
    if (is_unpadded_) {
      fraction = fraction.substr(
          0, std::max<size_t>(fraction.find_last_not_of('0'), picture_.forced_fraction_digits) + 1);
    }
    // A lone zero before a fraction is left out, unless nothing else would show.
    const bool shows_only_zero = is_unpadded_ && is_zero_fraction && fraction.size() <= 1;
    const bool drops_zero = whole_ == "0" && has_point_ && !shows_only_zero;
    places_ = drops_zero ? "" : whole_;
    if (picture_.first_forced_digit >= 0)
      pad_places(picture_.whole_digits - picture_.first_forced_digit, '0');
    pad_places(picture_.whole_digits, ' ');
    places_ += fraction;
    places_.append(untrimmed_size - fraction.size(), trimmed_place);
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

  void put_next_place(NumberSymbol symbol) {
    follows_digit_ = false;
    if (next_place_ == places_.size()) {
      // PostgreSQL drops the rest of the picture at a place that the number does not have, such as
      // a final point.
      has_ended_ = !is_unpadded_ || !has_point_ || symbol == NumberSymbol::Zero;
      return;
    }
    const char place = places_[next_place_++];
    if (place == ' ') {
      out_ += blank();
      return;
    }
    if (place != trimmed_place) {
      out_ += std::exchange(before_, "");
      out_ += place;
      follows_digit_ = place != '.';
    }
    if (next_place_ == places_.size() && has_point_ == picture_.has(NumberSymbol::Point))
      out_ += after_;
  }

  void put(const NumberPicture::Item& item) {
    using enum NumberSymbol;
    switch (item.symbol) {
      case Literal: out_ += item.text; break;
      case Digit:
      case Zero:
      case Point: put_next_place(item.symbol); break;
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
  bool has_point_ = false;
  bool follows_digit_ = false;
  bool has_ended_ = false;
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

// With exactly `places` fractional digits, even past those that a numeric holds.
std::string with_places(const Numeric& value, int places) {
  const Numeric rounded = value.rounded(places);
  std::string text = rounded.to_string();
  if (!value.is_finite()) return text;
  return text.append(places - rounded.scale, '0');
}

std::string format_exponent(const NumberPicture& picture, const Numeric& value) {
  if (!value.is_finite()) return format_unrepresentable_exponent(picture);
  Numeric::DigitBuffer buffer;
  const std::string_view digits = value.digits(buffer).substr(0, max_numeric_scale);
  const Numeric significand =
      Numeric::of_digits(value.sign() < 0, digits, std::max<int64_t>(std::ssize(digits) - 1, 0));
  return fmt::format("{}{}e{:+03}", value.sign() < 0 ? "" : " ",
                     with_places(significand, picture.fraction_digits),
                     value.is_zero() ? 0 : value.digit_count() - 1 - value.scale);
}

std::string float_with_places(double value, int places) {
  return std::isfinite(value) ? fmt::format("{:.{}f}", value, places)
                              : Numeric::from_double(value).to_string();
}

template <typename Float>
std::string format_float(const NumberPicture& picture, Float value) {
  if (picture.has(NumberSymbol::Roman)) return format_roman(picture, std::rint(value));
  if (picture.has(NumberSymbol::Exponent)) {
    if (!std::isfinite(value)) return format_unrepresentable_exponent(picture);
    return fmt::format("{: .{}e}", double{value}, picture.fraction_digits);
  }
  value *= static_cast<Float>(std::pow(10.0, picture.shift));
  const auto whole_digits = static_cast<int>(float_with_places(std::abs(value), 0).size());
  const int places =
      std::clamp(std::numeric_limits<Float>::digits10 - whole_digits, 0, picture.fraction_digits);
  return NumberLayout(picture, float_with_places(value, places), places).print();
}

}  // namespace

std::string format_number(const NumberPicture& picture, const Numeric& value) {
  if (picture.has(NumberSymbol::Roman)) return format_roman(picture, value.rounded(0).to_double());
  if (picture.has(NumberSymbol::Exponent)) return format_exponent(picture, value);
  const Numeric shifted =
      picture.shift == 0 ? value : value * Numeric::of_digits(false, "1", -picture.shift);
  return NumberLayout(picture, with_places(shifted, picture.fraction_digits),
                      picture.fraction_digits)
      .print();
}

std::string format_number(const NumberPicture& picture, float value) {
  return format_float(picture, value);
}

std::string format_number(const NumberPicture& picture, double value) {
  return format_float(picture, value);
}

}  // namespace asofdb
