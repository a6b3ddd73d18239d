#include "executor/result_channel.h"

#include <algorithm>

#include "common/memory/memory_budget.h"

namespace asofdb {
namespace {

// The morsel being read needs only enough in hand to keep the reader busy. The others must hold
// most of a morsel each, or their workers would stand idle.
constexpr size_t first_morsel_bytes = size_t{1} << 20;
constexpr size_t channel_bytes_per_worker = size_t{4} << 20;

size_t bytes_held_by(const ResultChunk& chunk) {
  return sizeof(chunk) + chunk.bytes.capacity() + chunk.row_ends.capacity() * sizeof(size_t) +
         chunk.batch.byte_size();
}

}  // namespace

ResultChannel::ResultChannel(Scheduler& scheduler, MemoryPool& memory)
    : memory_(memory),
      max_bytes_(channel_bytes_per_worker * scheduler.worker_count()),
      reader_(scheduler),
      writers_(scheduler),
      held_(memory) {}

ResultChannel::MorselChunks& ResultChannel::chunks_of(MorselIndex morsel) {
  const size_t index = morsel - first_morsel_;
  if (index >= morsels_.size()) morsels_.resize(index + 1);
  return morsels_[index];
}

void ResultChannel::skip_read_morsels() {
  while (!morsels_.empty() && morsels_.front().has_ended && morsels_.front().entries.empty()) {
    morsels_.pop_front();
    ++first_morsel_;
  }
}

void ResultChannel::drop_chunks() {
  morsels_.clear();
  held_ = MemoryCharge();
}

void ResultChannel::send(ResultChunk chunk, MorselIndex morsel) {
  const size_t bytes = bytes_held_by(chunk);
  rows_sent_ += chunk.rows;
  {
    const std::lock_guard lock(mutex_);
    held_.add(bytes);
    MorselChunks& chunks = chunks_of(morsel);
    chunks.entries.push_back({std::move(chunk), bytes});
    chunks.bytes += bytes;
    if (morsel != first_morsel_) return;
  }
  reader_.notify_all();
}

void ResultChannel::end_morsel(MorselIndex morsel) {
  bool is_readable = false;
  {
    const std::lock_guard lock(mutex_);
    chunks_of(morsel).has_ended = true;
    skip_read_morsels();
    is_readable = has_chunk();
  }
  if (is_readable) reader_.notify_all();
  writers_.notify_all();
}

bool ResultChannel::is_full_for(MorselIndex morsel) {
  const std::lock_guard lock(mutex_);
  // Once all channels together hold their part of memory, each worker may leave only one chunk.
  const bool is_short = memory_.used() > budget::unread_results.of(memory_.limit());
  // The first morsel's worker never waits for later morsels, which cannot be read before it ends.
  if (morsel == first_morsel_) return chunks_of(morsel).bytes > (is_short ? 0 : first_morsel_bytes);
  return held_.bytes() > (is_short ? 0 : max_bytes_);
}

Task<void> ResultChannel::wait_for_room(MorselIndex morsel, Cancellation& cancellation) {
  return writers_.wait_until([this, morsel] { return !is_full_for(morsel); }, &cancellation);
}

uint64_t ResultChannel::rows_wanted() const {
  const uint64_t requested = rows_requested_;
  return requested == all_rows ? all_rows : requested - std::min(requested, rows_sent_.load());
}

Task<void> ResultChannel::wait_for_demand(Cancellation& cancellation) {
  return writers_.wait_until([this] { return rows_wanted() > 0; }, &cancellation);
}

Task<void> ResultChannel::wait_for_earlier(MorselIndex morsel, Cancellation& cancellation) {
  const auto have_ended = [this, morsel] {
    const std::lock_guard lock(mutex_);
    for (MorselIndex earlier = first_morsel_; earlier < morsel; ++earlier) {
      if (!chunks_of(earlier).has_ended) return false;
    }
    return true;
  };
  return writers_.wait_until(have_ended, &cancellation);
}

void ResultChannel::request(uint64_t rows) {
  const uint64_t total = rows == all_rows ? all_rows : rows_received_ + rows;
  if (rows_requested_.exchange(total) != total) writers_.notify_all();
}

void ResultChannel::end(std::exception_ptr failure) {
  std::shared_ptr<void> abandoned;
  {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
    failure_ = std::move(failure);
    abandoned = std::move(abandoned_query_);
    if (abandoned) drop_chunks();
  }
  reader_.notify_all();
}

Task<std::optional<ResultChunk>> ResultChannel::receive() {
  co_await reader_.wait_until([this] {
    const std::lock_guard lock(mutex_);
    return has_ended_ || has_chunk();
  });
  std::optional<ResultChunk> chunk;
  {
    const std::lock_guard lock(mutex_);
    if (!has_chunk()) {
      drop_chunks();
      // A copy, since a worker may be the last to let go of this channel and of the original.
      if (failure_) throw to_sql_error(failure_);
      co_return chunk;
    }
    MorselChunks& chunks = morsels_.front();
    Entry& entry = chunks.entries.front();
    chunk = std::move(entry.chunk);
    rows_received_ += chunk->rows;
    chunks.bytes -= entry.bytes;
    held_.resize(held_.bytes() - entry.bytes);
    chunks.entries.pop_front();
    skip_read_morsels();
  }
  writers_.notify_all();
  co_return chunk;
}

Task<void> ResultChannel::discard() {
  co_await reader_.wait_until([this] {
    const std::lock_guard lock(mutex_);
    if (has_ended_) drop_chunks();
    return has_ended_;
  });
}

void ResultChannel::hold_until_end(std::shared_ptr<void> query) {
  const std::lock_guard lock(mutex_);
  if (has_ended_) {
    drop_chunks();
  } else {
    abandoned_query_ = std::move(query);
  }
}

}  // namespace asofdb
