#include "executor/formats/compression/decompressor.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <filesystem>
#include <new>
#include <utility>

#include "common/memory/heap.h"
#include "executor/formats/compression/utf8_locale.h"
#include "executor/formats/file_names.h"

namespace asofdb {
namespace {

bool is_data_file(archive_entry* entry, const std::filesystem::path& name) {
  if (archive_entry_filetype(entry) != AE_IFREG) return false;
  const std::string file = name.filename();
  return !file.starts_with('.') && (file.starts_with('_') || !is_companion(file));
}

// The first file of Excel's and OpenDocument's.
bool is_part_of_workbook(const std::filesystem::path& name) {
  return name == "mimetype" || name.extension() == ".xml" || name.extension() == ".rels";
}

}  // namespace

Decompressor::Decompressor(const FileCodec& codec, std::string path, std::string_view start,
                           ReadStored read_stored)
    : codec_(codec),
      path_(std::move(path)),
      start_(start),
      read_stored_(std::move(read_stored)),
      unfilled_window_bytes_(codec.window_bytes != nullptr ? codec.window_bytes(start) : 0),
      reader_(archive_read_new(), archive_read_free) {
  if (!reader_) throw std::bad_alloc();
  if (codec.name == "gzip") checksums_.emplace();
  check(codec.enable_reading(reader_.get()));
  if (!codec.is_zip()) {
    check(archive_read_support_format_raw(reader_.get()));
    check(archive_read_support_format_empty(reader_.get()));
  }
  const auto read = [](archive*, void* data, const void** out) -> la_ssize_t {
    Decompressor& self = *static_cast<Decompressor*>(data);
    try {
      const std::string_view bytes = self.next_stored();
      *out = bytes.data();
      return std::ssize(bytes);
    } catch (...) {
      self.read_failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  check(archive_read_open(reader_.get(), this, nullptr, read, nullptr));
  codec.is_zip() ? open_zip() : open_stream();
}

Decompressor::~Decompressor() {
  release_watched(charged_bytes_);
}

std::string_view Decompressor::next() {
  while (!has_ended_) {
    const void* data = nullptr;
    size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(reader_.get(), &data, &size, &offset);
    if (status == ARCHIVE_EOF) {
      check_end();
      break;
    }
    check(status);
    const std::string_view bytes(static_cast<const char*>(data), size);
    if (checksums_) checksums_->add_contents(bytes);
    charge_window(size);
    refuse_endless_filler(bytes);
    if (!bytes.empty()) return bytes;
  }
  return {};
}

void Decompressor::charge_window(size_t output_bytes) {
  const size_t filled = std::min<uint64_t>(output_bytes, unfilled_window_bytes_);
  if (filled == 0) return;
  unfilled_window_bytes_ -= filled;
  const HeapWatch watch;
  if (charge_if_watched(filled)) charged_bytes_ += filled;
}

// Lines with no values take no memory, so nothing else would end them.
void Decompressor::refuse_endless_filler(std::string_view output) {
  constexpr uint64_t max_filler_bytes = uint64_t{32} << 20;
  const bool is_filler = output.find_first_not_of("\n\r\t ,;|#") == std::string_view::npos;
  filler_bytes_ = is_filler ? filler_bytes_ + output.size() : 0;
  if (filler_bytes_ <= max_filler_bytes) return;
  throw SqlError(SqlState::ProgramLimitExceeded,
                 "compressed file \"{}\" has more than {} MB in a row with no value", path_,
                 max_filler_bytes >> 20)
      .with_hint("If that is intended, decompress the file first.");
}

uint64_t Decompressor::stored_bytes_used() const {
  return has_ended_ ? stored_bytes_ : archive_filter_bytes(reader_.get(), -1);
}

std::string_view Decompressor::next_stored() {
  const std::string_view bytes = start_.empty() ? read_stored_() : std::exchange(start_, {});
  stored_bytes_ += bytes.size();
  if (checksums_) {
    checksums_->add_stored(bytes);
    if (checksums_->is_hopeless()) throw damaged("a checksum does not match");
  }
  return bytes;
}

void Decompressor::open_stream() {
  // The file itself counts as one.
  const int layers = archive_filter_count(reader_.get());
  if (layers != 2) throw damaged(layers < 2 ? "its header is damaged" : "it is compressed twice");
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(reader_.get(), &entry);
  status == ARCHIVE_EOF ? check_end() : check(status);
}

void Decompressor::open_zip() {
  const std::optional<std::string> name = next_data_file();
  has_ended_ = !name;
  if (name && is_part_of_workbook(*name)) {
    throw SqlError(SqlState::BadCopyFileFormat, "file \"{}\" is a workbook", path_)
        .with_hint("Save it as CSV.");
  }
}

std::optional<std::string> Decompressor::next_data_file() {
  const Utf8Locale locale;
  while (true) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader_.get(), &entry);
    if (status == ARCHIVE_EOF) return std::nullopt;
    // A warning is about a name in some other encoding.
    check(status == ARCHIVE_WARN ? ARCHIVE_OK : status);
    const char* spelled = archive_entry_pathname(entry);
    std::string name = spelled != nullptr ? spelled : "?";
    if (is_data_file(entry, name)) return name;
  }
}

void Decompressor::check_end() {
  check(ARCHIVE_OK);
  if (codec_.is_zip()) {
    if (next_data_file()) {
      throw SqlError(SqlState::FeatureNotSupported, "zip archive \"{}\" holds more than one file",
                     path_)
          .with_hint("Extract it, and read the folder.");
    }
  } else if (stored_bytes_used() != stored_bytes_ || !next_stored().empty()) {
    // The library stops without a word at a member whose header is damaged.
    throw damaged("it goes on after its last whole member");
  }
  if (checksums_ && !checksums_->finish()) throw damaged("a checksum does not match");
  has_ended_ = true;
}

void Decompressor::check(int status) const {
  if (read_failure_) std::rethrow_exception(read_failure_);
  if (status == ARCHIVE_OK) return;
  const char* reason = archive_error_string(reader_.get());
  throw damaged(reason != nullptr ? reason : "it ends too soon");
}

SqlError Decompressor::damaged(std::string_view reason) const {
  return {SqlState::BadCopyFileFormat, "could not decompress {} file \"{}\": {}", codec_.name,
          path_, reason};
}

}  // namespace asofdb
