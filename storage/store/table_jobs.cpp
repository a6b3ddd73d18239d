#include "storage/store/table_jobs.h"

#include <algorithm>

#include "common/memory/memory_budget.h"
#include "storage/merge/expiry.h"
#include "storage/merge/merge.h"

namespace asofdb {
namespace {

// A step holds a block that it reads, one that it fills, and one that is being encoded.
constexpr size_t blocks_held_by_step = 3;

size_t affordable_steps(const PartFiles& files, const MemoryPool& memory) {
  // Two merges, so that a slow one leaves a place for other tables, and a seal.
  constexpr size_t least = 3;
  const size_t affordable =
      budget::table_jobs.of(memory.limit()) / (blocks_held_by_step * files.limits().block_bytes);
  return std::max(least, std::min(affordable, files.scheduler().worker_count()));
}

bool may_have_expired_rows(const TableVersion* table, int64_t now) {
  if (!table || !table->has_retention()) return false;
  const Partitions partitions(*table);
  const std::optional<TimeBounds> times = partitions.times();
  return times && times->first < partitions.retained_from(now);
}

// A table's rows and their definition, without holding on to any other table's.
std::pair<std::shared_ptr<const TableVersion>, std::shared_ptr<const Metadata>> table_in(
    const StoreState& state, Oid table) {
  return {state.share_table(table), state.metadata};
}

Task<std::optional<MergePlan>> ready_plan(std::optional<MergePlan> plan) {
  co_return plan;
}

}  // namespace

// A step's claim on its table, from when it starts to wait.
class TableJobs::Turn {
 public:
  Turn(TableJobs& jobs, Oid table, bool is_sealing)
      : jobs_(jobs), table_(table), is_sealing_(is_sealing) {
    const std::lock_guard lock(jobs_.mutex_);
    if (is_sealing_) jobs_.waiting_to_seal_.insert(table_);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    {
      const std::lock_guard lock(jobs_.mutex_);
      if (is_sealing_) jobs_.waiting_to_seal_.extract(table_);
      if (has_begun_) jobs_.busy_.erase(table_);
      if (has_begun_ && !is_sealing_) --jobs_.merging_steps_;
    }
    jobs_.step_ended_.notify_all();
  }

  Task<void> wait(Cancellation& cancellation) {
    return jobs_.step_ended_.wait_until(
        [this] { return has_begun_ = has_begun_ || jobs_.try_begin_step(table_, is_sealing_); },
        &cancellation);
  }

