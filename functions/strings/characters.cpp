#include "functions/strings/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "common/error.h"
#include "common/memory/heap.h"
#include "common/string_ref.h"
#include "common/types/bytes.h"

namespace asofdb {
namespace {

using ByteBlock = char __attribute__((vector_size(16)));

// Tests a block of positions at once for the first and last bytes of `wanted`. There must be at
// least one block of positions from `from` on.
size_t find_by_both_ends(std::string_view text, std::string_view wanted, size_t from) {
  constexpr UInt128 lowest_bit_of_each_byte = ~UInt128{0} / 0xff;
  const size_t last_block = text.size() - wanted.size() + 1 - sizeof(ByteBlock);
  for (size_t block = from;; block = std::min(block + sizeof(ByteBlock), last_block)) {
    const auto firsts = unaligned::load<ByteBlock>(text, block);
    const auto lasts = unaligned::load<ByteBlock>(text, block + wanted.size() - 1);
    const auto hits = std::bit_cast<UInt128>((firsts == wanted.front()) & (lasts == wanted.back()));
    for (UInt128 rest = hits & lowest_bit_of_each_byte; rest != 0; rest &= rest - 1) {
      const size_t at = block + std::countr_zero(rest) / 8;
      if (text.substr(at).starts_with(wanted)) return at;
    }
    if (block == last_block) return std::string_view::npos;
  }
}

}  // namespace

bool is_ascii(std::string_view text) {
  char all_bits = 0;
  for (const char byte : text) all_bits |= byte;
  return is_ascii(all_bits);
}

void append_code_point(std::string& out, char32_t code_point) {
  utf8proc_uint8_t bytes[4];
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code_point), bytes);
  out.append(reinterpret_cast<const char*>(bytes), size);
}

size_t count_characters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

size_t bytes_of_characters(std::string_view text, int64_t count) {
  if (count >= std::ssize(text)) return text.size();
  size_t size = 0;
  for (; size < text.size(); ++size) {
    if (!continues_character(text[size]) && count-- <= 0) break;
  }
  return size;
}

size_t find_bytes(std::string_view text, std::string_view wanted, size_t from) {
  // memmem guarantees linear time, but its set-up costs more than a search for a short needle.
  constexpr size_t max_short_needle = 32;
  if (wanted.size() < 2 || from + wanted.size() + sizeof(ByteBlock) > text.size()) {
    return text.find(wanted, from);
  }
  if (wanted.size() <= max_short_needle) return find_by_both_ends(text, wanted, from);
  const void* found = memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size());
  return found ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
}

std::string& result_buffer() {
  constexpr size_t max_kept_bytes = 1 << 20;
  std::string& buffer = thread_scratch();
  if (buffer.capacity() > max_kept_bytes) std::string().swap(buffer);
  buffer.clear();
  return buffer;
}

void check_result_size(size_t bytes) {
  if (bytes <= max_value_bytes) return;
  throw SqlError(SqlState::ProgramLimitExceeded, "requested length too large")
      .with_detail(fmt::format("A value may have at most {} bytes.", max_value_bytes));
}

}  // namespace asofdb
