#include "executor/formats/parquet/compression.h"

#include <brotli/decode.h>
#include <lz4.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <memory>
#include <new>

#include "common/types/bytes.h"

namespace asofdb::parquet {
namespace {

constexpr int gzip_window_bits = MAX_WBITS + 16;

z_stream stream_between(std::string_view in, std::span<char> out) {
  z_stream stream{};
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(in.data()));
  stream.avail_in = in.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  return stream;
}

std::string gzip_page(std::string_view bytes) {
  constexpr size_t header_bytes = 32;
  std::string out(compressBound(bytes.size()) + header_bytes, '\0');
  z_stream stream = stream_between(bytes, out);
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits, 8,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const int status = deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  ASOFDB_CHECK(status == Z_STREAM_END);
  out.resize(stream.total_out);
  return out;
}

bool gunzip_page(std::string_view bytes, std::span<char> out) {
  z_stream stream = stream_between(bytes, out);
  if (inflateInit2(&stream, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  int status = inflate(&stream, Z_FINISH);
  while (status == Z_STREAM_END && stream.avail_in > 0) {
    inflateReset(&stream);
    status = inflate(&stream, Z_FINISH);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END && stream.avail_out == 0;
}

bool unzstd_page(std::string_view bytes, std::span<char> out) {
  // Making a context takes longer than decompressing a small page.
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  return ZSTD_decompressDCtx(context.get(), out.data(), out.size(), bytes.data(), bytes.size()) ==
         out.size();
}

bool unbrotli_page(std::string_view bytes, std::span<char> out) {
  size_t size = out.size();
  return BrotliDecoderDecompress(bytes.size(), reinterpret_cast<const uint8_t*>(bytes.data()),
                                 &size, reinterpret_cast<uint8_t*>(out.data())) ==
             BROTLI_DECODER_RESULT_SUCCESS &&
         size == out.size();
}

// How much of `out` the block fills. Negative if it is damaged.
int unlz4_block(std::string_view bytes, std::span<char> out) {
  return LZ4_decompress_safe(bytes.data(), out.data(), static_cast<int>(bytes.size()),
                             static_cast<int>(out.size()));
}

// Hadoop gives the size of a stretch of output, and then the blocks that fill it, each after its
// own size.
bool unlz4_hadoop_page(std::string_view bytes, std::span<char> out) {
  const auto take_size = [&bytes] {
    if (bytes.size() < sizeof(uint32_t)) return SIZE_MAX;
    return size_t{
        __builtin_bswap32(unaligned::load<uint32_t>(take_bytes(bytes, sizeof(uint32_t))))};
  };
  while (!out.empty()) {
    const size_t stretch_size = take_size();
    if (stretch_size > out.size()) return false;
    for (std::span<char> stretch = out.first(stretch_size); !stretch.empty();) {
      const size_t block_size = take_size();
      if (block_size > bytes.size()) return false;
      const int filled = unlz4_block(take_bytes(bytes, block_size), stretch);
      if (filled < 0) return false;
      stretch = stretch.subspan(filled);
    }
    out = out.subspan(stretch_size);
  }
  return bytes.empty();
}

bool try_decompress(Codec::type codec, std::string_view bytes, std::span<char> out) {
  switch (codec) {
    case Codec::Snappy: {
      size_t size = 0;
      return snappy::GetUncompressedLength(bytes.data(), bytes.size(), &size) &&
             size == out.size() && snappy::RawUncompress(bytes.data(), bytes.size(), out.data());
    }
    case Codec::Gzip: return gunzip_page(bytes, out);
    case Codec::Brotli: return unbrotli_page(bytes, out);
    case Codec::Zstd: return unzstd_page(bytes, out);
    case Codec::Lz4:
      // Some writers meant a bare block by this number, and nothing in the file says which.
      if (unlz4_hadoop_page(bytes, out)) return true;
      [[fallthrough]];
    case Codec::Lz4Raw: return unlz4_block(bytes, out) == std::ssize(out);
    default:
      throw unsupported(codec == Codec::Lzo ? "Parquet compressed with LZO"
                                            : "this Parquet file's compression")
          .with_hint("Write the file with Snappy, gzip, zstd, Brotli or LZ4.");
  }
}

}  // namespace

std::string compress_page(Codec::type codec, std::string_view bytes) {
  if (codec == Codec::None) return std::string(bytes);
  if (codec == Codec::Gzip) return gzip_page(bytes);
  std::string out;
  if (codec == Codec::Snappy) {
    snappy::Compress(bytes.data(), bytes.size(), &out);
    return out;
  }
  out.resize(ZSTD_compressBound(bytes.size()));
  const size_t size =
      ZSTD_compress(out.data(), out.size(), bytes.data(), bytes.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size)) throw std::bad_alloc();
  out.resize(size);
  return out;
}

void decompress_page(Codec::type codec, std::string_view bytes, std::span<char> out) {
  expect_valid(out.empty() || try_decompress(codec, bytes, out), "a page does not decompress");
}

int32_t page_checksum(std::string_view bytes) {
  return static_cast<int32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace asofdb::parquet
