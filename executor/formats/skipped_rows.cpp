#include "executor/formats/skipped_rows.h"

namespace asofdb {
namespace {

constexpr size_t max_logged_rows = 10'000;

}  // namespace

void SkippedRows::add(const std::string& file, uint64_t line, std::string_view column,
                      std::string_view value) {
  std::string message = fmt::format(
      "skipping row due to data type incompatibility at line {}{} for column \"{}\": \"{}\"", line,
      file.empty() ? "" : fmt::format(" of file \"{}\"", file), column, value);
  const std::lock_guard lock(mutex_);
  messages_.emplace(std::pair(file, line), std::move(message));
  if (messages_.size() > max_logged_rows) messages_.erase(std::prev(messages_.end()));
}

std::vector<SqlError> SkippedRows::notices() const {
  const std::lock_guard lock(mutex_);
  std::vector<SqlError> notices;
  notices.reserve(messages_.size());
  for (const auto& [place, message] : messages_) {
    notices.emplace_back(SqlState::SuccessfulCompletion, message);
  }
  return notices;
}

SqlError skipped_rows_notice(int64_t count) {
  return {SqlState::SuccessfulCompletion, "{} {} skipped due to data type incompatibility", count,
          count == 1 ? "row was" : "rows were"};
}

}  // namespace asofdb
