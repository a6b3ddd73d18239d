#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "storage/encoding/column_codec.h"

namespace asofdb::encoding {

// Plain, Lz4 or Zstd, from a trial on the start of the text.
Encoding choose_compression(std::string_view text, std::optional<Encoding> forced);

PodArray<char> compress_text(Encoding encoding, std::string_view text, MemoryPool* pool);

// A check to make before allocating `size` bytes on the word of bytes that may be damaged.
bool may_decompress_to(Encoding encoding, std::string_view compressed, size_t size);
// Throws XX001 unless the text fills `out` exactly.
void decompress_text(Encoding encoding, std::string_view compressed, std::span<char> out);

}  // namespace asofdb::encoding
