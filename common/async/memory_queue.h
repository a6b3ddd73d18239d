#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

#include "common/async/wait_list.h"
#include "common/memory/memory_pool.h"

namespace asofdb {

// Shares the server's memory among its queries. Any query may hold a small allowance. One that
// outgrows it waits, in order, to be admitted, and then has a share to spill by. A share is advice:
// only the server's pool refuses memory. Thread-safe; it must outlive its tickets.
class MemoryQueue {
 public:
  // How long an admitted query must stay as it is before others stop counting on it to change.
  static constexpr Duration settling_time = std::chrono::seconds(1);

  // One running query's place. Thread-safe.
  class Ticket {
   public:
    // `memory` is the query's pool, and `owner` names its session. No `wait` may outlast the
    // ticket.
    Ticket(MemoryQueue& queue, const MemoryPool& memory, Scheduler& scheduler, int32_t owner);
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();

    // Call often. A query that does not is taken to be waiting for its client or for a lock.
    void note_progress() {
      if (!has_moved_.load(std::memory_order_relaxed)) has_moved_ = true;
    }
    // Whether the query must `wait` before it goes on and takes `more_bytes`.
    bool needs_admission(size_t more_bytes = 0) const {
      return !is_admitted_ && !queue_.is_within_allowance(memory_.used() + more_bytes);
    }
    // Any number of workers may wait at once. Throws the cancellation's reason.
    Task<void> wait(Cancellation& cancellation);
    // What the query should take the memory limit to be. It changes as others come and go.
    size_t share() const { return share_.load(std::memory_order_relaxed); }

   private:
    friend class MemoryQueue;

    MemoryQueue& queue_;
    const MemoryPool& memory_;
    const int32_t owner_;
    WaitList admission_;
    std::atomic<bool> has_queued_ = false;
    std::atomic<bool> is_admitted_ = false;
    std::atomic<bool> has_moved_ = false;
    std::atomic<size_t> share_;
    // These are under the queue's lock.
    Instant last_move_;
    Instant last_growth_;
    size_t last_peak_ = 0;
    size_t claim_ = 0;
  };

  struct Load {
    size_t admitted = 0;
    size_t waiting = 0;
    uint64_t waits = 0;  // since the start
  };

  // `cached_bytes` tells how much of `server` would be given back on demand.
  MemoryQueue(MemoryPool& server, size_t workers, std::function<size_t()> cached_bytes,
              Clock& clock);

  // For rows that await their readers. Those do not count against a query's allowance, so that a
  // slow client takes no place in the queue.
  MemoryPool& result_memory() { return result_memory_; }

  Load load() const;
  bool is_waiting(int32_t owner) const;

 private:
  bool is_within_allowance(size_t bytes) const;
  void enter(Ticket& ticket);
  void leave(Ticket& ticket);
  // Notices which admitted queries have grown or stalled.
  void review();

  // These need the lock.
  bool is_stalled(const Ticket& ticket) const;
  size_t claim_of(const Ticket& ticket) const;
  int64_t update_claims();
  void rebalance();

  Clock& clock_;
  MemoryPool& server_;
  MemoryPool result_memory_;
  const std::function<size_t()> cached_bytes_;
  const size_t limit_;
  const size_t least_share_;
  std::atomic<size_t> tickets_ = 0;

  mutable std::mutex mutex_;
  std::list<Ticket*> waiting_;
  std::list<Ticket*> admitted_;
  uint64_t waits_ = 0;
  Instant last_review_;
  bool is_review_scheduled_ = false;
  Timer review_timer_{clock_, [this] { review(); }};
};

}  // namespace asofdb
