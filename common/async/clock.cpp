#include "common/async/clock.h"

#include <ctime>
#include <utility>

namespace asofdb {
namespace {

class SystemClock final : public Clock {
 public:
  SystemClock() {
    std::thread([this] { fire_forever(); }).detach();
  }

  Instant now() const override { return std::chrono::steady_clock::now(); }
  int64_t time_of_day() const override {
    constexpr std::chrono::sys_days timestamp_epoch = std::chrono::year(2000) / 1 / 1;
    return whole_micros(std::chrono::system_clock::now() - timestamp_epoch);
  }

 private:
  // Most timers are cancelled long before they are due, and cost no system call.
  void on_timer_started(Instant deadline) override {
    if (deadline >= sleeps_until_) return;
    sleeps_until_ = deadline;
    woken_.notify_one();
  }

  [[noreturn]] void fire_forever() {
    Lock lock = lock_timers();
    while (true) {
      const Instant deadline = first_deadline().value_or(Instant::max());
      if (deadline <= now()) {
        fire_first(lock);
      } else {
        sleep(lock, deadline);
      }
    }
  }

  // The time stands even if its timer is cancelled, so that the next need not wake this thread.
  void sleep(Lock& lock, Instant deadline) {
    sleeps_until_ = deadline;
    while (now() < sleeps_until_) woken_.wait_until(lock, Instant(sleeps_until_));
    sleeps_until_ = Instant::min();
  }

  std::condition_variable woken_;
  Instant sleeps_until_ = Instant::min();
};

}  // namespace

std::optional<Instant> Clock::first_deadline() const {
  if (queue_.empty()) return std::nullopt;
  return queue_.begin()->first;
}

void Clock::fire_first(Lock& lock) {
  Timer& timer = *queue_.begin()->second;
  timer.leave_queue();
  firing_ = &timer;
  firing_thread_ = std::this_thread::get_id();
  lock.unlock();
  // A copy, since the callback may destroy its timer.
  std::invoke(std::function<void()>(timer.callback_));
  lock.lock();
  firing_ = nullptr;
  has_fired_.notify_all();
}

Timer::Timer(Clock& clock, std::function<void()> callback)
    : clock_(clock), callback_(std::move(callback)) {
  Clock::Queue own;
  entry_ = own.extract(own.emplace(Instant(), this));
}

Timer::~Timer() {
  Clock::Lock lock(clock_.mutex_);
  clock_.has_fired_.wait(lock, [this] {
    leave_queue();  // the callback may have started it again
    return clock_.firing_ != this || clock_.firing_thread_ == std::this_thread::get_id();
  });
}

void Timer::start_at(Instant deadline) {
  const std::lock_guard lock(clock_.mutex_);
  leave_queue();
  entry_.key() = deadline;
  position_ = clock_.queue_.insert(std::exchange(entry_, {}));
  clock_.on_timer_started(deadline);
}

void Timer::cancel() {
  const std::lock_guard lock(clock_.mutex_);
  leave_queue();
}

void Timer::leave_queue() {
  if (entry_.empty()) entry_ = clock_.queue_.extract(position_);
}

Clock& system_clock() {
  // Never destroyed, since other threads may still use it as the process exits.
  static auto* const clock = new SystemClock();
  return *clock;
}

Duration thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace asofdb
