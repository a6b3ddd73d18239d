#include "executor/formats/compression/codecs.h"

#include <archive.h>

#include <algorithm>

#include "common/types/ascii.h"

namespace asofdb {
namespace {

bool marks_zstd(std::string_view start) {
  // pzstd begins with a frame that decoders skip.
  return start.starts_with("\x28\xb5\x2f\xfd") ||
         (start.size() >= 4 && (start[0] & 0xf0) == 0x50 && start.substr(1, 3) == "\x2a\x4d\x18");
}

// Text may begin with "BZh", so the mark of the first block, or of the end, must follow.
bool marks_bzip2(std::string_view start) {
  if (!start.starts_with("BZh") || start.size() < 10) return false;
  return start.substr(4, 6) == "1AY&SY" || start.substr(4, 6) == "\x17\x72\x45\x38\x50\x90";
}

// From the first frame's header (RFC 8878, 3.1.1.1). A single segment is its own window.
uint64_t zstd_window(std::string_view start) {
  constexpr char single_segment = 0x20;
  if (start.size() < 6 || start[0] != '\x28') return 0;
  if ((start[4] & single_segment) != 0) {
    const size_t size_bytes = size_t{1} << (static_cast<uint8_t>(start[4]) >> 6);
    uint64_t size = 0;
    start.substr(5, size_bytes).copy(reinterpret_cast<char*>(&size), size_bytes);
    return size;
  }
  const auto descriptor = static_cast<uint8_t>(start[5]);
  return uint64_t{8U + descriptor % 8} << (7 + descriptor / 8);
}

// From the LZMA2 filter in the first block's header, which follows the stream's 12 bytes.
uint64_t xz_window(std::string_view start) {
  if (start.size() <= 12) return 0;
  // Without the checksum.
  const std::string_view header = start.substr(12, size_t{4} * static_cast<uint8_t>(start[12]));
  const size_t filter = header.rfind("\x21\x01");
  if (filter == std::string_view::npos || filter + 2 >= header.size()) return 0;
  const unsigned bits = header[filter + 2] & 0x3f;
  return uint64_t{2 + bits % 2} << (11 + bits / 2);
}

// The default level would take 94 MB for each export.
int write_lean_xz(archive* writer) {
  const int status = archive_write_add_filter_xz(writer);
  if (status != ARCHIVE_OK) return status;
  return archive_write_set_filter_option(writer, "xz", "compression-level", "2");
}

constexpr FileCodec file_codecs[] = {
    {"gzip", ".gz", [](std::string_view start) { return start.starts_with("\x1f\x8b"); },
     archive_read_support_filter_gzip, archive_write_add_filter_gzip},
    {"zstd", ".zst", marks_zstd, archive_read_support_filter_zstd, archive_write_add_filter_zstd,
     zstd_window},
    {"bzip2", ".bz2", marks_bzip2, archive_read_support_filter_bzip2,
     archive_write_add_filter_bzip2},
    {"xz", ".xz", [](std::string_view start) { return start.starts_with("\xfd\x37zXZ"); },
     archive_read_support_filter_xz, write_lean_xz, xz_window},
    {"zip", ".zip",
     [](std::string_view start) {
       return start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06");
     },
     archive_read_support_format_zip_streamable, archive_write_set_format_zip},
};

template <typename Test>
const FileCodec* find_codec(Test test) {
  const auto* found = std::ranges::find_if(file_codecs, test);
  return found == std::end(file_codecs) ? nullptr : found;
}

}  // namespace

const FileCodec* codec_named(std::string_view name) {
  return find_codec([&](const FileCodec& it) { return ascii::equal_ignoring_case(it.name, name); });
}

const FileCodec* codec_of_path(std::string_view path) {
  const std::string lowered = ascii::lowered(path);
  return find_codec([&](const FileCodec& it) { return lowered.ends_with(it.extension); });
}

const FileCodec* codec_of_contents(std::string_view start) {
  return find_codec([&](const FileCodec& it) { return it.marks(start); });
}

std::string_view uncompressed_path(std::string_view path) {
  if (const FileCodec* codec = codec_of_path(path)) path.remove_suffix(codec->extension.size());
  return path;
}

}  // namespace asofdb
