#include "executor/formats/records/transcoder.h"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

namespace asofdb {
namespace {

struct EncodingNames {
  const char* postgres;
  const char* system;
};

EncodingNames names_of(TextEncoding encoding) {
  constexpr std::array<EncodingNames, 5> names = {{{"UTF8", "UTF-8"},
                                                   {"LATIN1", "ISO-8859-1"},
                                                   {"WIN1252", "CP1252"},
                                                   {"UTF16LE", "UTF-16LE"},
                                                   {"UTF16BE", "UTF-16BE"}}};
  return names.at(static_cast<size_t>(encoding));
}

std::string first_character_in_hex(std::string_view bytes, TextEncoding encoding) {
  std::string hex = fmt::format("0x{:02x}", static_cast<uint8_t>(bytes[0]));
  if (encoding != TextEncoding::Utf8) return hex;
  for (size_t i = 1; i < bytes.size() && (bytes[i] & 0xc0) == 0x80; ++i) {
    hex += fmt::format(" 0x{:02x}", static_cast<uint8_t>(bytes[i]));
  }
  return hex;
}

}  // namespace

Transcoder::Transcoder(TextEncoding from, TextEncoding to)
    : from_(from), to_(to), converter_(iconv_open(names_of(to).system, names_of(from).system)) {
  if (reinterpret_cast<intptr_t>(converter_) == -1) {
    throw unsupported(fmt::format("conversion from {} to {} on this system",
                                  names_of(from).postgres, names_of(to).postgres));
  }
}

Transcoder::~Transcoder() {
  iconv_close(converter_);
}

std::string_view Transcoder::convert(std::string_view bytes) {
  constexpr size_t most_growth = 3;
  pending_ += bytes;
  converted_.resize(pending_.size() * most_growth);
  char* in = pending_.data();
  size_t in_left = pending_.size();
  char* out = converted_.data();
  size_t out_left = converted_.size();
  const bool has_failed =
      iconv(converter_, &in, &in_left, &out, &out_left) == SIZE_MAX && errno == EILSEQ;
  converted_.resize(converted_.size() - out_left);
  if (has_failed) {
    throw SqlError(SqlState::UntranslatableCharacter,
                   "character with byte sequence {} in encoding \"{}\" has no equivalent in "
                   "encoding \"{}\"",
                   first_character_in_hex({in, in_left}, from_), names_of(from_).postgres,
                   names_of(to_).postgres);
  }
  pending_.erase(0, pending_.size() - in_left);
  return converted_;
}

void Transcoder::finish() const {
  if (pending_.empty()) return;
  throw SqlError(SqlState::CharacterNotInRepertoire,
                 "text in encoding \"{}\" ends in mid-character", names_of(from_).postgres);
}

}  // namespace asofdb
