#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

namespace asofdb {

using Duration = std::chrono::nanoseconds;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

constexpr int64_t whole_micros(Duration time) {
  return std::chrono::duration_cast<std::chrono::microseconds>(time).count();
}

class Timer;

// The one source of time, and the service that fires every Timer. Code reaches it through its
// Scheduler, so that a test can put a clock of its own in its place. Thread-safe. It must outlive
// its timers.
class Clock {
 public:
  virtual ~Clock() = default;

  // For deadlines and durations. It never goes back.
  virtual Instant now() const = 0;
  // As a timestamptz.
  virtual int64_t time_of_day() const = 0;

 protected:
  using Lock = std::unique_lock<std::mutex>;

  Lock lock_timers() { return Lock(mutex_); }
  // Both need that lock. The second runs the callback without it, and one thread at a time may.
  std::optional<Instant> first_deadline() const;
  void fire_first(Lock& lock);

 private:
  friend class Timer;
  using Queue = std::multimap<Instant, Timer*>;

  // Called under the lock.
  virtual void on_timer_started(Instant /*deadline*/) {}

  std::mutex mutex_;
  Queue queue_;
  const Timer* firing_ = nullptr;
  std::thread::id firing_thread_;
  std::condition_variable has_fired_;
};

// Calls back once, when its deadline has come. All timers fire on one thread, so a callback must be
// brief and must not throw: it wakes whoever does the work. Thread-safe.
class Timer {
 public:
  Timer(Clock& clock, std::function<void()> callback);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  // Waits for a callback that is running, so hold no lock that the callback takes.
  ~Timer();

  // These replace the deadline. They never wait or allocate, so a callback that has begun may still
  // run after them.
  void start_at(Instant deadline);
  void start(Duration delay) { start_at(clock_.now() + delay); }
  void cancel();

 private:
  friend class Clock;

  void leave_queue();

  Clock& clock_;
  const std::function<void()> callback_;
  // The timer's entry is either here, or in the clock's queue at `position_`.
  Clock::Queue::node_type entry_;
  Clock::Queue::iterator position_;
};

// The operating system's. The first call starts the thread on which its timers fire.
Clock& system_clock();

// The processor time that this thread has used. Unlike `Clock::now`, it takes a system call.
Duration thread_cpu_time();

}  // namespace asofdb
