#include "common/types/scalars/network_address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <optional>

#include "common/error.h"
#include "common/types/ascii.h"

namespace asofdb {
namespace {

constexpr size_t v4_octets = 4;
constexpr size_t v6_octets = 16;

// Missing octets are zeros.
UInt128 number_of_octets(std::string_view octets, size_t count) {
  UInt128 number = 0;
  for (size_t i = 0; i < count; ++i) {
    number = number << 8 | (i < octets.size() ? static_cast<uint8_t>(octets[i]) : 0);
  }
  return number;
}

std::optional<int> take_number_up_to(std::string_view& text, int most) {
  const std::string_view digits = ascii::take_digits(text);
  const long number = ascii::saturated_number(digits);
  return digits.empty() || number > most ? std::nullopt : std::optional(static_cast<int>(number));
}

// What a cidr without a prefix length gets: that of its address class, or all that was written.
int classful_prefix_length(std::string_view octets) {
  const auto first = static_cast<uint8_t>(octets[0]);
  if (first == 224 && octets.size() == 1) return 4;
  const int of_class = first >= 240   ? 32
                       : first >= 224 ? 8
                       : first >= 192 ? 24
                       : first >= 128 ? 16
                                      : 8;
  return std::max(of_class, static_cast<int>(8 * octets.size()));
}

// Unlike inet_pton, PostgreSQL lets a network leave its last octets out, as in 10.1/16.
std::optional<NetworkAddress> parse_v4(std::string_view text, std::optional<int> length,
                                       TypeId type) {
  std::string octets;
  do {
    const std::optional<int> octet = take_number_up_to(text, 255);
    if (!octet || octets.size() == v4_octets) return std::nullopt;
    octets += static_cast<char>(*octet);
  } while (ascii::take(text, '.'));
  const int prefix = length.value_or(type == TypeId::Cidr ? classful_prefix_length(octets) : 32);
  const bool lacks_octets = type == TypeId::Inet && prefix / 8 > static_cast<int>(octets.size());
  if (!text.empty() || prefix > 32 || lacks_octets) return std::nullopt;
  return NetworkAddress{number_of_octets(octets, v4_octets), prefix, false};
}

std::optional<NetworkAddress> parse_v6(std::string_view text, std::optional<int> length) {
  char octets[v6_octets];
  if (inet_pton(AF_INET6, std::string(text).c_str(), octets) != 1) return std::nullopt;
  return NetworkAddress{number_of_octets({octets, v6_octets}, v6_octets), length.value_or(128),
                        true};
}

std::optional<NetworkAddress> try_parse_address(std::string_view text, TypeId type) {
  const std::string_view host = ascii::take_while(text, [](char c) { return c != '/'; });
  std::optional<int> length;
  if (ascii::take(text, '/')) {
    length = take_number_up_to(text, 128);
    if (!length || !text.empty()) return std::nullopt;
  }
  return host.find(':') == std::string_view::npos ? parse_v4(host, length, type)
                                                  : parse_v6(host, length);
}

}  // namespace

NetworkAddress NetworkAddress::from_stored(std::string_view bytes) {
  const bool is_v6 = bytes[0] == 6;
  const size_t count = is_v6 ? v6_octets : v4_octets;
  return {
      number_of_octets(bytes.substr(1), count) | number_of_octets(bytes.substr(count + 2), count),
      static_cast<uint8_t>(bytes[count + 1]), is_v6};
}

std::string NetworkAddress::stored() const {
  std::string host = NetworkAddress{address & host_mask(), 0, is_v6}.octets();
  host.erase(host.find_last_not_of('\0') + 1);
  return static_cast<char>(is_v6 ? 6 : 4) + network().octets() + static_cast<char>(prefix_length) +
         host;
}

NetworkAddress NetworkAddress::from_octets(std::string_view octets) {
  return {number_of_octets(octets, octets.size()), static_cast<int>(8 * octets.size()),
          octets.size() == v6_octets};
}

std::string NetworkAddress::octets() const {
  std::string bytes;
  for (int shift = bit_count() - 8; shift >= 0; shift -= 8) {
    bytes += static_cast<char>(address >> shift);
  }
  return bytes;
}

NetworkAddress NetworkAddress::parse(std::string_view text, TypeId type) {
  const std::optional<NetworkAddress> parsed = try_parse_address(text, type);
  if (!parsed) {
    throw SqlError(SqlState::InvalidTextRepresentation, "invalid input syntax for type {}: \"{}\"",
                   type_info(type).name, text);
  }
  if (type == TypeId::Cidr && parsed->has_host_bits()) {
    throw SqlError(SqlState::InvalidTextRepresentation, "invalid cidr value: \"{}\"", text)
        .with_detail("Value has bits set to right of mask.");
  }
  return *parsed;
}

std::string NetworkAddress::host_text() const {
  char text[INET6_ADDRSTRLEN];
  return inet_ntop(is_v6 ? AF_INET6 : AF_INET, octets().data(), text, sizeof(text));
}

}  // namespace asofdb
