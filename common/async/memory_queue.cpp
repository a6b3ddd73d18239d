#include "common/async/memory_queue.h"

#include <algorithm>

#include "common/memory/memory_budget.h"

namespace asofdb {
namespace {

// Enough for a look-up or a catalog query, however many others are running.
constexpr size_t least_allowance = size_t{256} << 10;
// With less, spill files are cut so fine that reading them back takes more than was saved.
constexpr size_t ample_share_per_worker = size_t{256} << 20;
constexpr Duration review_interval = std::chrono::milliseconds(15);

}  // namespace

MemoryQueue::Ticket::Ticket(MemoryQueue& queue, const MemoryPool& memory, Scheduler& scheduler,
                            int32_t owner)
    : queue_(queue), memory_(memory), owner_(owner), admission_(scheduler), share_(queue.limit_) {
  queue_.tickets_.fetch_add(1, std::memory_order_relaxed);
}

MemoryQueue::Ticket::~Ticket() {
  queue_.tickets_.fetch_sub(1, std::memory_order_relaxed);
  if (has_queued_) queue_.leave(*this);
}

Task<void> MemoryQueue::Ticket::wait(Cancellation& cancellation) {
  if (!has_queued_.exchange(true)) queue_.enter(*this);
  return admission_.wait_until([this] { return is_admitted_.load(); }, &cancellation);
}

MemoryQueue::MemoryQueue(MemoryPool& server, size_t workers, std::function<size_t()> cached_bytes,
                         Clock& clock)
    : clock_(clock),
      server_(server),
      result_memory_(server),
      cached_bytes_(std::move(cached_bytes)),
      limit_(server.limit()),
      least_share_(std::min(budget::least_claim.of(limit_), ample_share_per_worker * workers)) {}

bool MemoryQueue::is_within_allowance(size_t bytes) const {
  if (bytes <= least_allowance) return true;
  return bytes <= budget::allowances.of(limit_) /
                      std::max<size_t>(tickets_.load(std::memory_order_relaxed), 4);
}

void MemoryQueue::enter(Ticket& ticket) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(&ticket);
  rebalance();
  if (!ticket.is_admitted_) ++waits_;
}

void MemoryQueue::leave(Ticket& ticket) {
  const std::lock_guard lock(mutex_);
  (ticket.is_admitted_ ? admitted_ : waiting_).remove(&ticket);
  rebalance();
}

void MemoryQueue::review() {
  const std::lock_guard lock(mutex_);
  is_review_scheduled_ = false;
  last_review_ = clock_.now();
  for (Ticket* ticket : admitted_) {
    if (ticket->has_moved_.exchange(false)) ticket->last_move_ = last_review_;
    const size_t peak = ticket->memory_.peak();
    if (std::exchange(ticket->last_peak_, peak) < peak) ticket->last_growth_ = last_review_;
  }
  rebalance();
}

bool MemoryQueue::is_stalled(const Ticket& ticket) const {
  return last_review_ - ticket.last_move_ > settling_time;
}

// What must be set aside for an admitted query. It may need its peak again, for the next slab of a
// sort or partition of a join.
size_t MemoryQueue::claim_of(const Ticket& ticket) const {
  if (is_stalled(ticket)) return ticket.memory_.used();
  const size_t peak = ticket.memory_.peak();
  const bool is_content = last_review_ - ticket.last_growth_ > settling_time &&
                          peak < budget::content_query.of(least_share_);
  return is_content ? 2 * peak : std::max(peak, least_share_);
}

// Returns the bytes that nothing holds or claims, which are negative if too many are claimed.
int64_t MemoryQueue::update_claims() {
  auto held_by_others = static_cast<int64_t>(server_.used() - cached_bytes_());
  auto unclaimed = static_cast<int64_t>(limit_);
  for (Ticket* ticket : admitted_) {
    ticket->claim_ = claim_of(*ticket);
    held_by_others -= static_cast<int64_t>(ticket->memory_.used());
    unclaimed -= static_cast<int64_t>(ticket->claim_);
  }
  return unclaimed - std::max<int64_t>(held_by_others, 0);
}

void MemoryQueue::rebalance() {
  if (waiting_.empty() && admitted_.empty()) return;
  if (!std::exchange(is_review_scheduled_, true)) review_timer_.start(review_interval);
  int64_t unclaimed = update_claims();
  int64_t moving =
      std::ranges::count_if(admitted_, [&](const Ticket* ticket) { return !is_stalled(*ticket); });
  while (!waiting_.empty()) {
    Ticket& next = *waiting_.front();
    const bool fits =
        unclaimed + static_cast<int64_t>(next.memory_.used()) >= static_cast<int64_t>(least_share_);
    // A stalled query may itself be waiting for one in the queue, so nothing waits for those alone.
    if (!fits && moving > 0) break;
    admitted_.splice(admitted_.end(), waiting_, waiting_.begin());
    next.last_move_ = next.last_growth_ = clock_.now();
    next.has_moved_ = true;
    unclaimed = update_claims();
    ++moving;
  }
  for (Ticket* ticket : admitted_) {
    const int64_t share =
        static_cast<int64_t>(ticket->claim_) + unclaimed / std::max<int64_t>(moving, 1);
    ticket->share_ =
        std::max(share, static_cast<int64_t>(budget::least_query_share.of(least_share_)));
    if (!ticket->is_admitted_.exchange(true)) ticket->admission_.notify_all();
  }
}

MemoryQueue::Load MemoryQueue::load() const {
  const std::lock_guard lock(mutex_);
  return {admitted_.size(), waiting_.size(), waits_};
}

bool MemoryQueue::is_waiting(int32_t owner) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(waiting_,
                             [owner](const Ticket* ticket) { return ticket->owner_ == owner; });
}

}  // namespace asofdb
