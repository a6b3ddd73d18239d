#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <vector>

#include "common/async/clock.h"
#include "common/async/thread_pool.h"

namespace asofdb {

// A queue of jobs, and a fixed number of active threads that run them in order. Thread-safe.
//
// Most jobs are brief, but some cannot be, such as the parse of a huge statement. When every active
// thread is stuck in one job while others wait, a watchdog activates standby threads in their
// place. The replaced threads finish their jobs, and go on standby in turn.
class Lane {
 public:
  struct Options {
    size_t threads;
    // How long jobs wait for stuck threads.
    Duration stall_time;
    // Added to the nice value of the thread that makes the lane.
    int nice = 0;
  };

  // What the lanes of one pool share.
  struct Shared {
    Clock& clock;
    // Jobs that are queued or running.
    std::atomic<size_t> unfinished = 0;
  };

  Lane(Options options, Shared& shared);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  // No job may be unfinished.
  ~Lane();

  void start();
  // `run` must not throw. `cpu_time` is what the jobs that led to it have used.
  void push(std::function<void()> run, Duration cpu_time);

  // More jobs than idle threads are about to take.
  bool has_backlog() const;
  size_t busy_threads() const { return running_ + replaced_; }
  bool has_this_thread() const;
  // The number of threads is bounded, so a stall is not always relieved.
  bool can_replace_threads() const;

  // Does not wait for the watchdog, nor count towards that bound. Does nothing outside a lane.
  static void replace_this_thread();

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Job {
    std::function<void()> run;
    Duration cpu_time;
  };
  struct ActiveThread;
  struct Sleeper;

  void run_thread();
  // All of these need the lock.
  void fill_vacancies();
  void run_jobs(Lock& lock, Sleeper& sleeper);
  std::optional<Job> take_job(Lock& lock, Sleeper& self);
  void stand_by(Lock& lock, Sleeper& self);
  void start_watchdog();
  void check_for_stall();
  void replace_active_threads();

  static thread_local ActiveThread* this_thread_;

  const Options options_;
  const int nice_;
  Shared& shared_;

  // Guards all below. The atomics are also read without it.
  std::mutex mutex_;
  std::deque<Job> jobs_;
  std::atomic<size_t> waiting_ = 0;
  std::atomic<size_t> running_ = 0;   // jobs on active threads
  std::atomic<size_t> replaced_ = 0;  // jobs on threads that the watchdog has replaced
  size_t vacancies_;
  // Active threads with no job, and standby ones. The latest to sleep is woken first, so that few
  // heaps and stacks are in use, and those are warm.
  std::vector<Sleeper*> idle_;
  std::vector<Sleeper*> standby_;
  uint64_t generation_ = 0;  // of the active threads
  uint64_t jobs_taken_ = 0;
  bool is_closed_ = false;
  std::list<DeepStackThread> threads_;

  // How things stood when the watchdog was started, if it is running.
  struct Progress {
    uint64_t jobs_taken;
    bool had_backlog;
  };
  std::optional<Progress> watched_;
  Timer watchdog_;
};

}  // namespace asofdb
