#include "server/engine/activity.h"

#include <chrono>
#include <utility>

#include "protocol/big_endian.h"
#include "protocol/scram.h"
#include "server/engine/activity_registry.h"

namespace asofdb {

namespace {

// How long a terminated session may take to send its last message.
constexpr int64_t farewell_ms = 1000;
constexpr Duration client_check_interval = std::chrono::milliseconds(15);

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
    activity.set_deadline(0);
    activity.schedule_client_check();
  }
}

Activity::Work::~Work() {
  const std::lock_guard lock(activity_.mutex_);
  activity_.work_ = nullptr;
  if (!activity_.termination_) activity_.set_deadline(0);
}

void Activity::Work::set_timeout(int64_t milliseconds) {
  if (milliseconds == 0 && !has_timeout_) return;
  has_timeout_ = true;
  const std::lock_guard lock(activity_.mutex_);
  if (!activity_.termination_) activity_.set_deadline(milliseconds);
}

Activity::Activity(ActivityRegistry& registry, ClientLink* link, ClientAddress address)
    : registry_(registry), clock_(registry.clock()), link_(link) {
  status_.client = std::move(address);
  status_.session_start = clock_.time_of_day();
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
  set_deadline(farewell_ms);
  if (work_ != nullptr) work_->cancel(reason);
  if (link_ != nullptr) link_->stop_reading();
}

void Activity::terminate_after(int64_t milliseconds, SqlState reason) {
  const std::lock_guard lock(mutex_);
  if (termination_ || link_ == nullptr) return;
  set_deadline(milliseconds);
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

// Zero means none.
void Activity::set_deadline(int64_t milliseconds) {
  if (milliseconds != 0) {
    deadline_ = clock_.now() + std::chrono::milliseconds(milliseconds);
    deadline_timer_.start_at(*deadline_);
  } else if (std::exchange(deadline_, std::nullopt)) {
    deadline_timer_.cancel();
  }
}

void Activity::enforce_deadline() {
  const std::lock_guard lock(mutex_);
  if (!deadline_ || clock_.now() < *deadline_) return;  // it was changed as the timer fired
  deadline_.reset();
  if (termination_) {
    if (link_ != nullptr) link_->sever();
  } else if (work_ != nullptr) {
    work_->cancel({SqlState::QueryCanceled, "canceling statement due to statement timeout"});
  } else {
    terminate_locked(deadline_error(deadline_reason_));
  }
}

// Checks are aligned to multiples of the interval, so the timer thread wakes once for all sessions.
void Activity::schedule_client_check() {
  if (link_ == nullptr || std::exchange(is_client_check_scheduled_, true)) return;
  const int64_t beats = clock_.now().time_since_epoch() / client_check_interval;
  client_timer_.start_at(Instant((beats + 1) * client_check_interval));
}

void Activity::check_client() {
  const std::lock_guard lock(mutex_);
  is_client_check_scheduled_ = false;
  if (work_ == nullptr) return;
  // The socket is tested only from the second check on. So a short statement costs no system call,
  // and finishes even if its client has left.
  if (std::exchange(was_working_, true) && is_work_abandoned()) {
    terminate_locked({SqlState::ConnectionFailure, "connection to client lost"});
  } else {
    schedule_client_check();
  }
}

}  // namespace asofdb
