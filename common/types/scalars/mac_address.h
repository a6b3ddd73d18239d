#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// A macaddr is its six octets as one big-endian number.
namespace asofdb {

constexpr int mac_address_octets = 6;

// Throws 22P02 or 22003.
int64_t parse_mac_address(std::string_view text);
void append_mac_address(int64_t address, std::string& out);

}  // namespace asofdb
