#include "storage/log/end_mark.h"

#include <spdlog/spdlog.h>

#include <string>
#include <utility>

namespace asofdb {
namespace {

std::string encode_end_mark(LogPosition end) {
  std::string payload;
  append_number(payload, end.file);
  append_number(payload, end.offset);
  return wrap_in_envelope(FileKind::Log, payload);
}

}  // namespace

std::optional<LogPosition> read_end_mark(const DataDirectory& directory) {
  if (!directory.files().exists(directory.end_mark_path())) return std::nullopt;
  const std::string bytes = read_whole_file(directory.files(), directory.end_mark_path());
  if (bytes.size() < encode_end_mark({}).size()) return std::nullopt;
  const LogPosition end{number_at<uint64_t>(bytes, file_header_bytes),
                        number_at<uint64_t>(bytes, file_header_bytes + sizeof(uint64_t))};
  return bytes.starts_with(encode_end_mark(end)) ? std::optional(end) : std::nullopt;
}

void EndMarkWriter::write(LogPosition end) {
  try {
    if (!file_) {
      const std::string path = directory_.end_mark_path();
      FileSystem& files = directory_.files();
      file_ = files.open(path, files.exists(path) ? OpenMode::Update : OpenMode::Replace);
    }
    file_->write(0, encode_end_mark(end));
  } catch (const std::exception& error) {
    if (!std::exchange(has_warned_, true)) {
      spdlog::warn("could not note the end of the log: {}", error.what());
    }
  }
}

}  // namespace asofdb
