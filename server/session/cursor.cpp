#include "server/session/cursor.h"

#include "common/memory/heap.h"
#include "common/memory/memory_budget.h"
#include "planner/plan/plan_effects.h"
#include "server/session/session_context.h"
#include "server/session/session_memory.h"

namespace asofdb {

Cursor::Cursor(SessionContext& session, std::vector<Field> fields, Batch rows)
    : session_(session), fields_(std::move(fields)) {
  if (rows.size > 0) buffered_.push_back(std::move(rows));
}

Cursor::Cursor(SessionContext& session, PlannedQuery query)
    : session_(session),
      fields_(result_fields(*query.plan)),
      planned_(std::move(query)),
      buffered_memory_(session.engine().memory()) {
  planned_->scope.functions.cancellation = nullptr;  // it ends with the statement that planned
}

size_t Cursor::held_bytes() const {
  size_t bytes = planned_ ? plan_bytes(*planned_->plan) : 0;
  for (const Batch& batch : buffered_) bytes += batch.byte_size();
  return bytes;
}

Task<uint64_t> Cursor::read(uint64_t limit, std::shared_ptr<const RowEncoder> encoder,
                            Consumer consume) {
  if (is_closed_) throw SqlError(SqlState::ObjectNotInPrerequisiteState, "portal cannot be run");
  const uint64_t start = position_;
  std::exception_ptr failure;
  try {
    while (position_ - start < limit && !is_past_end_) {
      co_await session_.yield_point();
      session_.cancellation().check();
      const uint64_t wanted = limit == all_rows ? all_rows : limit - (position_ - start);
      std::optional<ResultChunk> chunk = co_await next(wanted, encoder);
      is_past_end_ = !chunk;
      if (!chunk) break;
      position_ += chunk->rows;
      // A slow client may keep the chunk here for any time. A small one is not worth failing for.
      constexpr size_t least_charged_bytes = size_t{1} << 20;
      MemoryCharge charge(session_.engine().memory());
      if (chunk->bytes.size() >= least_charged_bytes) charge.add(chunk->bytes.capacity());
      co_await consume(*chunk);
    }
    co_return position_ - start;
  } catch (...) {
    failure = std::current_exception();
  }
  co_await close();
  std::rethrow_exception(failure);
}

Task<uint64_t> Cursor::send(uint64_t limit, std::span<const ValueFormat> formats) {
  Client& client = session_.client();
  return read(limit, client.row_encoder(fields_, formats, session_.settings_for(fields_)),
              [&client](ResultChunk& chunk) { return client.send_rows(chunk.bytes); });
}

Task<uint64_t> Cursor::skip(uint64_t limit) {
  return read(limit, nullptr, [](ResultChunk&) -> Task<void> { co_return; });
}

Task<std::optional<ResultChunk>> Cursor::next(uint64_t limit,
                                              std::shared_ptr<const RowEncoder> encoder) {
  if (buffered_.empty() && !spilled_.empty()) co_await read_spilled();
  if (buffered_.empty()) {
    if (!planned_) co_return std::nullopt;
    // The workers can encode only if this read takes every row: a later one may want other formats.
    std::optional<ResultChunk> chunk =
        co_await next_of_query(limit, limit == all_rows ? encoder : nullptr);
    if (!chunk || chunk->batch.size == 0) co_return chunk;
    buffered_.push_back(std::move(chunk->batch));
  }
  ResultChunk chunk;
  chunk.batch = take_buffered(limit);
  chunk.rows = chunk.batch.size;
  const HeapWatch watch;
  if (encoder) encoder->encode(chunk.batch, chunk);
  co_return chunk;
}

Task<std::optional<ResultChunk>> Cursor::next_of_query(uint64_t limit,
                                                       std::shared_ptr<const RowEncoder> encoder) {
  if (!query_) {
    query_ = std::make_unique<Query>(planned_->plan, planned_->scope.functions,
                                     planned_->environment, std::move(encoder));
  }
  std::optional<ResultChunk> chunk = co_await query_->next(&session_.cancellation(), limit);
  if (!chunk) {
    query_.reset();
    planned_.reset();
  }
  co_return chunk;
}

Batch Cursor::take_buffered(uint64_t limit) {
  Batch batch = std::move(buffered_.front());
  if (batch.size <= limit) {
    buffered_.pop_front();
    return batch;
  }
  const auto count = static_cast<uint32_t>(limit);
  buffered_.front() = batch.slice(count, batch.size - count);
  return batch.slice(0, count);
}

Task<void> Cursor::finish_query() {
  while (planned_) {
    co_await session_.yield_point();
    if (std::optional<ResultChunk> chunk = co_await next_of_query(all_rows, nullptr)) {
      co_await keep(std::move(chunk->batch));
    }
  }
}

Task<void> Cursor::keep(Batch rows) {
  const QueryEnvironment& environment = planned_->environment;
  MemoryPool& memory = session_.engine().memory();
  const size_t bytes = rows.byte_size();
  if (!file_ && environment.spill_space != nullptr &&
      (planned_->scope.functions.settings.debug_force_spill ||
       buffered_memory_.bytes() + bytes > budget::one_operator_when_short.of(memory.limit()))) {
    file_ = std::make_unique<SpillFile>(environment.scheduler, *environment.spill_space, memory);
  }
  if (file_) {
    spilled_.push_back(co_await file_->write({&rows, 1}));
  } else {
    buffered_memory_.add(bytes);
    buffered_.push_back(std::move(rows));
  }
}

Task<void> Cursor::read_spilled() {
  std::ranges::move(co_await file_->read(spilled_.front()), std::back_inserter(buffered_));
  spilled_.pop_front();
  if (spilled_.empty()) file_.reset();
}

Task<void> Cursor::prepare_to_hold() {
  if (std::exchange(is_held_, true) || !planned_) co_return;
  const PlanNode& root = *planned_->plan->root;
  if (!effects_of_plan(root).empty()) {
    co_await finish_query();
  } else if (plan_may_raise(root)) {
    // Run a second copy of the query only to raise its errors now. The cursor's own query goes on
    // reading the same snapshot, so no rows need be stored.
    co_await session_.yield_point();
    Query trial(planned_->plan, planned_->scope.functions, planned_->environment);
    co_await trial.run(&session_.cancellation());
  }
}

Task<void> Cursor::close() {
  is_closed_ = true;
  if (query_) {
    co_await session_.yield_point();
    co_await query_->close();
  }
  query_.reset();
  planned_.reset();
  buffered_.clear();
  spilled_.clear();
  file_.reset();
}

}  // namespace asofdb
