#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// How the values of settings are spelled. The parsers return nothing for text that is not valid.
namespace asofdb {

// The longest start of UTF-8 text that fits.
std::string_view whole_characters(std::string_view text, size_t max_bytes);

// true, on, yes, 1 and their opposites, in any case, or an unambiguous prefix.
std::optional<bool> parse_setting_bool(std::string_view text);

enum class SettingUnit : uint8_t { None, Milliseconds, Bytes, Kilobytes };
std::string_view unit_name(SettingUnit unit);

// A number, perhaps with a fraction and a unit such as "s" or "MB", rounded to a count of `unit`.
std::optional<int64_t> parse_quantity(std::string_view text, SettingUnit unit);
// In the largest unit that leaves a whole number.
std::string print_quantity(int64_t count, SettingUnit unit);

// Names separated by commas, folded to lower case unless they are in double quotes.
std::optional<std::vector<std::string>> parse_name_list(std::string_view text);

}  // namespace asofdb
