#include "storage/log/log_file.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <optional>

namespace asofdb {
namespace {

// A frame is this header and then its record:
//   u64 checksum of the next three   u32 record size   u64 synced offset   u64 record checksum
// The first checksum is seeded with the frame's position, so bytes that merely look like a frame,
// inside a user's value, do not pass for one.
constexpr size_t frame_size_at = 8;
constexpr size_t frame_synced_at = 12;
constexpr size_t frame_checksum_at = 20;
constexpr size_t frame_header_bytes = 28;

// A sync is cheaper when the file's size has not changed, so it grows by steps.
constexpr uint64_t min_growth_bytes = uint64_t{4} << 10;
constexpr uint64_t max_growth_bytes = uint64_t{1} << 20;

constexpr uint64_t read_window_bytes = uint64_t{256} << 10;

uint64_t frame_seed(LogPosition position) {
  return position.file << 40 ^ position.offset;
}

void append_frame(std::string& group, std::string_view record, LogPosition group_start) {
  std::string header;
  append_number(header, static_cast<uint32_t>(record.size()));
  append_number(header, group_start.offset);
  append_number(header, file_checksum(record));
  const LogPosition position{group_start.file, group_start.offset + group.size()};
  append_number(group, file_checksum(header, frame_seed(position)));
  group += header;
  group += record;
}

class LogFile {
 public:
  LogFile(const DataDirectory& directory, uint64_t number)
      : path_(directory.path_of(FileKind::Log, number)), number_(number) {
    if (!directory.files().exists(path_)) throw damaged_file(path_, "It is missing.");
    file_ = directory.files().open(path_, OpenMode::Read);
    size_ = file_->size();
    const std::string_view header =
        open_envelope(FileKind::Log, bytes_at(0, log_header_bytes), path_);
    if (header.size() != 2 * sizeof(uint64_t) || number_at<uint64_t>(header, 0) != number) {
      throw damaged_file(path_, "Its header is that of another file.");
    }
    previous_end_ = number_at<uint64_t>(header, sizeof(uint64_t));
  }

  const std::string& path() const { return path_; }
  uint64_t number() const { return number_; }
  uint64_t previous_end() const { return previous_end_; }

  // Returns where the records end.
  uint64_t replay(const std::function<void(std::string_view)>& apply) {
    uint64_t offset = log_header_bytes;
    while (const auto record = record_at(offset)) {
      blame_file(path_, fmt::format("The record at offset {}", offset), [&] { apply(*record); });
      offset += frame_header_bytes + record->size();
    }
    if (was_synced_past(offset)) throw unreadable_at(offset);
    return offset;
  }

  // Where the zeros at its end begin.
  uint64_t written_end() {
    for (uint64_t end = size_; !written_end_;) {
      const uint64_t begin = end - std::min(end, read_window_bytes);
      read_window(begin, end - begin);
      const size_t last = window_.find_last_not_of('\0');
      if (last != std::string::npos || begin == 0) written_end_ = begin + last + 1;
      end = begin;
    }
    return *written_end_;
  }

  SqlError unreadable_at(uint64_t offset) const {
    return damaged_file(path_, fmt::format("The record at offset {} is unreadable.", offset));
  }

 private:
  void read_window(uint64_t offset, uint64_t count) {
    window_.assign(count, '\0');
    window_.resize(file_->read(offset, std::as_writable_bytes(std::span(window_))));
    window_offset_ = offset;
  }

  // Fewer at the end of the file. They are valid until the next read.
  std::string_view bytes_at(uint64_t offset, uint64_t count) {
    const uint64_t left = size_ - std::min(size_, offset);
    count = std::min(count, left);
    if (offset < window_offset_ || offset + count > window_offset_ + window_.size()) {
      read_window(offset, std::clamp(read_window_bytes, count, left));
    }
    return std::string_view(window_).substr(offset - window_offset_, count);
  }

