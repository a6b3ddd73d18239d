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

constexpr uint64_t min_reserved_bytes = uint64_t{4} << 10;
constexpr uint64_t max_reserved_bytes = uint64_t{1} << 20;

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

struct LogFile {
  std::string path;
  uint64_t number = 0;
  std::string bytes;
  uint64_t previous_end = 0;

  // How much of the file was durable when the frame at `offset` was written, if there is one.
  std::optional<uint64_t> synced_offset_at(uint64_t offset) const {
    if (offset + frame_header_bytes > bytes.size()) return std::nullopt;
    const std::string_view header = std::string_view(bytes).substr(offset, frame_header_bytes);
    const auto synced = number_at<uint64_t>(header, frame_synced_at);
    if (synced < log_header_bytes || synced > offset) return std::nullopt;
    const uint64_t checksum =
        file_checksum(header.substr(frame_size_at), frame_seed({number, offset}));
    if (checksum != number_at<uint64_t>(header, 0)) return std::nullopt;
    return synced;
  }

  std::optional<std::string_view> record_at(uint64_t offset) const {
    if (!synced_offset_at(offset)) return std::nullopt;
    const auto size = number_at<uint32_t>(bytes, offset + frame_size_at);
    const auto record = std::string_view(bytes).substr(offset + frame_header_bytes, size);
    if (record.size() != size) return std::nullopt;
    if (file_checksum(record) != number_at<uint64_t>(bytes, offset + frame_checksum_at)) {
      return std::nullopt;
    }
    return record;
  }

  // A crash tears only the last group, so a later one proves that these bytes were once whole.
  bool was_synced_past(uint64_t offset) const {
    const size_t last_written = bytes.find_last_not_of('\0');
    for (uint64_t later = offset + 1; later <= last_written; ++later) {
      if (synced_offset_at(later).value_or(0) > offset) return true;
    }
    return false;
  }

  SqlError unreadable_at(uint64_t offset) const {
    return damaged_file(path, fmt::format("The record at offset {} is unreadable.", offset));
  }

  bool has_bytes_after(uint64_t offset) const {
    return bytes.find_first_not_of('\0', offset) != std::string::npos;
  }
};

LogFile read_log_file(const DataDirectory& directory, uint64_t number) {
  LogFile file{directory.path_of(FileKind::Log, number), number};
  if (!directory.files().exists(file.path)) throw damaged_file(file.path, "It is missing.");
  file.bytes = read_whole_file(directory.files(), file.path);
  const std::string_view header = open_envelope(
      FileKind::Log, std::string_view(file.bytes).substr(0, log_header_bytes), file.path);
  if (header.size() != 2 * sizeof(uint64_t) || number_at<uint64_t>(header, 0) != number) {
    throw damaged_file(file.path, "Its header is that of another file.");
  }
  file.previous_end = number_at<uint64_t>(header, sizeof(uint64_t));
  return file;
}

uint64_t replay_file(const LogFile& file, const std::function<void(std::string_view)>& replay) {
  uint64_t offset = log_header_bytes;
  while (const auto record = file.record_at(offset)) {
    blame_file(file.path, fmt::format("The record at offset {}", offset), [&] { replay(*record); });
    offset += frame_header_bytes + record->size();
  }
  if (file.was_synced_past(offset)) throw file.unreadable_at(offset);
  return offset;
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
  LogFile file = read_log_file(directory, first_file);
  while (true) {
    const uint64_t end = replay_file(file, replay);
    if (file.number == last_file) {
      require_reaches_end_mark(directory, {last_file, end});
      if (file.has_bytes_after(end)) {
        spdlog::warn("the log \"{}\" has a torn end: all from offset {} is left out", file.path,
                     end);
      }
      return {last_file, end};
    }
    LogFile next = read_log_file(directory, file.number + 1);
    if (next.previous_end != end) throw file.unreadable_at(end);
    file = std::move(next);
  }
}

void require_no_commit_dropped(const DataDirectory& directory, LogPosition end) {
  if (read_end_mark(directory)) return;
  const LogFile file = read_log_file(directory, end.file);
  if (!file.has_bytes_after(end.offset)) return;
  throw damaged_file(
      file.path,
      fmt::format("Its end is torn at offset {}, and may have held commits.", end.offset));
}

LogPosition create_log_file(DataDirectory& directory, LogPosition previous) {
  const uint64_t number = previous.file + 1;
  std::string header;
  append_number(header, number);
  append_number(header, previous.offset);
  const std::string path = directory.path_of(FileKind::Log, number);
  directory.prepare(path,
                    [&](File& file) { file.write(0, wrap_in_envelope(FileKind::Log, header)); });
  directory.publish(path);
  return {number, log_header_bytes};
}

LogWriter::LogWriter(DataDirectory& directory, LogPosition end)
    : directory_(directory),
      end_(end),
      file_(directory.files().open(directory.path_of(FileKind::Log, end.file), OpenMode::Update)) {
  discard_after_end();
  directory_.require_writable();
  end_mark_.write(end_);
}

void LogWriter::append(std::span<const std::string_view> records) {
  directory_.require_writable();
  std::string group;
  for (const std::string_view record : records) append_frame(group, record, end_);
  try {
    file_->write(end_.offset, group);
  } catch (...) {
    discard_after_end();
    throw;
  }
  reserve_after(end_.offset + group.size());
  directory_.sync(*file_);
  end_.offset += group.size();
  end_mark_.write(end_);
}

void LogWriter::start_next_file() {
  const LogPosition start = create_log_file(directory_, end_);
  try {
    file_ =
        directory_.files().open(directory_.path_of(FileKind::Log, start.file), OpenMode::Update);
  } catch (const SqlError& error) {
    // The new header records where the old file ends, so that one can take no more.
    directory_.stop_writes(error);
    throw;
  }
  end_ = start;
  file_size_ = start.offset;
}

void LogWriter::discard_after_end() {
  try {
    file_->truncate(end_.offset);
    file_size_ = end_.offset;
    directory_.sync(*file_);
  } catch (const SqlError& error) {
    directory_.stop_writes(error);
  }
}

// A sync is cheaper when the file's size has not changed, so zeros are written ahead.
void LogWriter::reserve_after(uint64_t offset) {
  if (offset <= file_size_) return;
  const std::string zeros(std::clamp(offset, min_reserved_bytes, max_reserved_bytes), '\0');
  try {
    file_->write(offset, zeros);
    file_size_ = offset + zeros.size();
  } catch (const SqlError&) {
    file_size_ = offset;  // the records did fit
  }
}

}  // namespace asofdb
