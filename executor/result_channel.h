#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "common/async/wait_list.h"
#include "executor/pipeline/pipeline.h"
#include "executor/query.h"

namespace asofdb {

// Carries a query's chunks from its workers to its reader, in morsel order. Thread-safe.
class ResultChannel {
 public:
  // The pool may be shared with other channels. It is not used after the reader has seen the end,
  // or after `discard`.
  ResultChannel(Scheduler& scheduler, MemoryPool& memory);

  void send(ResultChunk chunk, MorselIndex morsel);
  void end_morsel(MorselIndex morsel);
  // Whether the worker on this morsel is too far ahead of the reader.
  bool is_full_for(MorselIndex morsel);
  Task<void> wait_for_room(MorselIndex morsel, Cancellation& cancellation);
  // How many more rows the reader has asked for than have been sent.
  uint64_t rows_wanted() const;
  Task<void> wait_for_demand(Cancellation& cancellation);
  // Until every morsel before this one has ended.
  Task<void> wait_for_earlier(MorselIndex morsel, Cancellation& cancellation);
  // Every worker has stopped.
  void end(std::exception_ptr failure);

  // The reader will take this many rows beyond those that it has received.
  void request(uint64_t rows);
  // The chunks that precede a failure come before it is thrown.
  Task<std::optional<ResultChunk>> receive();
  // Waits for the end, and drops what is unread.
  Task<void> discard();
  // For a reader that leaves: keeps what the workers use alive until they stop.
  void hold_until_end(std::shared_ptr<void> query);

 private:
  struct Entry {
    ResultChunk chunk;
    size_t bytes;
  };
  struct MorselChunks {
    std::deque<Entry> entries;
    size_t bytes = 0;
    bool has_ended = false;
  };

  // These need the lock.
  MorselChunks& chunks_of(MorselIndex morsel);
  void skip_read_morsels();
  bool has_chunk() const { return !morsels_.empty() && !morsels_.front().entries.empty(); }
  void drop_chunks();

  const MemoryPool& memory_;
  const size_t max_bytes_;
  WaitList reader_;
  WaitList writers_;
  std::atomic<uint64_t> rows_requested_ = 0;
  std::atomic<uint64_t> rows_sent_ = 0;
  uint64_t rows_received_ = 0;  // only the reader uses it
  std::mutex mutex_;
  std::deque<MorselChunks> morsels_;
  MorselIndex first_morsel_ = 0;
  MemoryCharge held_;
  bool has_ended_ = false;
  std::exception_ptr failure_;
  std::shared_ptr<void> abandoned_query_;
};

}  // namespace asofdb
