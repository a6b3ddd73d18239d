#include "executor/formats/records/transcoder.h"

#include <iconv.h>

#include <cerrno>
#include <cstdint>

#include "common/error.h"

namespace asofdb {
namespace {

std::string first_character_in_hex(std::string_view bytes, const Charset& encoding) {
  std::string hex = fmt::format("0x{:02x}", static_cast<uint8_t>(bytes[0]));
  if (!encoding.is_utf8()) return hex;
  for (size_t i = 1; i < bytes.size() && (bytes[i] & 0xc0) == 0x80; ++i) {
    hex += fmt::format(" 0x{:02x}", static_cast<uint8_t>(bytes[i]));
  }
  return hex;
}

}  // namespace

Transcoder::Transcoder(Charset from, Charset to)
    : from_(std::move(from)),
      to_(std::move(to)),
      converter_(iconv_open(to_.iconv_name().c_str(), from_.iconv_name().c_str())) {
  if (reinterpret_cast<intptr_t>(converter_) == -1) {
    throw unsupported(fmt::format("conversion from {} to {} on this system", from_.name, to_.name));
  }
}

Transcoder::~Transcoder() {
  iconv_close(converter_);
}

std::string_view Transcoder::convert(std::string_view bytes) {
  const bool is_end = bytes.empty();
  pending_ += bytes;
  converted_.clear();
  char* in = pending_.data();
  size_t in_left = pending_.size();
  int failure = E2BIG;
  while (failure == E2BIG) {
    size_t out_left = 2 * in_left + 64;
    converted_.resize(converted_.size() + out_left);
    char* out = converted_.data() + converted_.size() - out_left;
    // With no input, iconv gives up a letter that it has held back for a possible accent.
    const size_t result = iconv(converter_, is_end ? nullptr : &in, &in_left, &out, &out_left);
    failure = result == SIZE_MAX ? errno : 0;
    converted_.resize(converted_.size() - out_left);
  }
  if (failure == EILSEQ) {
    throw SqlError(SqlState::UntranslatableCharacter,
                   "character with byte sequence {} in encoding \"{}\" has no equivalent in "
                   "encoding \"{}\"",
                   first_character_in_hex({in, in_left}, from_), from_.name, to_.name);
  }
  if (is_end && in_left > 0) {
    throw SqlError(SqlState::CharacterNotInRepertoire,
                   "text in encoding \"{}\" ends in mid-character", from_.name);
  }
  pending_.erase(0, pending_.size() - in_left);
  return converted_;
}

}  // namespace asofdb
