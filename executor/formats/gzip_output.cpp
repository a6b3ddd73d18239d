#include "executor/formats/gzip_output.h"

#include <zlib.h>

#include <string>

namespace asofdb {
namespace {

class GzipOutput final : public ByteOutput {
 public:
  GzipOutput(std::unique_ptr<ByteOutput> output, Scheduler& scheduler)
      : output_(std::move(output)), scheduler_(scheduler), buffer_(piece_bytes, '\0') {
    constexpr int gzip_window_bits = MAX_WBITS + 16;
    constexpr int default_memory_level = 8;
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits,
                     default_memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  GzipOutput(const GzipOutput&) = delete;
  GzipOutput& operator=(const GzipOutput&) = delete;
  ~GzipOutput() override { deflateEnd(&stream_); }

  Task<void> write(std::string_view bytes) override {
    for (size_t at = 0; at < bytes.size(); at += piece_bytes) {
      co_await compress_piece(bytes.substr(at, piece_bytes), Z_NO_FLUSH);
    }
  }

  Task<void> close() override {
    co_await compress_piece({}, Z_FINISH);
    co_await output_->close();
  }

 private:
  static constexpr size_t piece_bytes = size_t{256} << 10;

  Task<void> compress_piece(std::string_view bytes, int flush) {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream_.avail_in = bytes.size();
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
      stream_.avail_out = buffer_.size();
      co_await run_blocking(scheduler_, [this, flush] { deflate(&stream_, flush); });
      co_await output_->write({buffer_.data(), buffer_.size() - stream_.avail_out});
    } while (stream_.avail_out == 0);
  }

  std::unique_ptr<ByteOutput> output_;
  Scheduler& scheduler_;
  z_stream stream_{};
  std::string buffer_;
};

}  // namespace

std::unique_ptr<ByteOutput> gzipped(std::unique_ptr<ByteOutput> output, Scheduler& scheduler) {
  return std::make_unique<GzipOutput>(std::move(output), scheduler);
}

}  // namespace asofdb
