#include "storage/store/maintenance.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "common/memory/memory_budget.h"

namespace asofdb {
namespace {

constexpr std::chrono::milliseconds tick_length{250};
constexpr uint64_t ticks_after_failure = 40;
// Tails are looked at on every tick, and blocks on every so many.
constexpr uint64_t ticks_between_routine_passes = 20;

void log_failure(const std::exception_ptr& failure) {
  const SqlError error = to_sql_error(failure);
  spdlog::error("storage maintenance failed: {} {}", error.message(), error.detail());
}

}  // namespace

std::set<Oid> tails_to_seal(const StoreState& state, uint64_t max_bytes) {
  std::vector<std::pair<uint64_t, Oid>> tails;
  uint64_t total = 0;
  for (const auto& [id, table] : state.tables) {
    total += tails.emplace_back(unsealed_bytes(*table.version), id).first;
  }
  std::set<Oid> largest;
  if (total <= max_bytes) return largest;
  for (std::ranges::sort(tails); total > max_bytes / 2; tails.pop_back()) {
    total -= tails.back().first;
    largest.insert(tails.back().second);
  }
  return largest;
}

Maintenance::Maintenance(const StoreOptions& options, size_t memory_limit, DataDirectory& directory,
                         BlockFiles& files, Committer& committer,
                         const std::atomic<uint64_t>& next_id)
    : directory_(directory),
      files_(files),
      committer_(committer),
      next_id_(next_id),
      checkpoint_log_bytes_(
          std::min<uint64_t>(options.checkpoint_log_bytes, budget::log_to_replay.of(memory_limit))),
      max_unsealed_bytes_(budget::unsealed_rows.of(memory_limit)) {
  if (options.background_maintenance) {
    ticker_.emplace(files.scheduler().clock(), tick_length, [this] { tick(); });
  }
}

Maintenance::~Maintenance() {
  stop_ticking();
}

void Maintenance::stop_ticking() {
  is_stopping_ = true;
  ticker_.reset();
  is_stopping_ = false;
}

void Maintenance::tick() {
  if (directory_.is_stopped()) return;
  try {
    // Even after a failure, which may have been for want of the space that this frees.
    files_.remove_discarded();
    if (idle_ticks_ > 0) --idle_ticks_;
    if (idle_ticks_ == 0) do_what_is_due();
  } catch (...) {
    log_failure(std::current_exception());
    idle_ticks_ = ticks_after_failure;
  }
}

void Maintenance::do_what_is_due() {
  const std::lock_guard lock(work_mutex_);
  const bool is_routine_pass = ++ticks_ % ticks_between_routine_passes == 0;
  const bool is_log_long = committer_.bytes_since_checkpoint() >= checkpoint_log_bytes_;
  const CompactionLevel level = is_log_long       ? CompactionLevel::AllTails
                                : is_routine_pass ? CompactionLevel::Routine
                                                  : CompactionLevel::LongTails;
  const std::set<Oid> sealed = tails_to_seal(*committer_.state(), max_unsealed_bytes_);
  const std::exception_ptr failure = compact_tables(
      [&](Oid id) { return sealed.contains(id) ? CompactionLevel::AllTails : level; });
  if (is_log_long || is_checkpoint_unfinished_ ||
      (is_routine_pass && committer_.holds_unused_blocks())) {
    write_checkpoint();
  }
  if (failure) std::rethrow_exception(failure);
}

void Maintenance::checkpoint(const std::set<Oid>& vacuumed) {
  const std::lock_guard lock(work_mutex_);
  files_.remove_discarded();
  const std::exception_ptr failure = compact_tables([&](Oid id) {
    return vacuumed.contains(id) ? CompactionLevel::Vacuum : CompactionLevel::AllTails;
  });
  write_checkpoint();
  if (failure) std::rethrow_exception(failure);
}

void Maintenance::close() {
  stop_ticking();
  try {
    if (directory_.is_stopped()) return;
    const std::lock_guard lock(work_mutex_);
    const bool holds_unused = committer_.holds_unused_blocks();
    if (holds_unused || is_checkpoint_unfinished_ || committer_.bytes_since_checkpoint() > 0) {
      write_checkpoint();
    }
    files_.remove_discarded();
  } catch (...) {
    log_failure(std::current_exception());
  }
}

// A table that cannot be compacted, being damaged or too large for the space left, must not keep
// the others from it, nor the checkpoint that frees space. So the first failure is returned.
std::exception_ptr Maintenance::compact_tables(
    const std::function<CompactionLevel(Oid)>& level_of) {
  std::vector<Oid> ids;
  for (const auto state = committer_.state(); const auto& [id, table] : state->tables) {
    ids.push_back(id);
  }
  std::exception_ptr failure;
  for (const Oid id : ids) {
    try {
      compact_table(id, level_of(id));
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
  }
  return failure;
}

void Maintenance::compact_table(Oid id, CompactionLevel level) {
  const auto plan = [&](const TableVersion* table) {
    return table ? plan_compaction(*table, level, files_.limits()) : std::vector<TableSegments>();
  };
  if (plan(committer_.state()->find_table(id)).empty()) return;
  const auto table = committer_.rearrange(id, [](TableVersion& version) { version.close_tail(); });
  for (const TableSegments& run : plan(table.get())) {
    if (is_stopping_) return;
    const TableSegments rewritten = rewrite_segments(run, *table, files_);
    if (!committer_.rearrange(id, [&](TableVersion& now) { now.replace(run, rewritten); })) return;
  }
}

void Maintenance::write_checkpoint() {
  is_checkpoint_unfinished_ = true;
  Committer::Boundary boundary = committer_.begin_checkpoint();
  write_manifest(directory_, *boundary.state, next_id_, boundary.first_log_file);
  committer_.end_checkpoint(boundary);
  is_checkpoint_unfinished_ = false;
  ++checkpoint_count_;
  for (const uint64_t number : directory_.numbers_of(FileKind::Log)) {
    if (number >= boundary.first_log_file) break;
    directory_.files().remove(directory_.path_of(FileKind::Log, number));
  }
  files_.remove_discarded();
}

}  // namespace asofdb
