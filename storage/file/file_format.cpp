#include "storage/file/file_format.h"

#include <xxhash.h>

namespace asofdb {
namespace {

constexpr size_t magic_bytes = 8;

std::string_view magic_of(FileKind kind) {
  switch (kind) {
    case FileKind::Manifest: return "ASOFDB.M";
    case FileKind::Log: return "ASOFDB.L";
    case FileKind::Block: return "ASOFDB.B";
    case FileKind::Index: return "ASOFDB.I";
  }
  ASOFDB_UNREACHABLE();
}

}  // namespace

std::string file_header(FileKind kind) {
  std::string header(magic_of(kind));
  append_number(header, storage_format_version);
  return header;
}

uint32_t check_file_header(FileKind kind, std::string_view bytes, const std::string& path) {
  if (bytes.size() < file_header_bytes || !bytes.starts_with(magic_of(kind))) {
    throw damaged_file(path, "It does not start with the expected magic number.");
  }
  const auto version = number_at<uint32_t>(bytes, magic_bytes);
  if (version == 0) throw damaged_file(path, "It has no format version.");
  if (version > storage_format_version) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "file \"{}\" has format version {}, and this release reads up to version {}",
                   path, version, storage_format_version)
        .with_hint("Use the release of AsofDB that wrote it, or a later one.");
  }
  return version;
}

std::string wrap_in_envelope(FileKind kind, std::string_view payload) {
  std::string bytes = file_header(kind);
  bytes += payload;
  append_number(bytes, file_checksum(bytes));
  return bytes;
}

std::string_view open_envelope(FileKind kind, std::string_view bytes, const std::string& path) {
  check_file_header(kind, bytes, path);
  if (bytes.size() < envelope_bytes) throw damaged_file(path, "It is cut short.");
  const std::string_view covered = bytes.substr(0, bytes.size() - sizeof(uint64_t));
  if (file_checksum(covered) != number_at<uint64_t>(bytes, covered.size())) {
    throw damaged_file(path, "Its checksum does not match.");
  }
  return covered.substr(file_header_bytes);
}

uint64_t file_checksum(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

SqlError damaged_file(const std::string& path, std::string problem) {
  return SqlError(SqlState::DataCorrupted, "file \"{}\" is damaged", path)
      .with_detail(std::move(problem))
      .with_hint("Restore the data directory from a backup.");
}

bool is_damage(const std::exception_ptr& failure) {
  return to_sql_error(failure).state() == SqlState::DataCorrupted;
}

void blame_file(const std::string& path, std::string_view what,
                const std::function<void()>& apply) {
  try {
    apply();
  } catch (const SqlError& error) {
    const SqlState state = error.state();
    if (state == SqlState::OutOfMemory || state == SqlState::FeatureNotSupported) throw;
    throw damaged_file(path, fmt::format("{} cannot be applied: {}.", what, error.message()));
  }
}

}  // namespace asofdb
