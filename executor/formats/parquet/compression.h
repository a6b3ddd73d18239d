#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "executor/formats/parquet/metadata.h"

namespace asofdb::parquet {

// For None, Snappy, Gzip and Zstd.
std::string compress_page(Codec::type codec, std::string_view bytes);
// Throws unless the page fills `out` exactly.
void decompress_page(Codec::type codec, std::string_view bytes, std::span<char> out);

int32_t page_checksum(std::string_view bytes);

}  // namespace asofdb::parquet
