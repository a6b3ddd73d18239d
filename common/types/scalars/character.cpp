#include "common/types/scalars/character.h"

#include <utf8proc.h>

#include <bit>

#include "common/error.h"
#include "common/types/bytes.h"
#include "common/types/scalars/byte_text.h"
#include "common/types/text_form.h"

namespace asofdb {
namespace {

bool continues_character(char byte) {
  return (byte & 0xc0) == 0x80;
}

[[noreturn]] void throw_invalid_utf8(std::string_view rest) {
  const int claimed = std::countl_one(static_cast<uint8_t>(rest[0]));
  std::string bytes;
  for (char byte : rest.substr(0, claimed >= 2 && claimed <= 4 ? claimed : 1)) {
    bytes += fmt::format(" 0x{:02x}", static_cast<uint8_t>(byte));
  }
  throw SqlError(SqlState::CharacterNotInRepertoire,
                 "invalid byte sequence for encoding \"UTF8\":{}", bytes);
}

}  // namespace

void check_utf8(std::string_view text) {
  constexpr uint64_t ones = 0x0101010101010101;
  while (!text.empty()) {
    if (text.size() >= 8) {
      // A byte from 1 to 127 has its top bit clear both as it is and less one.
      const auto word = unaligned::load<uint64_t>(text);
      if (((word | (word - ones)) & ones * 0x80) == 0) {
        text.remove_prefix(8);
        continue;
      }
    }
    utf8proc_int32_t code_point = static_cast<uint8_t>(text[0]);
    const utf8proc_ssize_t size =
        code_point < 0x80 ? 1
                          : utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                             std::ssize(text), &code_point);
    if (size < 0 || code_point == 0) throw_invalid_utf8(text);
    text.remove_prefix(size);
  }
}

void set_characters(VectorBuilder& out, uint32_t row, std::string_view text, Overlong overlong) {
  const Type type = out.type();
  if (type.id == TypeId::Name && text.size() > max_name_bytes) {
    size_t end = max_name_bytes;
    while (continues_character(text[end])) --end;
    return out.set_string(row, text.substr(0, end));
  }
  constexpr int32_t typmod_header = 4;
  if (type.typmod < typmod_header) return out.set_string(row, text);
  size_t room = type.typmod - typmod_header;
  if (type.id != TypeId::Bpchar && text.size() <= room) return out.set_string(row, text);

  size_t end = 0;
  for (; end < text.size() && (room > 0 || continues_character(text[end])); ++end) {
    if (!continues_character(text[end])) --room;
  }
  if (overlong == Overlong::Fail && without_trailing_blanks(text).size() > end) {
    throw SqlError(SqlState::StringDataRightTruncation, "value too long for type {}",
                   type.declaration());
  }
  if (type.id != TypeId::Bpchar || room == 0) return out.set_string(row, text.substr(0, end));
  auto* padded = reinterpret_cast<char*>(out.arena().allocate(end + room));
  std::fill_n(std::copy_n(text.begin(), end, padded), room, ' ');
  out.set(row, StringRef({padded, end + room}));
}

int8_t parse_internal_char(std::string_view text) {
  if (text.size() == 4) {
    if (const auto byte = read_octal_escape(text)) return static_cast<int8_t>(*byte);
  }
  return static_cast<int8_t>(text.empty() ? '\0' : text[0]);
}

void append_internal_char(int8_t value, std::string& out) {
  if (value < 0) append_octal_escape(static_cast<char>(value), out);
  if (value > 0) out += static_cast<char>(value);
}

}  // namespace asofdb