  // How much of the file was durable when the frame at `offset` was written, if there is one.
  std::optional<uint64_t> synced_offset_at(uint64_t offset) {
    const std::string_view header = bytes_at(offset, frame_header_bytes);
    if (header.size() < frame_header_bytes) return std::nullopt;
    const auto synced = number_at<uint64_t>(header, frame_synced_at);
    if (synced < log_header_bytes || synced > offset) return std::nullopt;
    const uint64_t checksum =
        file_checksum(header.substr(frame_size_at), frame_seed({number_, offset}));
    if (checksum != number_at<uint64_t>(header, 0)) return std::nullopt;
    return synced;
  }

  std::optional<std::string_view> record_at(uint64_t offset) {
    if (!synced_offset_at(offset)) return std::nullopt;
    const std::string_view header = bytes_at(offset, frame_header_bytes);
    const auto size = number_at<uint32_t>(header, frame_size_at);
    const auto checksum = number_at<uint64_t>(header, frame_checksum_at);
    const std::string_view record = bytes_at(offset + frame_header_bytes, size);
    if (record.size() != size || file_checksum(record) != checksum) return std::nullopt;
    return record;
  }

  // A crash tears only the last group, so a later one proves that these bytes were once whole.
  bool was_synced_past(uint64_t offset) {
    for (uint64_t later = offset + 1; later < written_end(); ++later) {
      if (synced_offset_at(later).value_or(0) > offset) return true;
    }
    return false;
  }

