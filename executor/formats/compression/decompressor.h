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
// that is cut short, fails a checksum or has something else after it throws 22P04, and a
// compression bomb 54000 or 53200. Not thread-safe.
class Decompressor {
 public:
  // Gives the file's next bytes, valid until the next call, and none at its end.
  using ReadStored = std::function<std::string_view()>;

  // `start` are the file's first bytes, which `read_stored` goes on from.
  Decompressor(const FileCodec& codec, std::string path, std::string_view start,
               ReadStored read_stored);
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor();

  // Valid until the next call, and empty at the end.
  std::string_view next();
  // How many of the file's bytes those so far have come from.
  uint64_t stored_bytes_used() const;

 private:
  std::string_view next_stored();
  void open_stream();
  void open_zip();
  std::optional<std::string> next_data_file();
  void charge_window(size_t output_bytes);
  void refuse_endless_filler(std::string_view output);
  void check_end();
  void check(int status) const;
  SqlError damaged(std::string_view reason) const;

  const FileCodec& codec_;
  std::string path_;
  std::string_view start_;
  ReadStored read_stored_;
  uint64_t stored_bytes_ = 0;
  // The library's window takes memory only as the output fills it.
  uint64_t unfilled_window_bytes_;
  size_t charged_bytes_ = 0;
  uint64_t filler_bytes_ = 0;
  // What `read_stored_` threw, which cannot pass through the library.
  std::exception_ptr read_failure_;
  std::optional<GzipChecksums> checksums_;
  bool has_ended_ = false;
  std::unique_ptr<archive, int (*)(archive*)> reader_;
};

}  // namespace asofdb
