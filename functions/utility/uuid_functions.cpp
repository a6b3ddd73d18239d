#include <openssl/evp.h>
#include <openssl/rand.h>

#include <span>
#include <string>

#include "functions/registry/builtins.h"
#include "functions/registry/function_registry.h"

// gen_random_uuid, and the functions of the extension uuid-ossp. RFC 4122 has the layouts.
namespace asofdb {
namespace {

// A vector holds a uuid with this bit flipped, so that it orders as a signed number.
constexpr UInt128 uuid_sign_bit = UInt128{1} << 127;

Int128 stored_uuid(UInt128 bits) {
  return static_cast<Int128>(bits ^ uuid_sign_bit);
}

UInt128 with_uuid_version(UInt128 bits, unsigned version) {
  constexpr int version_shift = 76;
  constexpr int variant_shift = 62;
  bits &= ~(UInt128{0xf} << version_shift | UInt128{3} << variant_shift);
  return bits | UInt128{version} << version_shift | UInt128{2} << variant_shift;
}

// Passes random bits through `shape` for each row.
template <typename Shape>
Vector shaped_random_uuids(const ScalarCall& call, Shape shape) {
  VectorBuilder out(call.result, call.size);
  ASOFDB_CHECK(RAND_bytes(out.values<unsigned char>(), call.size * sizeof(UInt128)) == 1);
  for (UInt128& uuid : std::span(out.values<UInt128>(), call.size)) uuid = stored_uuid(shape(uuid));
  return out.finish();
}

Vector random_uuids(const ScalarCall& call) {
  return shaped_random_uuids(call, [](UInt128 bits) { return with_uuid_version(bits, 4); });
}

// The clock sequence and the node are random, and the node's multicast bit says that it is no
// network card's address.
Vector time_based_uuids(const ScalarCall& call) {
  constexpr uint64_t micros_from_1582_to_2000 = 13'165'977'600'000'000;
  constexpr UInt128 multicast_bit = UInt128{1} << 40;
  uint64_t ticks = (call.context.statement_start + micros_from_1582_to_2000) * 10;
  return shaped_random_uuids(call, [&](UInt128 bits) {
    ++ticks;
    const uint64_t time = ticks << 32 | (ticks >> 32 & 0xffff) << 16 | ticks >> 48;
    return with_uuid_version(UInt128{time} << 64 | static_cast<uint64_t>(bits) | multicast_bit, 1);
  });
}

Int128 name_based_uuid(const EVP_MD* algorithm, unsigned version, Int128 space,
                       std::string_view name) {
  std::string input;
  for (int shift = 120; shift >= 0; shift -= 8)
    input += static_cast<char>((space ^ uuid_sign_bit) >> shift);
  input += name;
  unsigned char digest[EVP_MAX_MD_SIZE];
  if (EVP_Digest(input.data(), input.size(), digest, nullptr, algorithm, nullptr) != 1) {
    throw unsupported(fmt::format("a UUID of version {} on this system", version));
  }
  UInt128 bits = 0;
  for (const unsigned char byte : std::span(digest, sizeof(bits))) bits = bits << 8 | byte;
  return stored_uuid(with_uuid_version(bits, version));
}

// The standard's name spaces differ only in their first 32 bits.
Int128 name_space_uuid(uint32_t first) {
  return stored_uuid(UInt128{first} << 96 | UInt128{0x9dad11d1} << 64 | 0x80b400c04fd430c8U);
}

}  // namespace

void register_uuid_functions(FunctionRegistry& registry) {
  const auto add_generator = [&](std::string_view name, Vector (*generate)(const ScalarCall&)) {
    registry.add_kernel(name, {{}, TypeId::Uuid}, generate).volatile_per_row().never_fails();
  };
  add_generator("gen_random_uuid", random_uuids);
  add_generator("uuid_generate_v4", random_uuids);
  add_generator("uuid_generate_v1", time_based_uuids);
  add_generator("uuid_generate_v1mc", time_based_uuids);
  registry.add_scalar("uuid_generate_v3", [](Int128 space, std::string_view name) {
    return name_based_uuid(EVP_md5(), 3, space, name);
  });
  registry.add_scalar("uuid_generate_v5", [](Int128 space, std::string_view name) {
    return name_based_uuid(EVP_sha1(), 5, space, name);
  });
  registry.add_scalar("uuid_nil", [] { return stored_uuid(0); });
  registry.add_scalar("uuid_ns_dns", [] { return name_space_uuid(0x6ba7b810); });
  registry.add_scalar("uuid_ns_url", [] { return name_space_uuid(0x6ba7b811); });
  registry.add_scalar("uuid_ns_oid", [] { return name_space_uuid(0x6ba7b812); });
  registry.add_scalar("uuid_ns_x500", [] { return name_space_uuid(0x6ba7b814); });
}

}  // namespace asofdb
