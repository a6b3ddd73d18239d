#include "storage/store/maintenance.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "common/memory/memory_budget.h"
#include "storage/store/index_upkeep.h"

namespace asofdb {
namespace {

constexpr std::chrono::milliseconds tick_length{250};
constexpr uint64_t ticks_after_failure = 40;
constexpr uint64_t ticks_between_routine_passes = 20;
constexpr uint64_t ticks_between_view_checks = 4;

void log_failure(const std::exception_ptr& failure) {
  const SqlError error = to_sql_error(failure);
  spdlog::error("storage maintenance failed: {} {}", error.message(), error.detail());
}

bool has_retention(const TableVersion* table) {
  return table && table->has_retention();
}

bool is_due_for_sealing(const TableVersion* table, const PartLimits& limits) {
  return table &&
         (has_long_tail(*table, Run::Main, limits) || has_long_tail(*table, Run::Side, limits));
}

}  // namespace

std::vector<Oid> tails_to_seal(const StoreState& state, uint64_t max_bytes) {
  std::vector<Oid> largest;
  if (state.unsealed_bytes <= max_bytes) return largest;
  std::vector<std::pair<uint64_t, Oid>> tails;
  for (const auto& [id, table] : state.tables) {
    tails.emplace_back(table.version->total(&RunTotals::unsealed_bytes), id);
  }
  std::ranges::sort(tails);
  for (uint64_t total = state.unsealed_bytes; total > max_bytes / 2; tails.pop_back()) {
    total -= tails.back().first;
    largest.push_back(tails.back().second);
  }
  return largest;
}

Maintenance::Maintenance(const StoreOptions& options, PartFiles& files, Committer& committer,
                         MemoryPool& memory)
    : files_(files),
      committer_(committer),
      jobs_(files, committer, memory),
      checkpointer_(files, committer,
                    std::min<uint64_t>(options.checkpoint_log_bytes,
                                       budget::log_to_replay.of(memory.limit())),
                    options.log_reserve_bytes),
      full_disk_(files.directory(), committer),
      max_unsealed_bytes_(budget::unsealed_rows.of(memory.limit())),
      runs_unasked_(options.background_maintenance),
      seal_ended_(files.scheduler()) {
  if (!runs_unasked_) return;
  // What was due when the store was last open is due still.
  for (const auto state = committer.state(); const auto& [id, table] : state->tables) {
    changed_.insert(id);
    if (table.version->has_retention()) expiring_.insert(id);
    if (is_due_for_sealing(table.version.get(), files.limits())) long_tails_.insert(id);
  }
  ticker_.emplace(files.scheduler().clock(), tick_length, [this] { tick(); });
}

Maintenance::~Maintenance() {
  stop();
}

void Maintenance::stop() {
  stopping_.cancel({SqlState::AdminShutdown, "the store is closing"});
  ticker_.reset();
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [this] { return unfinished_ == 0; });
}

void Maintenance::close() {
  stop();
  try {
    if (files_.directory().is_stopped()) return;
    if (checkpointer_.has_work()) checkpointer_.write();
    files_.remove_discarded();
  } catch (...) {
    log_failure(std::current_exception());
  }
}

void Maintenance::tick() {
  bool has_found_room = false;
  try {
    files_.remove_discarded();
    has_found_room = full_disk_.tick();
  } catch (...) {
    log_failure(std::current_exception());
  }
  {
    const std::lock_guard lock(mutex_);
    if (++ticks_ % ticks_between_routine_passes == 0) {
      to_merge_.merge(std::exchange(changed_, {}));
      std::erase_if(expiring_, [&, state = committer_.state()](Oid table) {
        return !has_retention(state->find_table(table));
      });
      to_expire_.insert(expiring_.begin(), expiring_.end());
      for (const auto state = committer_.state(); const auto& view : state->views) {
        to_expire_.insert(view.first);
      }
    }
    if (views_ != nullptr && ticks_ % ticks_between_view_checks == 0) {
      to_store_ = view_schedule_.due(*committer_.state(), files_.scheduler().clock().now());
    }
    if (files_.indexes().take_missing()) {
      for (const auto state = committer_.state(); const auto& [id, table] : state->tables) {
        if (table.version->total(&RunTotals::file_bytes) > 0) to_index_.insert(id);
      }
    }
    if (has_found_room) paused_until_tick_.clear();
    std::erase_if(paused_until_tick_, [&](const auto& paused) { return paused.second <= ticks_; });
  }
  start_due_jobs();
}

