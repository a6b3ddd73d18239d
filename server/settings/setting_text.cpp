#include "server/settings/setting_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "common/types/ascii.h"

namespace asofdb {

namespace {

struct UnitScale {
  std::string_view name;
  int64_t factor;
};

// Largest first.
constexpr UnitScale time_scales[] = {{"d", 86'400'000'000}, {"h", 3'600'000'000},
                                     {"min", 60'000'000},   {"s", 1'000'000},
                                     {"ms", 1'000},         {"us", 1}};
constexpr UnitScale size_scales[] = {
    {"TB", 1L << 40}, {"GB", 1L << 30}, {"MB", 1L << 20}, {"kB", 1L << 10}, {"B", 1}};

std::span<const UnitScale> scales_of(SettingUnit unit) {
  if (unit == SettingUnit::None) return {};
  if (unit == SettingUnit::Milliseconds) return time_scales;
  return size_scales;
}

std::optional<int64_t> factor_of(std::string_view name, SettingUnit unit) {
  for (const UnitScale& scale : scales_of(unit)) {
    if (scale.name == name) return scale.factor;
  }
  return std::nullopt;
}

// Each of these removes a name from the front of `text`.
std::optional<std::string> take_quoted_name(std::string_view& text) {
  std::string name;
  while (true) {
    const size_t close = text.find('"', 1);
    if (close == std::string_view::npos) return std::nullopt;
    name += text.substr(1, close - 1);
    text.remove_prefix(close + 1);
    if (!text.starts_with('"')) return name;
    name += '"';
  }
}

std::optional<std::string> take_bare_name(std::string_view& text) {
  const std::string_view name = text.substr(0, text.find_first_of(", \t\r\n"));
  text.remove_prefix(name.size());
  if (name.empty()) return std::nullopt;
  return ascii::lowered(name);
}

}  // namespace

std::string_view whole_characters(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && (text[max_bytes] & 0xc0) == 0x80) --max_bytes;
  return text.substr(0, max_bytes);
}

std::optional<bool> parse_setting_bool(std::string_view text) {
  const std::string word = ascii::lowered(text);
  if (word.empty() || word == "o") return std::nullopt;
  for (const std::string_view spelling : {"true", "yes", "on", "1"}) {
    if (spelling.starts_with(word)) return true;
  }
  for (const std::string_view spelling : {"false", "no", "off", "0"}) {
    if (spelling.starts_with(word)) return false;
  }
  return std::nullopt;
}

std::string_view unit_name(SettingUnit unit) {
  constexpr std::string_view names[] = {"", "ms", "B", "kB"};
  return names[static_cast<size_t>(unit)];
}

std::optional<int64_t> parse_quantity(std::string_view text, SettingUnit unit) {
  const std::string terminated(text);
  char* end = nullptr;
  double count = std::strtod(terminated.c_str(), &end);
  if (end == terminated.c_str()) return std::nullopt;
  if (const std::string_view suffix = ascii::trimmed(end); !suffix.empty()) {
    const std::optional<int64_t> factor = factor_of(suffix, unit);
    if (!factor) return std::nullopt;
    count = count * static_cast<double>(*factor) /
            static_cast<double>(*factor_of(unit_name(unit), unit));
  }
  if (!(std::abs(count) < 0x1p62)) return std::nullopt;
  return std::llrint(count);
}

std::string print_quantity(int64_t count, SettingUnit unit) {
  if (count <= 0 || unit == SettingUnit::None) return std::to_string(count);
  const int64_t base = *factor_of(unit_name(unit), unit);
  const std::span<const UnitScale> scales = scales_of(unit);
  const UnitScale& best = *std::find_if(scales.begin(), scales.end(), [&](const UnitScale& scale) {
    return count % (scale.factor / base) == 0;
  });
  return fmt::format("{}{}", count / (best.factor / base), best.name);
}

std::optional<std::vector<std::string>> parse_name_list(std::string_view text) {
  std::vector<std::string> names;
  text = ascii::trimmed(text);
  if (text.empty()) return names;
  while (true) {
    auto name = text.starts_with('"') ? take_quoted_name(text) : take_bare_name(text);
    if (!name) return std::nullopt;
    names.push_back(std::move(*name));
    text = ascii::trimmed(text);
    if (text.empty()) return names;
    if (!text.starts_with(',')) return std::nullopt;
    text = ascii::trimmed(text.substr(1));
  }
}

}  // namespace asofdb
