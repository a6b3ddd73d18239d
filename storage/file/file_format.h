#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>

#include "common/error.h"

// What all files of a data directory have in common. docs/storage.md gives the formats.
namespace asofdb {

static_assert(std::endian::native == std::endian::little, "files hold little-endian numbers");

constexpr uint32_t storage_format_version = 2;

enum class FileKind : uint8_t { Manifest, Log, Block, Index };

// The kind's magic number and the format version.
constexpr size_t file_header_bytes = 12;
std::string file_header(FileKind kind);
// Returns the version. Throws 0A000 if the bytes start with a newer version's header, and XX001 if
// with none.
uint32_t check_file_header(FileKind kind, std::string_view bytes, const std::string& path);

// The header, the payload and a checksum of both.
constexpr size_t envelope_bytes = file_header_bytes + sizeof(uint64_t);
std::string wrap_in_envelope(FileKind kind, std::string_view payload);
std::string_view open_envelope(FileKind kind, std::string_view bytes, const std::string& path);

uint64_t file_checksum(std::string_view bytes, uint64_t seed = 0);

// XX001, naming the file. `problem` is a sentence.
SqlError damaged_file(const std::string& path, std::string problem);
bool is_damage(const std::exception_ptr& failure);
// Calls `apply` for something that was read from the file, and reports a failure as damage to it.
// `what` starts a sentence.
void blame_file(const std::string& path, std::string_view what, const std::function<void()>& apply);

template <typename T>
void append_number(std::string& bytes, T number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof(T));
}

template <typename T>
T number_at(std::string_view bytes, size_t offset) {
  T number;
  std::memcpy(&number, bytes.data() + offset, sizeof(T));
  return number;
}

}  // namespace asofdb
