#include "storage/store/table_jobs.h"

#include <algorithm>

#include "common/memory/memory_budget.h"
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

Task<bool> TableJobs::step(Oid table, bool is_sealing, Planner plan, Cancellation& cancellation) {
  cancellation.check();
  Turn turn(*this, table, is_sealing);
  co_await turn.wait(cancellation);
  const std::shared_ptr<const TableVersion> version = committer_.state()->share_table(table);
  std::optional<MergePlan> chosen;
  if (version) chosen = co_await plan(*version);
  if (!chosen) co_return false;

  const Merge merge = co_await Merge::run(*chosen, *version, files_, memory_, &cancellation);
  const Committer::MakeCommit install = [&](const StoreState& state) {
    const TableVersion* now = state.find_table(table);
    if (!now) return StoreCommit();
    return StoreCommit{{{.id = table,
                         .kind = ChangeKind::Merge,
                         .is_temporary = now->is_temporary(),
                         .columns = now->columns(),
                         .edit = merge.edit_for(*now, &memory_)}}};
  };
  try {
    co_await committer_.commit(install);
  } catch (const PartsHaveMoved&) {
    // A chunk has grown across the ids of the result. A later pass takes that chunk in.
    ASOFDB_CHECK(chosen->output == Run::Main);
  }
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
    const Planner oldest_chunks = [&](const TableVersion& now) {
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
  const Planner next_in_pass = [&](const TableVersion& now) {
    if (!pass) pass.emplace(now, thoroughness, files_.limits());
    return pass->next(now, memory_);
  };
  const Planner side_merge = [](const TableVersion& now) {
    return ready_plan(plan_side_merge(now));
  };
  co_await repeat_step(table, false, side_merge, cancellation);
  co_await repeat_step(table, false, next_in_pass, cancellation);
}

}  // namespace asofdb
