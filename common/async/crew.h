#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "common/async/call_age.h"
#include "common/async/thread_pool.h"
#include "common/memory/heap.h"

namespace asofdb {

struct CrewOptions {
  size_t posts;
  // How long calls wait for stuck posts.
  std::chrono::milliseconds patience;
  // How much nicer its threads are than the one that makes it.
  int niceness = 0;
};

// A number of posts, each held by a thread that runs queued calls in their order.
//
// Calls are expected to be brief, but some cannot be, such as the parse of a huge statement. When
// every post has been stuck in one call while others wait, the posts go to spare threads. The old
// holders finish their calls beside them, as the kernel schedules, and become spares in turn.
template <typename Call>
class Crew {
 public:
  // `unfinished` counts the calls that are queued or running.
  Crew(CrewOptions options, std::atomic<size_t>& unfinished)
      : options_(options), unfinished_(unfinished), vacancies_(options.posts) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  // No call may be unfinished.
  ~Crew() {
    {
      const std::lock_guard lock(mutex_);
      is_closed_ = true;
      for (Spare* spare : spares_) spare->woken.notify_one();
    }
    call_came_.notify_all();
    watcher_alerted_.notify_all();
    if (watcher_.joinable()) watcher_.join();
    threads_.clear();
  }

  void start() {
    const std::lock_guard lock(mutex_);
    fill_vacancies();
    watcher_ = std::thread([this] { watch(); });
  }

  void push(Call call, CallAge age) {
    ++unfinished_;
    std::unique_lock lock(mutex_);
    calls_.push_back({std::move(call), age});
    waiting_.store(calls_.size(), std::memory_order_relaxed);
    const bool has_sleeper = sleepers_ > 0;
    const bool alerts = has_backlog() && !std::exchange(is_watching_, true);
    lock.unlock();
    if (has_sleeper) call_came_.notify_one();
    if (alerts) watcher_alerted_.notify_one();
  }

  // More calls than idle threads are about to take.
  bool has_backlog() const {
    const size_t waiting = waiting_.load(std::memory_order_relaxed);
    return waiting > 0 && waiting + running_ > options_.posts;
  }

  size_t busy_threads() const { return running_ + overruns_; }
  bool has_this_thread() const {
    return of_this_thread != nullptr && &of_this_thread->crew == this;
  }

  // Hands on the calling thread's post, if it has one.
  static void step_aside() {
    Holder* holder = of_this_thread;
    if (holder == nullptr || holder->has_stepped_aside) return;
    Crew& crew = holder->crew;
    const std::lock_guard lock(crew.mutex_);
    holder->has_stepped_aside = true;
    if (holder->shift != crew.shift_) {
      --crew.overruns_;
      return;
    }
    --crew.running_;
    ++crew.vacancies_;
    crew.fill_vacancies();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  static constexpr size_t max_overruns_per_post = 8;
  // Between a spare's looks at its heap.
  static constexpr std::chrono::milliseconds first_pause{20};
  static constexpr std::chrono::milliseconds longest_pause{1000};

  struct Entry {
    Call call;
    CallAge age;
  };

  struct Holder {
    Crew& crew;
    uint64_t shift = 0;  // in which its call began
    bool has_stepped_aside = false;
  };

  struct Spare {
    std::condition_variable woken;
    bool is_wanted = false;
  };

  // The latest spare goes first, so that few heaps and stacks are in use.
  void fill_vacancies() {
    for (; vacancies_ > 0; --vacancies_) {
      if (spares_.empty()) {
        threads_.emplace_back([this] { work(); });
      } else {
        spares_.back()->is_wanted = true;
        spares_.back()->woken.notify_one();
        spares_.pop_back();
      }
    }
  }

  // A thread never ends early, since libpg_query uses up a pthread key for each that it meets.
  void work() {
    // On Linux this concerns only the calling thread. A refusal costs only fairness.
    if (options_.niceness != 0) setpriority(PRIO_PROCESS, 0, usual_niceness_ + options_.niceness);
    Lock lock(mutex_);
    while (!is_closed_) {
      hold_post(lock);
      if (vacancies_ > 0) {
        --vacancies_;
      } else {
        wait_as_spare(lock);
      }
    }
  }

  void wait_as_spare(Lock& lock) {
    Spare spare;
    spares_.push_back(&spare);
    const auto is_over = [&] { return spare.is_wanted || is_closed_; };
    for (auto pause = first_pause; !spare.woken.wait_for(lock, pause, is_over);) {
      lock.unlock();
      collect_thread_heap();
      lock.lock();
      pause = std::min(pause * 2, longest_pause);
    }
    std::erase(spares_, &spare);
  }

  // Until the post has gone to another thread, or the crew is closed.
  void hold_post(Lock& lock) {
    Holder holder{*this};
    while (std::optional<Entry> entry = take_call(lock)) {
      holder.shift = shift_;
      lock.unlock();
      run(*entry, holder);
      lock.lock();
      if (holder.has_stepped_aside) return;
      if (holder.shift != shift_) {
        --overruns_;
        return;
      }
      --running_;
    }
  }

  void run(Entry& entry, Holder& holder) {
    begin_call(entry.age);
    of_this_thread = &holder;
    std::exchange(entry.call, nullptr)();
    of_this_thread = nullptr;
    if (--unfinished_ == 0) unfinished_.notify_all();
  }

  std::optional<Entry> take_call(Lock& lock) {
    while (calls_.empty()) {
      if (is_closed_) return std::nullopt;
      ++sleepers_;
      call_came_.wait(lock);
      --sleepers_;
    }
    ++running_;
    ++calls_taken_;
    Entry entry = std::move(calls_.front());
    calls_.pop_front();
    waiting_.store(calls_.size(), std::memory_order_relaxed);
    return entry;
  }

  void watch() {
    Lock lock(mutex_);
    while (true) {
      watcher_alerted_.wait(lock, [this] { return is_watching_ || is_closed_; });
      if (is_closed_) return;
      const bool had_backlog = has_backlog();
      const uint64_t taken = calls_taken_;
      lock.unlock();
      std::this_thread::sleep_for(options_.patience);
      lock.lock();
      if (had_backlog && calls_taken_ == taken && running_ == options_.posts) change_shift();
      is_watching_ = has_backlog();
    }
  }

  void change_shift() {
    if (overruns_ >= max_overruns_per_post * options_.posts) return;
    ++shift_;
    overruns_ += options_.posts;
    vacancies_ += options_.posts;
    running_ = 0;
    try {
      fill_vacancies();
    } catch (const std::exception&) {
      return;  // with no thread to be had, the old holders take their posts back as they finish
    }
  }

  static inline thread_local Holder* of_this_thread = nullptr;

  const CrewOptions options_;
  const int usual_niceness_ = getpriority(PRIO_PROCESS, 0);
  std::atomic<size_t>& unfinished_;

  // Guards all below. The atomics are also read without it.
  std::mutex mutex_;
  std::deque<Entry> calls_;
  std::atomic<size_t> waiting_ = 0;
  std::atomic<size_t> running_ = 0;   // calls whose threads hold a post
  std::atomic<size_t> overruns_ = 0;  // calls that were running at a change of shift
  size_t sleepers_ = 0;
  std::vector<Spare*> spares_;
  size_t vacancies_;
  uint64_t calls_taken_ = 0;
  uint64_t shift_ = 0;
  bool is_watching_ = false;
  bool is_closed_ = false;

  std::condition_variable call_came_;
  std::condition_variable watcher_alerted_;
  std::list<DeepStackThread> threads_;
  std::thread watcher_;
};

}  // namespace asofdb
