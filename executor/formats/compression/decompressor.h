#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/error.h"
#include "executor/formats/compression/codecs.h"
#include "executor/formats/compression/gzip_checksums.h"

namespace asofdb {

// The contents of a compressed file: all its members, or the one data file in a zip archive. Input
// that is cut short, fails a checksum or has something else after it throws 22P04. Not thread-safe.
class Decompressor {
 public:
  // Gives the file's next bytes, valid until the next call, and none at its end.
  using ReadStored = std::function<std::string_view()>;

  // `start` are the file's first bytes, which `read_stored` goes on from.
  Decompressor(const FileCodec& codec, std::string path, std::string_view start,
               ReadStored read_stored);
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;

  // Valid until the next call, and empty at the end.
  std::string_view next();
  // How many of the file's bytes those so far have come from.
  uint64_t stored_bytes_used() const;

 private:
  std::string_view next_stored();
  void open_stream();
  void open_zip();
  std::optional<std::string> next_data_file();
  void check_end();
  void check(int status) const;
  SqlError damaged(std::string_view reason) const;

  const FileCodec& codec_;
  std::string path_;
  std::string_view start_;
  ReadStored read_stored_;
  uint64_t stored_bytes_ = 0;
  // What `read_stored_` threw, which cannot pass through the library.
  std::exception_ptr read_failure_;
  std::optional<GzipChecksums> checksums_;
  bool has_ended_ = false;
  std::unique_ptr<archive, int (*)(archive*)> reader_;
};

}  // namespace asofdb
