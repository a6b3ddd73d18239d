#include "common/types/scalars/position_text.h"

#include <fmt/core.h>

#include <charconv>

#include "common/types/ascii.h"
#include "common/types/scalars/number_text.h"

namespace asofdb {
namespace {

template <typename Unsigned>
bool take_unsigned(std::string_view& text, Unsigned& number, int base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

}  // namespace

int64_t parse_lsn(std::string_view text) {
  std::string_view rest = text;
  uint32_t high = 0;
  uint32_t low = 0;
  if (!take_unsigned(rest, high, 16) || !ascii::take(rest, '/') || !take_unsigned(rest, low, 16) ||
      !rest.empty()) {
    throw_invalid_input(text, TypeId::PgLsn);
  }
  return static_cast<int64_t>((uint64_t{high} << 32 | low) ^ lsn_order_bit);
}

void append_lsn(int64_t stored, std::string& out) {
  const uint64_t position = static_cast<uint64_t>(stored) ^ lsn_order_bit;
  out += fmt::format("{:X}/{:X}", position >> 32, static_cast<uint32_t>(position));
}

int64_t parse_tid(std::string_view text) {
  std::string_view rest = ascii::trimmed(text);
  const auto take_after = [&rest](char mark, auto& number) {
    if (!ascii::take(rest, mark)) return false;
    ascii::take_while(rest, ascii::is_space);
    return take_unsigned(rest, number, 10);
  };
  uint32_t block = 0;
  uint16_t offset = 0;
  if (!take_after('(', block) || !take_after(',', offset) || rest != ")") {
    throw_invalid_input(text, TypeId::Tid);
  }
  return int64_t{block} << tid_offset_bits | offset;
}

void append_tid(int64_t tid, std::string& out) {
  out += fmt::format("({},{})", tid >> tid_offset_bits, static_cast<uint16_t>(tid));
}

}  // namespace asofdb