void Maintenance::note_commit(std::span<const Oid> tables) {
  if (!runs_unasked_) return;
  const std::shared_ptr<const StoreState> state = committer_.state();
  bool is_due = state->unsealed_bytes > max_unsealed_bytes_ / 2 || checkpointer_.is_due();
  {
    const std::lock_guard lock(mutex_);
    for (const Oid table : tables) {
      changed_.insert(table);
      if (has_retention(state->find_table(table))) expiring_.insert(table);
      if (!is_due_for_sealing(state->find_table(table), files_.limits())) continue;
      is_due = long_tails_.insert(table).second || is_due;
    }
  }
  if (is_due) start_due_jobs();
}

Task<void> Maintenance::reclaim_log() {
  try {
    co_await checkpointer_.run();
  } catch (...) {
    log_failure(std::current_exception());
  }
  full_disk_.expect_room();
}

Task<void> Maintenance::wait_for_room(std::span<const Oid> tables) {
  const auto has_room = [&] {
    const std::shared_ptr<const StoreState> state = committer_.state();
    return state->unsealed_bytes <= max_unsealed_bytes_ && std::ranges::all_of(tables, [&](Oid id) {
             const TableVersion* table = state->find_table(id);
             return !table || table->total(&RunTotals::unsealed_bytes) <= max_unsealed_bytes_ / 2;
           });
  };
  while (!has_room()) {
    files_.directory().require_writable();
    std::unique_lock lock(mutex_);
    const uint64_t failures = failed_seals_;
    lock.unlock();
    start_due_jobs(true);
    co_await seal_ended_.wait_until([&] {
      const std::lock_guard inner(mutex_);
      const bool is_sealing = !running_.empty() && running_.begin()->first == JobKind::Seal;
      return has_room() || failed_seals_ != failures || !is_sealing;
    });
    lock.lock();
    if (failed_seals_ != failures && !has_room()) throw SqlError(*last_seal_failure_);
    stopping_.check();
  }
}

bool Maintenance::try_claim(Job job, bool is_awaited) {
  const auto of_kind = std::ranges::count(running_, job.first, &Job::first);
  if (std::cmp_greater_equal(of_kind, jobs_.max_steps())) return false;
  return (is_awaited || !paused_until_tick_.contains(job)) && running_.insert(job).second;
}

std::vector<Maintenance::Job> Maintenance::claim_due_jobs(bool is_awaited) {
  std::vector<Job> claimed;
  const auto claim = [&](JobKind kind, Oid table) {
    if (!try_claim({kind, table}, is_awaited && kind == JobKind::Seal)) return false;
    if (kind == JobKind::View) view_schedule_.note_start(table, files_.scheduler().clock().now());
    claimed.emplace_back(kind, table);
    return true;
  };
  const std::shared_ptr<const StoreState> state = committer_.state();
  const auto sealing =
      static_cast<size_t>(std::ranges::count(running_, JobKind::Seal, &Job::first));
  // Sealing starts at half the budget, so that writers seldom have to wait.
  if (sealing < jobs_.max_steps()) {
    for (const Oid table : tails_to_seal(*state, max_unsealed_bytes_ / 2))
      claim(JobKind::Seal, table);
  }
  std::erase_if(long_tails_, [&](Oid table) {
    return !is_due_for_sealing(state->find_table(table), files_.limits());
  });
  for (const Oid table : long_tails_) claim(JobKind::Seal, table);
  const auto claim_from = [&](std::set<Oid>& tables, JobKind kind) {
    for (auto table = tables.begin(); table != tables.end();) {
      const auto of_kind = std::ranges::count(running_, kind, &Job::first);
      if (std::cmp_greater_equal(of_kind, jobs_.max_steps())) break;
      table = claim(kind, *table) ? tables.erase(table) : std::next(table);
    }
  };
  claim_from(to_expire_, JobKind::Expire);
  claim_from(to_merge_, JobKind::Merge);
  claim_from(to_index_, JobKind::Index);
  claim_from(to_store_, JobKind::View);
  if (runs_unasked_ && checkpointer_.is_due()) claim(JobKind::Checkpoint, 0);
  return claimed;
}

