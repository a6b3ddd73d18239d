#include <algorithm>
#include <bit>
#include <tuple>

#include "common/types/scalars/mac_address.h"
#include "common/types/scalars/network_address.h"
#include "functions/registry/builtins.h"
#include "functions/registry/function_registry.h"

// The casts, operators and functions of inet, cidr and macaddr.
namespace asofdb {

template <>
struct RowType<NetworkAddress> {
  using Stored = StringRef;
  static constexpr TypeId sql_type = TypeId::Inet;
  static NetworkAddress read(const StringRef& stored) {
    return NetworkAddress::from_stored(stored.view());
  }
  static void write(VectorBuilder& out, uint32_t row, const NetworkAddress& value) {
    out.set_string(row, value.stored());
  }
};

namespace {

using Address = NetworkAddress;

std::string with_prefix_length(Address a) {
  return fmt::format("{}/{}", a.host_text(), a.prefix_length);
}

// The groups of 16 bits that the prefix reaches, with the longest run of zeros left out.
std::string abbreviated_v6_network(Address a) {
  if (a.prefix_length == 0) return "::";
  if (a.prefix_length > 112) return a.host_text();
  const int count = std::max((a.prefix_length + 15) / 16, 2);
  const auto group = [&](int i) { return static_cast<uint16_t>(a.address >> (112 - 16 * i)); };
  int gap_begin = 0;
  int gap_end = 0;
  for (int begin = 0, i = 0; i < count; ++i) {
    if (group(i) != 0) begin = i + 1;
    if (i + 1 - begin > gap_end - gap_begin) std::tie(gap_begin, gap_end) = std::pair(begin, i + 1);
  }
  std::string text;
  for (int i = 0; i < count; ++i) {
    if (i < gap_begin || i >= gap_end) {
      text += fmt::format("{}{:x}", text.empty() ? "" : ":", group(i));
    } else if (i == gap_begin) {
      text += gap_end == count ? "::" : ":";
    }
  }
  return text;
}

std::string abbreviated_network(Address a) {
  if (a.is_v6) return fmt::format("{}/{}", abbreviated_v6_network(a), a.prefix_length);
  std::string text = a.host_text();
  for (int octets = 4; octets > std::max((a.prefix_length + 7) / 8, 1); --octets) {
    text.erase(text.rfind('.'));
  }
  return fmt::format("{}/{}", text, a.prefix_length);
}

int common_prefix_length(Address a, Address b) {
  const UInt128 differing = (a.address ^ b.address) << (128 - a.bit_count());
  const auto high = static_cast<uint64_t>(differing >> 64);
  const int same =
      high != 0 ? std::countl_zero(high) : 64 + std::countl_zero(static_cast<uint64_t>(differing));
  return std::min({same, a.prefix_length, b.prefix_length});
}

bool contains_or_equals(Address outer, Address inner) {
  return outer.is_v6 == inner.is_v6 && common_prefix_length(outer, inner) == outer.prefix_length;
}

bool strictly_contains(Address outer, Address inner) {
  return outer.prefix_length < inner.prefix_length && contains_or_equals(outer, inner);
}

void require_one_family(Address a, Address b, std::string_view action) {
  if (a.is_v6 == b.is_v6) return;
  throw SqlError(SqlState::InvalidParameterValue, "cannot {} inet values of different sizes",
                 action);
}

SqlError address_out_of_range() {
  return {SqlState::NumericValueOutOfRange, "result is out of range"};
}

Address offset_by(Address a, Int128 offset) {
  const UInt128 room = offset < 0 ? a.address : a.all_bits() - a.address;
  if (static_cast<UInt128>(offset < 0 ? -offset : offset) > room) throw address_out_of_range();
  a.address += static_cast<UInt128>(offset);
  return a;
}

// As in PostgreSQL, the difference of IPv6 addresses is taken modulo 2^128.
int64_t address_difference(Address a, Address b) {
  require_one_family(a, b, "subtract");
  const auto difference = static_cast<Int128>(a.address - b.address);
  if (difference != static_cast<int64_t>(difference)) throw address_out_of_range();
  return static_cast<int64_t>(difference);
}

Address with_mask_length(Address a, int32_t length) {
  if (length < -1 || length > a.bit_count()) {
    throw SqlError(SqlState::InvalidParameterValue, "invalid mask length: {}", length);
  }
  return {a.address, length == -1 ? a.bit_count() : length, a.is_v6};
}

Address smallest_common_network(Address a, Address b) {
  if (a.is_v6 != b.is_v6) {
    throw SqlError(SqlState::InvalidParameterValue,
                   "cannot merge addresses from different families");
  }
  return Address{a.address, common_prefix_length(a, b), a.is_v6}.network();
}

Address network_of(Address a) {
  return a.network();
}

void add_network_casts(FunctionRegistry& registry) {
  using enum TypeId;
  registry.add_cast(Cidr, Inet, Coercion::Implicit, relabel_kernel(), false);
  registry.add_cast(Inet, Cidr, Coercion::Assignment, row_kernel(network_of), false);
  for (const TypeId from : {Inet, Cidr}) {
    for (const TypeId to : {Text, Varchar, Bpchar}) {
      registry.add_cast(from, to, Coercion::Assignment, row_kernel(with_prefix_length), false);
    }
  }
}

void add_mac_address_functions(FunctionRegistry& registry) {
  constexpr TypeId mac = TypeId::MacAddr;
  constexpr int64_t all_bits = (int64_t{1} << 8 * mac_address_octets) - 1;
  constexpr int64_t device_bits = 0xff'ffff;
  registry.add_operator("~", {{mac}, mac}, [](int64_t a) { return a ^ all_bits; }).never_fails();
  registry.add_operator("&", {{mac, mac}, mac}, [](int64_t a, int64_t b) { return a & b; })
      .never_fails();
  registry.add_operator("|", {{mac, mac}, mac}, [](int64_t a, int64_t b) { return a | b; })
      .never_fails();
  registry.add_scalar("trunc", {{mac}, mac}, [](int64_t a) { return a & ~device_bits; })
      .never_fails();
}

void add_network_operators(FunctionRegistry& registry) {
  const auto add_test = [&](std::string_view symbol, bool (*test)(Address, Address)) {
    registry.add_operator(symbol, test).never_fails();
  };
  add_test(">>", strictly_contains);
  add_test(">>=", contains_or_equals);
  add_test("<<", [](Address a, Address b) { return strictly_contains(b, a); });
  add_test("<<=", [](Address a, Address b) { return contains_or_equals(b, a); });
  add_test("&&", [](Address a, Address b) {
    return contains_or_equals(a, b) || contains_or_equals(b, a);
  });
  registry
      .add_operator(
          "~",
          [](Address a) { return Address{a.address ^ a.all_bits(), a.prefix_length, a.is_v6}; })
      .never_fails();
  for (const bool is_and : {true, false}) {
    registry.add_operator(is_and ? "&" : "|", [is_and](Address a, Address b) {
      require_one_family(a, b, is_and ? "AND" : "OR");
      return Address{is_and ? a.address & b.address : a.address | b.address,
                     std::max(a.prefix_length, b.prefix_length), a.is_v6};
    });
  }
  registry.add_operator("+", [](Address a, int64_t n) { return offset_by(a, n); });
  registry.add_operator("+", [](int64_t n, Address a) { return offset_by(a, n); });
  registry.add_operator("-", [](Address a, int64_t n) { return offset_by(a, -Int128{n}); });
  registry.add_operator("-", address_difference);
}

void add_address_parts(FunctionRegistry& registry) {
  using enum TypeId;
  const auto add = [&](std::string_view name, auto function) {
    registry.add_scalar(name, function).never_fails();
  };
  add("host", [](Address a) { return a.host_text(); });
  add("family", [](Address a) -> int32_t { return a.is_v6 ? 6 : 4; });
  add("masklen", [](Address a) -> int32_t { return a.prefix_length; });
  add("hostmask", [](Address a) { return Address{a.host_mask(), a.bit_count(), a.is_v6}; });
  add("netmask",
      [](Address a) { return Address{a.all_bits() ^ a.host_mask(), a.bit_count(), a.is_v6}; });
  add("broadcast",
      [](Address a) { return Address{a.address | a.host_mask(), a.prefix_length, a.is_v6}; });
  add("abbrev", [](Address a) {
    return a.prefix_length == a.bit_count() ? a.host_text() : with_prefix_length(a);
  });
  add("inet_same_family", [](Address a, Address b) { return a.is_v6 == b.is_v6; });
  registry.add_scalar("abbrev", {{Cidr}, Text}, abbreviated_network).never_fails();
  registry.add_scalar("network", {{Inet}, Cidr}, network_of).never_fails();
  registry.add_scalar("inet_merge", {{Inet, Inet}, Cidr}, smallest_common_network);
  registry.add_scalar("set_masklen", with_mask_length);
  registry.add_scalar("set_masklen", {{Cidr, Int4}, Cidr}, [](Address a, int32_t length) {
    return with_mask_length(a, length).network();
  });
}

}  // namespace

void register_network_functions(FunctionRegistry& registry) {
  add_network_casts(registry);
  add_mac_address_functions(registry);
  add_network_operators(registry);
  add_address_parts(registry);
}

}  // namespace asofdb
