#include "executor/formats/folders/hive_folders.h"

#include <algorithm>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/text_form.h"
#include "executor/formats/folders/widening.h"

namespace asofdb {
namespace {

constexpr std::string_view hive_null = "__HIVE_DEFAULT_PARTITION__";

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           ascii::hex_value(text[at + 1]) >= 0 &&
                           ascii::hex_value(text[at + 2]) >= 0;
    if (!is_escape) {
      decoded += text[at];
      continue;
    }
    decoded +=
        static_cast<char>(ascii::hex_value(text[at + 1]) * 16 + ascii::hex_value(text[at + 2]));
    at += 2;
  }
  return decoded;
}

std::string percent_escape(char c) {
  return fmt::format("%{:02X}", static_cast<uint8_t>(c));
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const bool is_plain = ascii::is_alphanumeric(c) || c == '-' || c == '_' || c == '.' ||
                          static_cast<uint8_t>(c) >= 0x80;
    encoded += is_plain ? std::string(1, c) : percent_escape(c);
  }
  return encoded;
}

// Some writers spell NULL so, but in a column of text these are values.
bool is_null_unless_text(std::string_view text) {
  return text.empty() || text == "NULL";
}

// In month=01 the zero is padding, but in zip=01234 it is part of a code.
bool is_calendar_field(std::string_view name) {
  constexpr std::string_view fields[] = {"month",  "week", "day", "hour", "minute",
                                         "second", "mm",   "dd",  "hh"};
  return std::ranges::any_of(
      fields, [name](std::string_view field) { return ascii::equal_ignoring_case(name, field); });
}

bool is_plain_decimal(std::string_view text, bool may_be_padded) {
  ascii::take(text, '-');
  const std::string_view whole = ascii::take_digits(text);
  if (whole.empty() || (whole.size() > 1 && whole[0] == '0' && !may_be_padded)) return false;
  if (ascii::take(text, '.') && ascii::take_digits(text).empty()) return false;
  return text.empty();
}

// Takes text of this shape, in which 9 stands for any digit.
bool take_shape(std::string_view& text, std::string_view shape) {
  const auto fits = [](char c, char wanted) {
    return wanted == '9' ? ascii::is_digit(c) : c == wanted;
  };
  if (!std::ranges::equal(text.substr(0, shape.size()), shape, fits)) return false;
  text.remove_prefix(shape.size());
  return true;
}

// The type that one value looks like.
Type apparent_type(std::string_view name, std::string_view text) {
  if (is_plain_decimal(text, is_calendar_field(name))) {
    const bool is_bigint =
        text.find('.') == std::string_view::npos && text.size() <= max_int64_numeric_digits;
    return is_bigint ? TypeId::Int8 : TypeId::Numeric;
  }
  if (ascii::equal_ignoring_case(text, "true") || ascii::equal_ignoring_case(text, "false")) {
    return TypeId::Bool;
  }
  if (!take_shape(text, "9999-99-99")) return TypeId::Text;
  if (text.empty()) return TypeId::Date;
  if (!take_shape(text, " 99:99:99") && !take_shape(text, "T99:99:99")) return TypeId::Text;
  const size_t digits = ascii::take(text, '.') ? ascii::take_digits(text).size() : 0;
  const bool has_zone = text == "Z" || text.starts_with('+') || text.starts_with('-');
  if ((!has_zone && !text.empty()) || digits > 9) return TypeId::Text;
  return Type::declared(has_zone ? TypeId::TimestampTz : TypeId::Timestamp,
                        digits > 6 ? 9 : no_typmod);
}

}  // namespace

std::vector<FolderKey> folder_keys(std::string_view path) {
  std::vector<FolderKey> keys;
  for (size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/')) {
    const std::string_view folder = path.substr(0, slash);
    path.remove_prefix(slash + 1);
    const size_t equals = folder.find('=');
    if (equals == 0 || equals == std::string_view::npos) continue;
    FolderKey key{percent_decoded(folder.substr(0, equals)), std::nullopt};
    check_utf8(key.name);
    if (const std::string_view text = folder.substr(equals + 1); text != hive_null) {
      key.text = percent_decoded(text);
      check_utf8(*key.text);
    }
    std::erase_if(keys, [&](const FolderKey& outer) { return outer.name == key.name; });
    keys.push_back(std::move(key));
  }
  return keys;
}

std::string folder_name(const FolderKey& key) {
  std::string name = percent_encoded(key.name);
  if (name.starts_with('.')) name.replace(0, 1, percent_escape('.'));
  std::string text = key.text ? percent_encoded(*key.text) : std::string(hive_null);
  if (key.text == hive_null || key.text == "NULL") text.replace(0, 1, percent_escape(text[0]));
  return name + '=' + text;
}

Type folder_key_type(std::string_view name, std::span<const std::string> texts) {
  Type type;
  for (const std::string& text : texts) {
    if (is_null_unless_text(text)) continue;
    type = widened_type(type, apparent_type(name, text)).value_or(TypeId::Text);
  }
  if (type.is(TypeId::Unknown)) return TypeId::Text;
  const Settings settings;
  try {
    for (const std::string& text : texts) folder_key_value(text, type, settings);
  } catch (const SqlError&) {
    return TypeId::Text;
  }
  return type;
}

Value folder_key_value(const std::optional<std::string>& text, Type type,
                       const Settings& settings) {
  if (!text || (!type.is_text_like() && is_null_unless_text(*text))) return Value::null(type);
  return parse_value(*text, type, settings);
}

}  // namespace asofdb