  std::string path_;
  uint64_t number_;
  std::unique_ptr<File> file_;
  uint64_t size_ = 0;
  uint64_t previous_end_ = 0;
  std::optional<uint64_t> written_end_;
  std::string window_;
  uint64_t window_offset_ = 0;
};

bool is_of_this_format(File& file) {
  std::string header(file_header_bytes, '\0');
  file.read(0, std::as_writable_bytes(std::span(header)));
  return header == file_header(FileKind::Log);
}

void require_reaches_end_mark(const DataDirectory& directory, LogPosition end) {
  const std::optional<LogPosition> mark = read_end_mark(directory);
  if (!mark || end >= *mark) return;
  throw damaged_file(
      directory.path_of(FileKind::Log, mark->file),
      mark->file > end.file
          ? "It is missing, with the commits that it held."
          : fmt::format("Its commits from offset {} to {} are lost.", end.offset, mark->offset))
      .with_hint(fmt::format("Restore a backup, or remove \"{}\" to go on without those commits.",
                             directory.end_mark_path()));
}

}  // namespace

LogPosition read_log(const DataDirectory& directory, uint64_t first_file,
                     const std::function<void(std::string_view record)>& replay) {
  const std::vector<uint64_t> numbers = directory.numbers_of(FileKind::Log);
  const uint64_t last_file = std::max(first_file, numbers.empty() ? 0 : numbers.back());
  LogFile file(directory, first_file);
  while (true) {
    const uint64_t end = file.replay(replay);
    if (file.number() == last_file) {
      require_reaches_end_mark(directory, {last_file, end});
      if (file.written_end() > end) {
        spdlog::warn("the log \"{}\" has a torn end: all from offset {} is left out", file.path(),
                     end);
      }
      return {last_file, end};
    }
    LogFile next(directory, file.number() + 1);
    if (next.previous_end() != end) throw file.unreadable_at(end);
    file = std::move(next);
  }
}

void require_no_commit_dropped(const DataDirectory& directory, LogPosition end) {
  if (read_end_mark(directory)) return;
  LogFile file(directory, end.file);
  if (file.written_end() <= end.offset) return;
  throw damaged_file(
      file.path(),
      fmt::format("Its end is torn at offset {}, and may have held commits.", end.offset));
}

LogPosition create_log_file(DataDirectory& directory, LogPosition previous,
                            uint64_t reserve_bytes) {
  const uint64_t number = previous.file + 1;
  std::string header;
  append_number(header, number);
  append_number(header, previous.offset);
  const std::string path = directory.path_of(FileKind::Log, number);
  directory.prepare(path, [&](File& file) {
    file.write(0, wrap_in_envelope(FileKind::Log, header) + std::string(reserve_bytes, '\0'));
  });
  directory.publish(path);
  return {number, log_header_bytes};
}

LogWriter::LogWriter(DataDirectory& directory, LogPosition end, uint64_t reserve_bytes)
    : directory_(directory),
      end_(end),
      reserve_bytes_(reserve_bytes),
      file_(directory.files().open(directory.path_of(FileKind::Log, end.file), OpenMode::Update)),
      file_size_(file_->size()) {
  discard_after_end();
  directory_.require_writable();
  end_mark_.write(end_);
  try {
    extend(end_.offset, end_.offset + reserve_bytes_);
  } catch (const SqlError&) {
    if (!directory_.note_failure(std::current_exception())) throw;
  }
}

void LogWriter::append(std::span<const std::string_view> records, ReserveUse use) {
  directory_.require_writable();
  std::string group;
  for (const std::string_view record : records) append_frame(group, record, end_);
  const uint64_t group_end = end_.offset + group.size();
  const uint64_t kept = use == ReserveUse::None   ? reserve_bytes_
                        : use == ReserveUse::Half ? reserve_bytes_ / 2
                                                  : 0;
  const uint64_t old_size = file_size_;
  extend(group_end, group_end + kept);
  try {
    file_->write(end_.offset, group);
  } catch (...) {
    file_size_ = old_size;
    discard_after_end();
    throw;
  }
  file_size_ = std::max(file_size_, group_end);
  if (const uint64_t needed = group_end + reserve_bytes_; needed > old_size) {
    try {
      extend(file_size_, needed);
      try_to_extend(needed + std::clamp(group_end, min_growth_bytes, max_growth_bytes));
    } catch (const SqlError&) {
      directory_.note_failure(std::current_exception());  // the records did fit
    }
  }
  directory_.sync(*file_);
  end_.offset = group_end;
  end_mark_.write(end_);
}

void LogWriter::start_next_file(bool lends_reserve) {
  if (lends_reserve) truncate(end_.offset);
  if (end_.offset == log_header_bytes && is_of_this_format(*file_)) return;
  const uint64_t reserved = lends_reserve ? 0 : reserve_bytes_;
  const LogPosition start = create_log_file(directory_, end_, reserved);
  try {
    truncate(end_.offset);
    file_ =
        directory_.files().open(directory_.path_of(FileKind::Log, start.file), OpenMode::Update);
  } catch (const SqlError& error) {
    // The new header records where the old file ends, so that one can take no more.
    directory_.stop_writes(error);
    throw;
  }
  end_ = start;
  file_size_ = start.offset + reserved;
}

bool LogWriter::restore_reserve() {
  return !directory_.is_stopped() && try_to_extend(end_.offset + reserve_bytes_) &&
         try_to_extend(end_.offset + 2 * reserve_bytes_);
}

// The reserve is overwritten rather than cut off, since a full disk might not give it back.
void LogWriter::discard_after_end() {
  try {
    truncate(std::min(file_size_, end_.offset + reserve_bytes_));
    std::string rest(file_size_ - end_.offset, '\0');
    file_->read(end_.offset, std::as_writable_bytes(std::span(rest)));
    const size_t torn_bytes = rest.find_last_not_of('\0') + 1;
    try {
      if (torn_bytes > 0) file_->write(end_.offset, std::string(torn_bytes, '\0'));
    } catch (const SqlError&) {
      truncate(end_.offset);
    }
    directory_.sync(*file_);
  } catch (const SqlError& error) {
    directory_.stop_writes(error);
  }
}

void LogWriter::truncate(uint64_t size) {
  file_->truncate(size);
  file_size_ = size;
}

void LogWriter::extend(uint64_t begin, uint64_t end) {
  begin = std::max(begin, file_size_);
  if (begin >= end) return;
  try {
    file_->write(begin, std::string(end - begin, '\0'));
  } catch (const SqlError&) {
    // What did fit is kept, unless there is a hole before it.
    truncate(begin == file_size_ ? file_->size() : file_size_);
    throw;
  }
  file_size_ = end;
}

bool LogWriter::try_to_extend(uint64_t end) {
  try {
    extend(file_size_, end);
    return true;
  } catch (const SqlError&) {
    return false;
  }
}

}  // namespace asofdb
