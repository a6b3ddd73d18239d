#include "common/types/scalars/mac_address.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/scalars/number_text.h"

namespace asofdb {
namespace {

// An octet of any number of digits is `*`, and one of up to two is `x`.
constexpr std::string_view mac_address_layouts[] = {
    "*:*:*:*:*:*", "*-*-*-*-*-*", "xxx:xxx", "xxx-xxx", "xx.xx.xx", "xx-xx-xx", "xxxxxx"};

std::optional<int64_t> read_mac_address(std::string_view text, std::string_view layout) {
  constexpr int too_large = 256;
  std::string_view rest = ascii::trimmed(text);
  int64_t address = 0;
  bool is_in_range = true;
  for (const char part : layout) {
    if (part != '*' && part != 'x') {
      if (!ascii::take(rest, part)) return std::nullopt;
      continue;
    }
    int octet = 0;
    int count = 0;
    const std::string_view digits = ascii::take_while(
        rest, [&](char c) { return ascii::hex_value(c) >= 0 && (part == '*' || ++count <= 2); });
    if (digits.empty()) return std::nullopt;
    for (const char c : digits) octet = std::min(octet * 16 + ascii::hex_value(c), too_large);
    is_in_range = is_in_range && octet < too_large;
    address = address << 8 | octet;
  }
  if (!rest.empty()) return std::nullopt;
  if (is_in_range) return address;
  throw SqlError(SqlState::NumericValueOutOfRange,
                 "invalid octet value in \"macaddr\" value: \"{}\"", text);
}

}  // namespace

int64_t parse_mac_address(std::string_view text) {
  for (const std::string_view layout : mac_address_layouts) {
    if (const std::optional<int64_t> address = read_mac_address(text, layout)) return *address;
  }
  throw_invalid_input(text, TypeId::MacAddr);
}

void append_mac_address(int64_t address, std::string& out) {
  for (int octet = mac_address_octets; octet-- > 0;) {
    fmt::format_to(std::back_inserter(out), "{:02x}", address >> 8 * octet & 0xff);
    if (octet > 0) out += ':';
  }
}

}  // namespace asofdb
