#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "executor/spill/spill_file.h"
#include "server/session/planned_query.h"

namespace asofdb {

class SessionContext;

// The rows of a statement, read forward in any number of steps. A query starts at the first read.
// Unless it has been read to its end or has thrown, await `close` before destroying it.
class Cursor {
 public:
  using Consumer = std::function<Task<void>(ResultChunk& chunk)>;

  Cursor(SessionContext& session, std::vector<Field> fields, Batch rows);
  Cursor(SessionContext& session, PlannedQuery query);

  const std::vector<Field>& fields() const { return fields_; }
  // The rows read so far, and whether a read has found no more.
  uint64_t position() const { return position_; }
  bool is_past_end() const { return is_past_end_; }

  // Roughly, before the first read.
  size_t held_bytes() const;

  // These take at most `limit` rows, and return how many there were. After a failure or `close`
  // they throw 55000. Chunks are encoded if there is an encoder, and otherwise hold batches.
  Task<uint64_t> read(uint64_t limit, std::shared_ptr<const RowEncoder> encoder, Consumer consume);
  Task<uint64_t> send(uint64_t limit, std::span<const ValueFormat> formats);
  Task<uint64_t> skip(uint64_t limit);

  // Runs the query to its end, and keeps the rows for later reads: the first in memory, and the
  // rest on disk.
  Task<void> finish_query();
  // For WITH HOLD, before the first commit: has all the query's side effects and errors now.
  Task<void> prepare_to_hold();
  Task<void> close();

 private:
  Task<std::optional<ResultChunk>> next(uint64_t limit, std::shared_ptr<const RowEncoder> encoder);
  Task<std::optional<ResultChunk>> next_of_query(uint64_t limit,
                                                 std::shared_ptr<const RowEncoder> encoder);
  Task<void> keep(Batch rows);
  Task<void> read_spilled();
  Batch take_buffered(uint64_t limit);

  SessionContext& session_;
  std::vector<Field> fields_;
  std::optional<PlannedQuery> planned_;  // until the query has ended
  std::unique_ptr<Query> query_;
  std::deque<Batch> buffered_;
  MemoryCharge buffered_memory_;
  std::unique_ptr<SpillFile> file_;
  std::deque<SpillExtent> spilled_;  // the rows that follow those in `buffered_`
  uint64_t position_ = 0;
  bool is_past_end_ = false;
  bool is_closed_ = false;
  bool is_held_ = false;
};

}  // namespace asofdb
