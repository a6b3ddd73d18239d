#include "common/async/lane.h"

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <utility>

#include "common/async/job.h"
#include "common/memory/heap.h"

namespace asofdb {
namespace {

constexpr size_t max_replacements_per_thread = 8;
// Others go on freeing what a standby thread allocated, so it collects its heap after each pause.
constexpr Duration first_standby_pause = std::chrono::milliseconds(20);
constexpr Duration longest_standby_pause = std::chrono::seconds(1);

}  // namespace

struct Lane::ActiveThread {
  Lane& lane;
  uint64_t generation = 0;  // in which its job began
  bool has_replaced_itself = false;
};

// What wakes a thread that is idle or on standby.
struct Lane::Sleeper {
  explicit Sleeper(Lane& lane)
      : pause(lane.shared_.clock, [this, &lane] {
          const std::lock_guard lock(lane.mutex_);
          is_pause_over = true;
          woken.notify_one();
        }) {}

  std::condition_variable woken;
  bool is_wanted = false;
  bool is_pause_over = false;
  Timer pause;
};

thread_local Lane::ActiveThread* Lane::this_thread_ = nullptr;

Lane::Lane(Options options, Shared& shared)
    : options_(options),
      nice_(getpriority(PRIO_PROCESS, 0) + options.nice),
      shared_(shared),
      vacancies_(options.threads),
      watchdog_(shared.clock, [this] {
        const std::lock_guard lock(mutex_);
        if (!is_closed_) check_for_stall();
      }) {}

Lane::~Lane() {
  {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    for (Sleeper* thread : standby_) thread->woken.notify_one();
    for (Sleeper* thread : idle_) thread->woken.notify_one();
  }
  threads_.clear();
}

void Lane::start() {
  const std::lock_guard lock(mutex_);
  fill_vacancies();
}

void Lane::push(std::function<void()> run, Duration cpu_time) {
  Lock lock(mutex_);
  jobs_.push_back({std::move(run), cpu_time});
  ++shared_.unfinished;
  waiting_.store(jobs_.size(), std::memory_order_relaxed);
  if (!watched_ && has_backlog()) start_watchdog();
  if (idle_.empty()) return;
  Sleeper& thread = *idle_.back();
  idle_.pop_back();
  thread.is_wanted = true;
  lock.unlock();
  thread.woken.notify_one();
}

bool Lane::has_backlog() const {
  const size_t waiting = waiting_.load(std::memory_order_relaxed);
  return waiting > 0 && waiting + running_ > options_.threads;
}

bool Lane::has_this_thread() const {
  return this_thread_ != nullptr && &this_thread_->lane == this;
}

bool Lane::can_replace_threads() const {
  return replaced_ < max_replacements_per_thread * options_.threads;
}

void Lane::replace_this_thread() {
  ActiveThread* self = this_thread_;
  if (self == nullptr || self->has_replaced_itself) return;
  Lane& lane = self->lane;
  const std::lock_guard lock(lane.mutex_);
  self->has_replaced_itself = true;
  if (self->generation != lane.generation_) {
    --lane.replaced_;
    return;
  }
  --lane.running_;
  ++lane.vacancies_;
  lane.fill_vacancies();
}

void Lane::fill_vacancies() {
  for (; vacancies_ > 0; --vacancies_) {
    if (standby_.empty()) {
      threads_.emplace_back([this] { run_thread(); });
    } else {
      standby_.back()->is_wanted = true;
      standby_.back()->woken.notify_one();
      standby_.pop_back();
    }
  }
}

// A thread never ends early, since libpg_query uses up a pthread key for each that it meets.
void Lane::run_thread() {
  // On Linux this concerns only the calling thread. A refusal costs only fairness.
  if (options_.nice != 0) setpriority(PRIO_PROCESS, 0, nice_);
  Sleeper self(*this);
  Lock lock(mutex_);
  while (!is_closed_) {
    run_jobs(lock, self);
    if (vacancies_ > 0) {
      --vacancies_;
    } else {
      stand_by(lock, self);
    }
  }
}

// Until this thread has been replaced, or the lane is closed.
void Lane::run_jobs(Lock& lock, Sleeper& sleeper) {
  ActiveThread self{*this};
  while (std::optional<Job> job = take_job(lock, sleeper)) {
    self.generation = generation_;
    lock.unlock();
    begin_job(job->cpu_time);
    this_thread_ = &self;
    std::exchange(job->run, nullptr)();
    this_thread_ = nullptr;
    if (--shared_.unfinished == 0) shared_.unfinished.notify_all();
    lock.lock();
    if (self.has_replaced_itself) return;
    if (self.generation != generation_) {
      --replaced_;
      return;
    }
    --running_;
  }
}

std::optional<Lane::Job> Lane::take_job(Lock& lock, Sleeper& self) {
  while (jobs_.empty()) {
    if (is_closed_) return std::nullopt;
    self.is_wanted = false;
    idle_.push_back(&self);
    self.woken.wait(lock, [&] { return self.is_wanted || is_closed_; });
  }
  ++running_;
  ++jobs_taken_;
  Job job = std::move(jobs_.front());
  jobs_.pop_front();
  waiting_.store(jobs_.size(), std::memory_order_relaxed);
  return job;
}

void Lane::stand_by(Lock& lock, Sleeper& self) {
  self.is_wanted = false;
  standby_.push_back(&self);
  for (Duration pause = first_standby_pause;; pause = std::min(2 * pause, longest_standby_pause)) {
    self.is_pause_over = false;
    self.pause.start(pause);
    self.woken.wait(lock, [&] { return self.is_wanted || is_closed_ || self.is_pause_over; });
    if (self.is_wanted || is_closed_) break;
    lock.unlock();
    collect_thread_heap();
    lock.lock();
  }
  std::erase(standby_, &self);
}

void Lane::start_watchdog() {
  watched_ = {jobs_taken_, has_backlog()};
  watchdog_.start(options_.stall_time);
}

void Lane::check_for_stall() {
  const Progress before = *std::exchange(watched_, std::nullopt);
  const bool has_moved = jobs_taken_ != before.jobs_taken;
  if (before.had_backlog && !has_moved && running_ == options_.threads) replace_active_threads();
  // Keeping it running on a busy lane spares `push` the waking of the clock's thread.
  if (has_moved || has_backlog()) start_watchdog();
}

void Lane::replace_active_threads() {
  if (!can_replace_threads()) return;
  ++generation_;
  replaced_ += options_.threads;
  vacancies_ += options_.threads;
  running_ = 0;
  try {
    fill_vacancies();
  } catch (const std::exception&) {
    return;  // with no thread to be had, the replaced ones become active again as they finish
  }
}

}  // namespace asofdb
