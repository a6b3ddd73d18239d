#include "server/session/pending_notices.h"

#include <algorithm>
#include <utility>

namespace asofdb {

void PendingNotices::add(const SqlError& notice) {
  constexpr size_t max_notices = 10;
  const std::lock_guard lock(mutex_);
  const auto is_same = [&](const SqlError& other) {
    return other.message() == notice.message() && other.detail() == notice.detail();
  };
  if (std::ranges::any_of(notices_, is_same)) return;
  if (notices_.size() < max_notices) {
    notices_.push_back(notice);
  } else {
    ++left_out_;
  }
}

std::vector<SqlError> PendingNotices::take() {
  const std::lock_guard lock(mutex_);
  if (const size_t count = std::exchange(left_out_, 0); count > 0) {
    notices_.emplace_back(SqlState::SuccessfulCompletion,
                          fmt::format("further notices left out: {}", count));
  }
  return std::exchange(notices_, {});
}

}  // namespace asofdb
