#include "storage/encoding/text_compression.h"

#include <lz4.h>
#include <zstd.h>

#include <new>

#include "storage/encoding/byte_io.h"

namespace asofdb::encoding {
namespace {

constexpr int zstd_level = 1;
constexpr size_t max_lz4_bytes = LZ4_MAX_INPUT_SIZE;
constexpr size_t max_lz4_ratio = 256;

}  // namespace

// Each step from plain to LZ4 to zstd reads more slowly, so each must save a fifth.
Encoding choose_compression(std::string_view text, std::optional<Encoding> forced) {
  constexpr size_t least_bytes = 1024;
  constexpr size_t sample_bytes = size_t{32} << 10;
  if (text.empty() || forced == Encoding::Plain) return Encoding::Plain;
  if (forced == Encoding::Zstd || text.size() > max_lz4_bytes) return Encoding::Zstd;
  if (forced == Encoding::Lz4) return Encoding::Lz4;
  if (text.size() < least_bytes) return Encoding::Plain;
  const std::string_view sample = text.substr(0, sample_bytes);
  Encoding best = Encoding::Plain;
  size_t best_size = sample.size();
  for (const Encoding encoding : {Encoding::Lz4, Encoding::Zstd}) {
    const size_t size = compress_text(encoding, sample, nullptr).size();
    if (size * 5 > best_size * 4) continue;
    best = encoding;
    best_size = size;
  }
  return best;
}

PodArray<char> compress_text(Encoding encoding, std::string_view text, MemoryPool* pool) {
  if (encoding == Encoding::Lz4) {
    PodArray<char> out(pool, LZ4_COMPRESSBOUND(text.size()));
    out.resize(LZ4_compress_default(text.data(), out.data(), static_cast<int>(text.size()),
                                    static_cast<int>(out.size())));
    ASOFDB_CHECK(!out.empty());
    return out;
  }
  PodArray<char> out(pool, ZSTD_compressBound(text.size()));
  const size_t size = ZSTD_compress(out.data(), out.size(), text.data(), text.size(), zstd_level);
  // With room for the worst case, only its own allocation can fail.
  if (ZSTD_isError(size)) throw std::bad_alloc();
  out.resize(size);
  return out;
}

bool may_decompress_to(Encoding encoding, std::string_view compressed, size_t size) {
  if (encoding == Encoding::Zstd) {
    return ZSTD_getFrameContentSize(compressed.data(), compressed.size()) == size;
  }
  return size <= max_lz4_bytes && size / max_lz4_ratio <= compressed.size() &&
         compressed.size() <= LZ4_COMPRESSBOUND(size);
}

void decompress_text(Encoding encoding, std::string_view compressed, std::span<char> out) {
  const size_t size =
      encoding == Encoding::Zstd
          ? ZSTD_decompress(out.data(), out.size(), compressed.data(), compressed.size())
          : LZ4_decompress_safe(compressed.data(), out.data(), static_cast<int>(compressed.size()),
                                static_cast<int>(out.size()));
  expect_intact(size == out.size(), "its text does not decompress");
}

}  // namespace asofdb::encoding
