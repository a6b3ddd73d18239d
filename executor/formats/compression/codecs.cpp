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

// The default level would take 94 MB for each export.
int write_lean_xz(archive* writer) {
  const int status = archive_write_add_filter_xz(writer);
  if (status != ARCHIVE_OK) return status;
  return archive_write_set_filter_option(writer, "xz", "compression-level", "2");
}

constexpr FileCodec file_codecs[] = {
    {"gzip", ".gz", [](std::string_view start) { return start.starts_with("\x1f\x8b"); },
     archive_read_support_filter_gzip, archive_write_add_filter_gzip},
    {"zstd", ".zst", marks_zstd, archive_read_support_filter_zstd, archive_write_add_filter_zstd},
    {"bzip2", ".bz2", marks_bzip2, archive_read_support_filter_bzip2,
     archive_write_add_filter_bzip2},
    {"xz", ".xz", [](std::string_view start) { return start.starts_with("\xfd\x37zXZ"); },
     archive_read_support_filter_xz, write_lean_xz},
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
