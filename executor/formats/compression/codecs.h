#pragma once

#include <cstdint>
#include <string_view>

struct archive;

// The ways in which a whole file may be compressed. libarchive does the work for all of them.
namespace asofdb {

struct FileCodec {
  std::string_view name;
  std::string_view extension;
  // Whether a file that starts with these bytes has this compression.
  bool (*marks)(std::string_view start);
  int (*enable_reading)(archive*);
  int (*enable_writing)(archive*);
  // How much of its output the decoder keeps, for a file with this start. Null if always little.
  uint64_t (*window_bytes)(std::string_view start) = nullptr;

  bool is_zip() const { return name == "zip"; }
};

// Each gives null if there is none. Case does not matter in a name or path.
const FileCodec* codec_named(std::string_view name);
const FileCodec* codec_of_path(std::string_view path);
const FileCodec* codec_of_contents(std::string_view start);

// The path without the extension of its compression.
std::string_view uncompressed_path(std::string_view path);

}  // namespace asofdb
