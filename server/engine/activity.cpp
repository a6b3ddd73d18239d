#include "server/engine/activity.h"

#include "protocol/big_endian.h"
#include "protocol/scram.h"
#include "server/engine/activity_registry.h"
#include "server/engine/clock.h"

namespace asofdb {

namespace {

// How long a terminated session may take to send its last message.
constexpr int64_t farewell_micros = micros_per_second;

int64_t deadline_after(int64_t milliseconds) {
  return milliseconds == 0 ? 0 : steady_clock_now() + milliseconds * 1000;
}

SqlError deadline_error(SqlState reason) {
  switch (reason) {
    case SqlState::IdleInTransactionSessionTimeout:
      return {reason, "terminating connection due to idle-in-transaction timeout"};
    case SqlState::IdleSessionTimeout:
      return {reason, "terminating connection due to idle-session timeout"};
    default: return {reason, "canceling authentication due to timeout"};
  }
}

}  // namespace

SqlError admin_shutdown() {
  return {SqlState::AdminShutdown, "terminating connection due to administrator command"};
}

Activity::Work::Work(Activity& activity) : activity_(activity) {
  const std::lock_guard lock(activity.mutex_);
  activity.work_ = &cancellation_;
  activity.was_working_ = false;
  if (activity.termination_) {
    cancellation_.cancel(*activity.termination_);
  } else {
    activity.deadline_ = 0;
  }
}

Activity::Work::~Work() {
  const std::lock_guard lock(activity_.mutex_);
  activity_.work_ = nullptr;
  if (!activity_.termination_) activity_.deadline_ = 0;
}

void Activity::Work::set_timeout(int64_t milliseconds) {
  if (milliseconds == 0 && !has_timeout_) return;
  has_timeout_ = true;
  const std::lock_guard lock(activity_.mutex_);
  if (!activity_.termination_) activity_.deadline_ = deadline_after(milliseconds);
}

Activity::Activity(ActivityRegistry& registry, ClientLink* link, ClientAddress address)
    : registry_(registry), link_(link) {
  status_.client = std::move(address);
  status_.session_start = wall_clock_now();
  key_ = {registry.next_process_id(), load_big_endian<uint32_t>(random_bytes(4).data())};
  registry.add(*this);
}

Activity::~Activity() {
  registry_.remove(*this);
}

ActivityStatus Activity::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void Activity::cancel() {
  const std::lock_guard lock(mutex_);
  if (work_ == nullptr) return;
  work_->cancel({SqlState::QueryCanceled, "canceling statement due to user request"});
}

void Activity::terminate(const SqlError& reason) {
  const std::lock_guard lock(mutex_);
  terminate_locked(reason);
}

void Activity::terminate_locked(const SqlError& reason) {
  if (termination_) return;
  termination_ = reason;
  is_terminated_ = true;
  deadline_ = steady_clock_now() + farewell_micros;
  if (work_ != nullptr) work_->cancel(reason);
  if (link_ != nullptr) link_->stop_reading();
}

void Activity::terminate_after(int64_t milliseconds, SqlState reason) {
  const std::lock_guard lock(mutex_);
  if (termination_ || link_ == nullptr) return;
  deadline_ = deadline_after(milliseconds);
  deadline_reason_ = reason;
}

bool Activity::is_work_abandoned() const {
  if (link_ == nullptr || termination_) return false;
  const std::optional<HangUp> hang_up = link_->hang_up();
  if (!hang_up) return false;
  constexpr size_t sync_and_terminate_bytes = 10;
  const bool has_more_requests = hang_up->unread_bytes + buffered_bytes_ > sync_and_terminate_bytes;
  return !hang_up->sent_terminate || !(may_commit_ || has_more_requests);
}

void Activity::patrol(int64_t now) {
  const std::lock_guard lock(mutex_);
  if (deadline_ != 0 && now >= deadline_) {
    deadline_ = 0;
    if (termination_) {
      if (link_ != nullptr) link_->sever();
    } else if (work_ != nullptr) {
      work_->cancel({SqlState::QueryCanceled, "canceling statement due to statement timeout"});
    } else {
      terminate_locked(deadline_error(deadline_reason_));
    }
  }
  // Brief work is spared the system call, and finishes even for a client that did not wait.
  if (work_ != nullptr && std::exchange(was_working_, true) && is_work_abandoned()) {
    terminate_locked({SqlState::ConnectionFailure, "connection to client lost"});
  }
}

}  // namespace asofdb
