#include "storage/store/store.h"

#include <limits>

#include "common/memory/memory_budget.h"
#include "storage/records/commit_codec.h"

namespace asofdb {
namespace {

std::shared_ptr<FileSystem> real_file_system(const StoreOptions& options) {
  return options.file_system ? options.file_system : os_file_system();
}

std::unique_ptr<FileLock> create_and_lock(const DataDirectory& directory) {
  create_directories(directory.files(), directory.path());
  return directory.files().lock(directory.path());
}

struct CommitAwaiter {
  Committer& committer;
  Scheduler& scheduler;
  StoreCommit commit;
  std::string record;
  CommitOutcome outcome;

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> coroutine) {
    committer.submit(std::move(commit), std::move(record), [this, coroutine](CommitOutcome result) {
      outcome = std::move(result);
      scheduler.post(coroutine);
    });
  }
  std::vector<RowId> await_resume() {
    if (outcome.failure) std::rethrow_exception(outcome.failure);
    return std::move(outcome.first_row_ids);
  }
};

std::string describe_problem(const SqlError& error) {
  return error.detail().empty() ? error.message() : error.message() + ". " + error.detail();
}

}  // namespace

Store::Store(const StoreOptions& options, const MetadataSeed& seed, Scheduler& scheduler,
             MemoryPool& memory)
    : directory_(options.directory.empty() ? make_memory_file_system() : real_file_system(options),
                 options.directory.empty() ? "/memory" : options.directory),
      lock_(create_and_lock(directory_)),
      backup_files_(real_file_system(options)),
      memory_(memory),
      files_(
          directory_, &scheduler, memory,
          options.cache_bytes != 0 ? options.cache_bytes : budget::block_cache.of(memory.limit()),
          options.debug_block_rows != 0 ? options.debug_block_rows : max_block_rows),
      is_in_memory_(options.directory.empty()) {
  was_created_ = !holds_store(directory_);
  if (was_created_) {
    StoreState first;
    first.metadata = seed.empty->changed(seed.first_records);
    begin_creation(directory_);
    write_store(directory_, first, seed.first_id);
  }
  RecoveredStore recovered = recover_store(directory_, seed.empty, files_, &memory_);
  next_id_ = recovered.next_id;
  end_creation(directory_);
  // What was just read may not be durable yet, if the last process was killed.
  directory_.create_folders();
  committer_.emplace(directory_, std::move(recovered), memory_);
  files_.remove_unknown();
  maintenance_.emplace(options, memory.limit(), directory_, files_, *committer_, next_id_);
  memory_.set_reclaimer([this](size_t bytes) { files_.cache().reclaim(bytes); });
}

Store::~Store() {
  if (!is_in_memory_) maintenance_->close();
  maintenance_.reset();
  committer_.reset();
  memory_.set_reclaimer(nullptr);
}

StoreMetrics Store::metrics() {
  return {.commits = committer_->commit_count(),
          .log_syncs = committer_->sync_count(),
          .log_bytes = committer_->log_bytes(),
          .checkpoints = maintenance_->checkpoint_count(),
          .blocks_written = files_.blocks_written(),
          .columns_read = files_.columns_read(),
          .cached_bytes = files_.cache().usage().bytes,
          .is_stopped = directory_.is_stopped()};
}

Oid Store::allocate_id() {
  const uint64_t id = next_id_++;
  if (id > std::numeric_limits<Oid>::max()) {
    throw SqlError(SqlState::ProgramLimitExceeded, "the data directory has run out of object ids")
        .with_hint("Dump it, and restore the dump into a new one.");
  }
  return static_cast<Oid>(id);
}

Task<std::vector<RowId>> Store::commit(StoreCommit commit) {
  std::string record = encode_commit(commit, next_id_);
  CommitAwaiter awaiter{*committer_, files_.scheduler(), std::move(commit), std::move(record)};
  co_return co_await awaiter;
}

void Store::submit(StoreCommit commit) {
  std::string record = encode_commit(commit, next_id_);
  committer_->submit(std::move(commit), std::move(record), [](const CommitOutcome&) {});
}

Task<void> Store::checkpoint(std::set<Oid> vacuumed) {
  co_await run_blocking(files_.scheduler(), [&] { maintenance_->checkpoint(vacuumed); });
}

Task<void> Store::backup(std::string path, Cancellation* cancellation) {
  co_await run_blocking(files_.scheduler(), [&] {
    DataDirectory target(backup_files_, path);
    const auto lock = create_and_lock(target);
    if (!target.files().list(path).empty()) {
      throw SqlError(SqlState::DuplicateFile, "backup directory \"{}\" is not empty", path);
    }
    // Holding the state keeps its files.
    const std::shared_ptr<const StoreState> copied = state();
    write_store(target, *copied, next_id_, [&] {
      if (cancellation) cancellation->check();
    });
  });
}

CheckReport check_store(const StoreOptions& options,
                        std::shared_ptr<const Metadata> empty_metadata) {
  DataDirectory directory(real_file_system(options), options.directory);
  const auto lock = directory.files().lock(directory.path());
  MemoryPool memory;
  BlockFiles files(directory, nullptr, memory, 0, max_block_rows);
  CheckReport report;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const SqlError& error) {
      report.problems.push_back(describe_problem(error));
    }
  };
  RecoveredStore store;
  attempt([&] {
    if (!holds_store(directory)) {
      throw SqlError(SqlState::UndefinedFile, "\"{}\" is not a data directory", directory.path());
    }
    store = recover_store(directory, std::move(empty_metadata), files, nullptr);
    require_no_commit_dropped(directory, store.log_end);
  });
  for (const auto& [id, table] : store.state.tables) {
    ++report.tables;
    report.rows += table.version->live_rows();
  }
  for (const StoredBlockPtr& block : store.state.blocks()) {
    ++report.blocks;
    attempt([&] { block->verify(); });
  }
  return report;
}

}  // namespace asofdb