 private:
  TableJobs& jobs_;
  Oid table_;
  bool is_sealing_;
  bool has_begun_ = false;
};

TableJobs::TableJobs(PartFiles& files, Committer& committer, MemoryPool& memory)
    : files_(files),
      committer_(committer),
      memory_(memory),
      max_steps_(affordable_steps(files, memory)),
      step_ended_(files.scheduler()) {}

bool TableJobs::try_begin_step(Oid table, bool is_sealing) {
  const std::lock_guard lock(mutex_);
  if (busy_.contains(table) || busy_.size() == max_steps_) return false;
  if (!is_sealing && (waiting_to_seal_.contains(table) || merging_steps_ + 1 == max_steps_)) {
    return false;
  }
  busy_.insert(table);
  if (!is_sealing) ++merging_steps_;
  return true;
}

Task<void> TableJobs::install(Oid table, ChangeKind kind, MakeEdit make_edit) {
  const Committer::MakeCommit make_commit = [&](const StoreState& state) {
    const TableVersion* now = state.find_table(table);
    TableEdit edit = now ? make_edit(*now) : TableEdit();
    if (edit.empty()) return StoreCommit();
    return StoreCommit{{{.id = table,
                         .kind = kind,
                         .is_temporary = now->is_temporary(),
                         .columns = now->columns(),
                         .edit = std::move(edit)}}};
  };
  co_await committer_.commit(make_commit);
}

void TableJobs::index_later_if_changed(Oid table, const Metadata& before) {
  if (committer_.state()->metadata->index_ids_of(table) != before.index_ids_of(table)) {
    files_.indexes().note_missing();
  }
}

Task<bool> TableJobs::step(Oid table, bool is_sealing, Planner plan, Cancellation& cancellation) {
  cancellation.check();
  Turn turn(*this, table, is_sealing);
  co_await turn.wait(cancellation);
  const auto [version, metadata] = table_in(*committer_.state(), table);
  const IndexSpecs indexes = metadata->indexes_of(table);
  std::optional<MergePlan> chosen;
  if (version) chosen = co_await plan(*version, indexes);
  if (!chosen) co_return false;

  const Merge merge =
      co_await Merge::run(*chosen, *version, indexes, files_, memory_, &cancellation);
  try {
    co_await install(table, ChangeKind::Merge,
                     [&](const TableVersion& now) { return merge.edit_for(now, &memory_); });
  } catch (const PartsHaveMoved&) {
    // A chunk has grown across the ids of the result. A later pass takes that chunk in.
    ASOFDB_CHECK(chosen->output == Run::Main);
  }
  index_later_if_changed(table, *metadata);
  co_return true;
}

Task<void> TableJobs::repeat_step(Oid table, bool is_sealing, Planner plan,
                                  Cancellation& cancellation) {
  while (co_await step(table, is_sealing, plan, cancellation))
    co_await Reschedule{files_.scheduler()};
}

Task<void> TableJobs::seal(Oid table, Cancellation& cancellation) {
  std::shared_ptr<const TableVersion> version = committer_.state()->share_table(table);
  if (!version || version->total(&RunTotals::unsealed_rows) == 0) co_return;
  // Rows may arrive as fast as they are sealed, so newer chunks are left for another time.
  const PartId end = std::exchange(version, nullptr)->next_chunk_id();
  for (const Run run : {Run::Main, Run::Side}) {
    const Planner oldest_chunks = [&](const TableVersion& now, const IndexSpecs&) {
      std::optional<MergePlan> plan = plan_seal(now, run, files_.limits());
      const bool is_newer =
          plan && plan->replaced[0] >= end && plan->replaced[0] < now.next_chunk_id();
      return ready_plan(is_newer ? std::nullopt : std::move(plan));
    };
    co_await repeat_step(table, true, oldest_chunks, cancellation);
  }
}

Task<void> TableJobs::merge(Oid table, Thoroughness thoroughness, Cancellation& cancellation) {
  std::optional<MergePass> pass;
  const Planner next_in_pass = [&](const TableVersion& now, const IndexSpecs& indexes) {
    if (now.partitioning()) return ready_plan(std::nullopt);
    if (!pass) pass.emplace(now, indexes, thoroughness, files_.limits());
    return pass->next(now, memory_);
  };
  const Planner side_merge = [](const TableVersion& now, const IndexSpecs&) {
    return ready_plan(plan_side_merge(now));
  };
  co_await repeat_step(table, false, side_merge, cancellation);
  // A damaged part keeps only its own step from being done.
  std::exception_ptr damage;
  for (RowId reached = 0;; reached = pass->next_id()) {
    try {
      co_await repeat_step(table, false, next_in_pass, cancellation);
      break;
    } catch (...) {
      if (!is_damage(std::current_exception()) || pass->next_id() == reached) throw;
      if (!damage) damage = std::current_exception();
    }
  }
  if (damage) std::rethrow_exception(damage);
  co_await partition(table, thoroughness, cancellation);
}

Task<bool> TableJobs::partition_step(Oid table, PartitionPass& pass, Cancellation& cancellation) {
  cancellation.check();
  Turn turn(*this, table, false);
  co_await turn.wait(cancellation);
  const auto [version, metadata] = table_in(*committer_.state(), table);
  if (!version) co_return false;
  if (const std::vector<PartMove> moves = pass.next_moves(*version); !moves.empty()) {
    co_await install(table, ChangeKind::Merge, [&](const TableVersion& now) {
      TableEdit edit{.moved = moves};
      std::erase_if(edit.moved,
                    [&](const PartMove& move) { return !now.parts().contains(move.first); });
      return edit;
    });
    co_return true;
  }
  std::optional<TimeMergePlan> plan = co_await pass.next(*version, memory_);
  if (!plan) co_return false;
  const Merge merge = co_await Merge::run(*std::move(plan), *version, metadata->indexes_of(table),
                                          files_, memory_, &cancellation);
  co_await install(table, ChangeKind::Merge,
                   [&](const TableVersion& now) { return merge.edit_for(now, &memory_); });
  index_later_if_changed(table, *metadata);
  co_return true;
}

// Two passes at once would each take the other's half-merged parts for work to do.
Task<void> TableJobs::partition(Oid table, Thoroughness thoroughness, Cancellation& cancellation) {
  const auto has_time_column = [&](const TableVersion* now) { return now && now->partitioning(); };
  if (!has_time_column(committer_.state()->find_table(table))) co_return;
  bool is_claimed = false;
  const auto try_claim = [&] {
    const std::lock_guard lock(mutex_);
    return is_claimed = is_claimed || being_partitioned_.insert(table).second;
  };
  std::exception_ptr failure;
  try {
    co_await step_ended_.wait_until(try_claim, &cancellation);
    std::optional<PartitionPass> pass;
    if (const auto now = committer_.state()->share_table(table)) {
      pass.emplace(*now, thoroughness, files_);
    }
    while (pass && co_await partition_step(table, *pass, cancellation)) {
      co_await Reschedule{files_.scheduler()};
    }
  } catch (...) {
    failure = std::current_exception();
  }
  if (is_claimed) {
    const std::lock_guard lock(mutex_);
    being_partitioned_.erase(table);
  }
  step_ended_.notify_all();
  if (failure) std::rethrow_exception(failure);
}

// It may take long, so it holds no turn, and the table is sealed and merged meanwhile.
Task<int64_t> TableJobs::prepare_views(Oid table, int64_t time_of_day, ViewUpkeep* views,
                                       Cancellation& cancellation) {
  const std::shared_ptr<const TableVersion> version = committer_.state()->share_table(table);
  if (!may_have_expired_rows(version.get(), time_of_day)) co_return earliest_time;
  if (!views) co_return version->journals() ? earliest_time : latest_time;
  if (!views->is_read_by_views(table)) co_return latest_time;
  const Partitions partitions(*version);
  const int64_t cut = partitions.retained_from(time_of_day);
  const Expiry due = co_await Expiry::find({version.get(), 1}, partitions.column(), cut, &memory_);
  if (due.row_count() == 0) co_return earliest_time;
  co_return co_await views->keep_history(table, cut, cancellation) ? cut : earliest_time;
}

Task<void> TableJobs::expire(Oid table, ViewUpkeep* views, Cancellation& cancellation) {
  const int64_t time_of_day = files_.scheduler().clock().time_of_day();
  const int64_t allowed = co_await prepare_views(table, time_of_day, views, cancellation);
  if (allowed == earliest_time) co_return;
  // It frees space, so like a seal it goes before merges.
  Turn turn(*this, table, true);
  co_await turn.wait(cancellation);
  const std::shared_ptr<const TableVersion> version = committer_.state()->share_table(table);
  if (!may_have_expired_rows(version.get(), time_of_day)) co_return;
  const Partitions partitions(*version);
  const int64_t cut = std::min(allowed, partitions.retained_from(time_of_day));
  const Expiry expiry =
      co_await Expiry::find({version.get(), 1}, partitions.column(), cut, &memory_);
  if (expiry.row_count() == 0) co_return;
  co_await install(table, ChangeKind::Expire, [&](const TableVersion& now) {
    return now.partitioning() == version->partitioning() ? expiry.edit_for(now) : TableEdit();
  });
}

}  // namespace asofdb