void Maintenance::start_due_jobs(bool is_awaited) {
  std::unique_lock lock(mutex_);
  if (stopping_.is_cancelled() || files_.directory().is_stopped()) return;
  const std::vector<Job> claimed = claim_due_jobs(is_awaited);
  unfinished_ += claimed.size();
  lock.unlock();
  for (const Job& job : claimed) {
    start_detached(run(job), [this, job](const std::exception_ptr& failure) { end(job, failure); });
  }
}

Task<void> Maintenance::run(Job job) {
  co_await Reschedule{files_.scheduler()};
  switch (job.first) {
    case JobKind::Seal: co_await jobs_.seal(job.second, stopping_); break;
    case JobKind::Merge: co_await jobs_.merge(job.second, Thoroughness::Routine, stopping_); break;
    case JobKind::Expire: co_await expire(job.second, stopping_); break;
    case JobKind::Index: co_await index_committed_parts(job.second, committer_, stopping_); break;
    case JobKind::View: co_await views_.load()->store(job.second, stopping_); break;
    case JobKind::Checkpoint: co_await checkpointer_.run(); break;
  }
}

Task<void> Maintenance::expire(Oid table, Cancellation& cancellation) {
  ViewUpkeep* const views = views_;
  if (views && committer_.state()->views.contains(table)) {
    return views->apply_retention(table, cancellation);
  }
  return jobs_.expire(table, views, cancellation);
}

// A view is younger than those that it reads, so they are stored before it.
Task<void> Maintenance::store_views_on(std::span<const Oid> tables, Cancellation& cancellation) {
  if (views_ == nullptr) co_return;
  std::set<Oid> affected(tables.begin(), tables.end());
  const auto is_affected = [&](const auto& source) { return affected.contains(source.first); };
  for (const auto views = committer_.state()->views; const auto& view : views) {
    const Oid id = view.first;
    const std::shared_ptr<const ViewState> state = view_state_in(*committer_.state(), id);
    if (!state || !(affected.contains(id) || std::ranges::any_of(state->sources, is_affected)))
      continue;
    affected.insert(id);
    try {
      if (lags_behind(*state, *committer_.state())) co_await views_.load()->store(id, cancellation);
    } catch (...) {
      cancellation.check();
      log_failure(std::current_exception());
    }
  }
}

void Maintenance::end(Job job, const std::exception_ptr& failure) {
  const auto [kind, table] = job;
  if (failure && !stopping_.is_cancelled()) log_failure(failure);
  if (failure) files_.directory().note_failure(failure);
  {
    const std::lock_guard lock(mutex_);
    running_.erase(job);
    if (kind == JobKind::View) {
      view_schedule_.note_end(table, files_.scheduler().clock().now());
      to_store_.erase(table);
    }
    if (failure) paused_until_tick_[job] = ticks_ + ticks_after_failure;
    if (runs_unasked_ && (kind == JobKind::Seal || (failure && kind == JobKind::Merge))) {
      changed_.insert(table);
    }
    if (failure && kind == JobKind::Index) to_index_.insert(table);
    if (failure && kind == JobKind::Seal) {
      ++failed_seals_;
      last_seal_failure_ = to_sql_error(failure);
    }
  }
  start_due_jobs();
  if (kind == JobKind::Seal) seal_ended_.notify_all();
  // Under the lock, as this object may be destroyed as soon as it is released.
  const std::lock_guard lock(mutex_);
  --unfinished_;
  finished_.notify_all();
}

Task<void> Maintenance::tidy(std::vector<Oid> tables, Thoroughness thoroughness,
                             Cancellation& cancellation) {
  co_await run_blocking(files_.scheduler(), [this] { files_.remove_discarded(); });
  co_await store_views_on(tables, cancellation);
  std::exception_ptr failure;
  const auto note_failure = [&] {
    if (thoroughness == Thoroughness::Routine && is_damage(std::current_exception())) {
      log_failure(std::current_exception());
    } else if (!failure) {
      failure = std::current_exception();
    }
  };
  for (const Oid table : tables) {
    try {
      co_await expire(table, cancellation);
    } catch (...) {
      note_failure();
    }
    try {
      co_await jobs_.seal(table, cancellation);
      co_await jobs_.merge(table, thoroughness, cancellation);
      co_await index_committed_parts(table, committer_, cancellation);
    } catch (...) {
      note_failure();
    }
    cancellation.check();
    co_await YieldPoint{files_.scheduler()};
  }
  co_await checkpointer_.run();
  co_await run_blocking(files_.scheduler(), [this] { files_.remove_discarded(); });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace asofdb
