#include <bit>

#include "functions/registry/function_registry.h"
#include "functions/strings/characters.h"
#include "functions/strings/string_groups.h"

// Single bytes and bits of a bytea.
namespace asofdb {
namespace {

using std::string_view;

size_t checked_index(int64_t index, size_t size) {
  if (index >= 0 && std::cmp_less(index, size)) return index;
  throw SqlError(SqlState::ArraySubscriptError, "index {} out of valid range, 0..{}", index,
                 static_cast<int64_t>(size) - 1);
}

int32_t get_byte(string_view bytes, int32_t index) {
  return static_cast<uint8_t>(bytes[checked_index(index, bytes.size())]);
}

int32_t get_bit(string_view bytes, int64_t index) {
  const size_t bit = checked_index(index, bytes.size() * 8);
  return bytes[bit / 8] >> bit % 8 & 1;
}

string_view set_byte(string_view bytes, int32_t index, int32_t value) {
  std::string& result = result_buffer().assign(bytes);
  result[checked_index(index, bytes.size())] = static_cast<char>(value);
  return result;
}

string_view set_bit(string_view bytes, int64_t index, int32_t value) {
  const int32_t old_value = get_bit(bytes, index);
  if (value != 0 && value != 1)
    throw SqlError(SqlState::InvalidParameterValue, "new bit must be 0 or 1");
  return set_byte(bytes, index / 8, bytes[index / 8] ^ (old_value ^ value) << index % 8);
}

int64_t count_set_bits(string_view bytes) {
  int64_t count = 0;
  for (const char byte : bytes) count += std::popcount(static_cast<uint8_t>(byte));
  return count;
}

}  // namespace

void register_byte_functions(FunctionRegistry& registry) {
  using enum TypeId;
  registry.add_scalar("get_byte", {{Bytea, Int4}, Int4}, get_byte);
  registry.add_scalar("get_bit", {{Bytea, Int8}, Int4}, get_bit);
  registry.add_scalar("set_byte", {{Bytea, Int4, Int4}, Bytea}, set_byte);
  registry.add_scalar("set_bit", {{Bytea, Int8, Int4}, Bytea}, set_bit);
  registry.add_scalar("bit_count", {{Bytea}, Int8}, count_set_bits).never_fails();
}

}  // namespace asofdb
