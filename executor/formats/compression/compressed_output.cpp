#include "executor/formats/compression/compressed_output.h"

#include <archive.h>
#include <archive_entry.h>

#include <ctime>
#include <new>

#include "common/error.h"
#include "executor/formats/compression/utf8_locale.h"

namespace asofdb {
namespace {

class CompressedOutput final : public ByteOutput {
 public:
  CompressedOutput(std::unique_ptr<ByteOutput> output, const FileCodec& codec,
                   const std::string& name, Scheduler& scheduler)
      : output_(std::move(output)), scheduler_(scheduler) {
    if (!writer_) throw std::bad_alloc();
    if (!codec.is_zip()) check(archive_write_set_format_raw(writer_.get()));
    check(codec.enable_writing(writer_.get()));
    check(archive_write_set_bytes_per_block(writer_.get(), 0));  // no padding
    check(archive_write_open(writer_.get(), &pending_, nullptr, append_to_string, nullptr));
    begin_entry(name);
  }

  Task<void> write(std::string_view bytes) override {
    constexpr size_t piece_bytes = size_t{256} << 10;
    for (size_t at = 0; at < bytes.size(); at += piece_bytes) {
      const std::string_view piece = bytes.substr(at, piece_bytes);
      co_await run_blocking(scheduler_, [this, piece] {
        if (archive_write_data(writer_.get(), piece.data(), piece.size()) < 0) check(ARCHIVE_FATAL);
      });
      co_await pass_on();
    }
  }

  Task<void> close() override {
    co_await run_blocking(scheduler_, [this] { check(archive_write_close(writer_.get())); });
    co_await pass_on();
    co_await output_->close();
  }

 private:
  static la_ssize_t append_to_string(archive*, void* text, const void* bytes, size_t size) {
    try {
      static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
      return static_cast<la_ssize_t>(size);
    } catch (const std::bad_alloc&) {
      return ARCHIVE_FATAL;
    }
  }

  void begin_entry(const std::string& name) {
    const Utf8Locale locale;
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    if (!entry) throw std::bad_alloc();
    archive_entry_copy_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_mtime(entry.get(), std::time(nullptr), 0);
    check(archive_write_header(writer_.get(), entry.get()));
  }

  Task<void> pass_on() {
    if (!pending_.empty()) co_await output_->write(pending_);
    pending_.clear();
  }

  void check(int status) const {
    if (status == ARCHIVE_OK) return;
    const char* reason = archive_error_string(writer_.get());
    throw SqlError(SqlState::IoError, "could not compress: {}",
                   reason != nullptr ? reason : "out of memory");
  }

  std::unique_ptr<ByteOutput> output_;
  Scheduler& scheduler_;
  // Outlives the writer, which flushes into it when it is freed.
  std::string pending_;
  std::unique_ptr<archive, int (*)(archive*)> writer_{archive_write_new(), archive_write_free};
};

}  // namespace

std::unique_ptr<ByteOutput> compressed(std::unique_ptr<ByteOutput> output, const FileCodec& codec,
                                       const std::string& name, Scheduler& scheduler) {
  return std::make_unique<CompressedOutput>(std::move(output), codec, name, scheduler);
}

}  // namespace asofdb
