#include <algorithm>
#include <charconv>

#include "common/types/ascii.h"
#include "executor/formats/typing/value_spellings.h"

namespace asofdb {
namespace {

// Takes whichever of `choices` starts the text.
std::string_view take_any(std::string_view& text, std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (!text.starts_with(choice)) continue;
    text.remove_prefix(choice.size());
    return choice;
  }
  return {};
}

bool take_blank(std::string_view& text) {
  return !take_any(text, {" ", "\u00a0", "\u202f"}).empty();
}

std::string_view take_currency(std::string_view& text) {
  return take_any(text, {"$", "€", "£", "¥", "₹"});
}

bool take_minus(std::string_view& text) {
  return ascii::take_sign(text) || !take_any(text, {"\u2212"}).empty();
}

// Those after the first digits. They have three digits, though in India all but the last have two.
// Returns false if one is broken.
bool take_groups(std::string_view& text, DecimalMark mark, std::string& plain) {
  const std::string_view separator = mark == DecimalMark::Point ? "," : ".";
  size_t size = 3;
  for (std::string_view rest = text;
       !take_any(rest, {separator, "'", "\u2019"}).empty() || take_blank(rest); text = rest) {
    const std::string_view group = ascii::take_digits(rest);
    if (group.empty()) break;
    size = group.size();
    if (size != 3 && (size != 2 || text[0] != ',')) return false;
    plain += group;
  }
  return size == 3;
}

std::string_view take_exponent(std::string_view& text) {
  std::string_view rest = text;
  if (!ascii::take(rest, 'e') && !ascii::take(rest, 'E')) return {};
  ascii::take_sign(rest);
  const std::string_view digits = ascii::take_digits(rest);
  if (digits.empty() || ascii::saturated_number(digits) > 324) return {};
  const std::string_view exponent = text.substr(0, text.size() - rest.size());
  text = rest;
  return exponent;
}

bool is_ip_address(std::string_view text) {
  for (int part = 0; part < 4; ++part) {
    if (part > 0 && !ascii::take(text, '.')) return false;
    if (text.starts_with('0') || ascii::saturated_number(ascii::take_digits(text)) > 255) {
      return false;
    }
  }
  return text.empty();
}

bool is_code(std::string_view text) {
  constexpr size_t phone_digits = 10;
  std::string_view rest = text;
  const bool has_plus = ascii::take(rest, '+');
  const std::string_view digits = ascii::take_digits(rest);
  if (has_plus) return rest.empty() && digits.size() >= phone_digits && digits[0] != '0';
  if (rest.empty()) return digits.size() > 1 && digits[0] == '0';
  if (ascii::to_lower(rest[0]) == 'e') return digits.size() > 1 && ascii::is_digit(rest[1]);
  return is_ip_address(text);
}

bool fits_int8(std::string_view plain) {
  int64_t value = 0;
  return std::from_chars(plain.begin(), plain.end(), value).ec == std::errc();
}

}  // namespace

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return ascii::equal_ignoring_case(text, word); });
}

bool is_missing_mark(std::string_view text) {
  // Loggers write NAN for a failed reading. Programs that mean the float write NaN or nan.
  return text == "NAN" ||
         is_one_of(text, {"na", "n/a", "#n/a", "n.a.", "<na>", "nat", "null", "(null)", "none",
                          "nil", "missing", "\\n", "-", "--", "---", "\u2013", "\u2014", ".", "?"});
}

bool is_non_finite(std::string_view text) {
  ascii::take_sign(text);
  return is_one_of(text, {"nan", "inf", "infinity"});
}

std::optional<WrittenNumber> read_number(std::string_view text, DecimalMark mark,
                                         std::string& plain) {
  // With any exponent that is read, this is within the range of numeric.
  constexpr size_t max_size = 16'000;
  if (text.size() > max_size) return std::nullopt;
  const std::string_view whole_text = text;
  WrittenNumber number;
  const bool is_bracketed = ascii::take(text, '(');
  bool is_negative = take_minus(text);
  number.currency = take_currency(text);
  if (!number.currency.empty()) {
    take_blank(text);
    is_negative = is_negative || take_minus(text);
  }
  const std::string_view first = ascii::take_digits(text);
  plain = first;
  const bool may_have_groups = !first.empty() && first.size() <= 3 && first[0] != '0';
  if (may_have_groups && !take_groups(text, mark, plain)) return std::nullopt;
  const bool has_fraction = ascii::take(text, mark == DecimalMark::Point ? '.' : ',');
  if (has_fraction) plain.append(".").append(ascii::take_digits(text));
  if (plain.empty() || plain == ".") return std::nullopt;
  const bool is_amount = plain.size() > first.size() || !number.currency.empty();
  const std::string_view exponent = take_exponent(text);
  plain += exponent;
  if (!text.empty() && number.currency.empty()) {
    take_blank(text);
    number.currency = take_currency(text);
  }
  // Accountants write (1.50) and 1.50-, but (1) may be a footnote.
  const bool is_debit = is_amount && !is_negative && ascii::take(text, is_bracketed ? ')' : '-');
  if (!text.empty() || (is_bracketed && !is_debit)) return std::nullopt;
  if (is_negative || is_debit) plain.insert(0, "-");
  number.is_code = is_code(whole_text);
  number.kind = has_fraction || !exponent.empty() ? WrittenNumber::Kind::Decimal
                : fits_int8(plain)                ? WrittenNumber::Kind::Integer
                                                  : WrittenNumber::Kind::LongInteger;
  return number;
}

}  // namespace asofdb
