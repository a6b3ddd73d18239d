#pragma once

#include <string>
#include <string_view>

#include "common/type.h"

namespace asofdb {

// A value of inet or cidr. That of a cidr has no bits set beyond its prefix.
struct NetworkAddress {
  UInt128 address = 0;  // an IPv4 address is in the low 32 bits
  int prefix_length = 0;
  bool is_v6 = false;

  // A vector holds the family, the network, the prefix length, and the host part without its
  // trailing zeros. Those bytes sort as PostgreSQL sorts the values.
  static NetworkAddress from_stored(std::string_view bytes);
  std::string stored() const;

  // The address alone, in network byte order: 4 or 16 bytes. The prefix is the whole of it.
  static NetworkAddress from_octets(std::string_view octets);
  std::string octets() const;

  // Throws 22P02. `type` is Inet or Cidr.
  static NetworkAddress parse(std::string_view text, TypeId type);
  // Without the prefix length.
  std::string host_text() const;

  int bit_count() const { return is_v6 ? 128 : 32; }
  UInt128 all_bits() const { return ~UInt128{0} >> (128 - bit_count()); }
  UInt128 host_mask() const { return prefix_length == 128 ? 0 : all_bits() >> prefix_length; }
  bool has_host_bits() const { return (address & host_mask()) != 0; }
  NetworkAddress network() const { return {address & ~host_mask(), prefix_length, is_v6}; }
};

}  // namespace asofdb
