#include "storage/store/store.h"

#include <algorithm>
#include <limits>

#include "common/memory/memory_budget.h"
#include "storage/migration/format_1.h"
#include "storage/part/stored_part.h"
#include "storage/records/journal_upkeep.h"
#include "storage/store/damage.h"
#include "storage/store/index_upkeep.h"

namespace asofdb {
namespace {

std::shared_ptr<FileSystem> real_file_system(const StoreOptions& options) {
  return options.file_system ? options.file_system : os_file_system();
}

std::unique_ptr<FileLock> create_and_lock(const DataDirectory& directory) {
  create_directories(directory.files(), directory.path());
  return directory.files().lock(directory.path());
}

bool adds_to_tail(const TableChange& change) {
  return std::ranges::any_of(change.edit.added,
                             [](const MarkedPart& added) { return added.part->chunk(); });
}

// Changes no file.
StoreState read_state(const DataDirectory& directory, std::shared_ptr<const Metadata> empty,
                      PartFiles& files, MemoryPool& memory, LogPosition& log_end) {
  if (format_of(directory) == 1) {
    const Format1Store store = read_format_1(directory, std::move(empty), files, memory, false);
    log_end = store.log_end;
    return store.contents.state;
  }
  const RecoveredStore store = recover_store(directory, std::move(empty), files, &memory);
  log_end = store.log_end;
  return store.contents.state;
}

std::string describe_problem(const SqlError& error) {
  std::string text = error.message() + ".";
  for (const std::string& sentence : {error.detail(), error.hint()}) {
    if (!sentence.empty()) text += " " + sentence;
  }
  return text;
}

}  // namespace

Store::Store(const StoreOptions& options, const MetadataSeed& seed, Scheduler& scheduler,
             MemoryPool& memory)
    : directory_(options.directory.empty() ? make_memory_file_system() : real_file_system(options),
                 options.directory.empty() ? "/memory" : options.directory),
      lock_(create_and_lock(directory_)),
      backup_files_(real_file_system(options)),
      memory_(memory),
      own_memory_(memory, MemoryPool::NeverRefuses{}),
      files_(
          directory_, &scheduler, memory,
          options.cache_bytes != 0 ? options.cache_bytes : budget::block_cache.of(memory.limit()),
          PartLimits::under(memory.limit(), options.debug_block_rows)),
      is_in_memory_(options.directory.empty()) {
  was_created_ = !holds_store(directory_);
  if (was_created_) {
    StoreState first;
    first.metadata = seed.empty->changed(seed.first_records);
    begin_creation(directory_);
    write_store(directory_, first, seed.first_id);
  }
  if (format_of(directory_) == 1)
    migrate_from_format_1(directory_, seed.empty, files_, own_memory_);
  RecoveredStore recovered = recover_store(directory_, seed.empty, files_, &own_memory_);
  end_creation(directory_);
  forget_missing_readers(recovered.contents.state);
  // What was just read may not be durable yet, if the last process was killed.
  directory_.create_folders();
  committer_.emplace(directory_, std::move(recovered), scheduler, own_memory_,
                     options.log_reserve_bytes);
  files_.set_damage_explainer([this](const SqlError& error, const DamagedPlace& place) {
    return explain_damage(*state(), error, place);
  });
  attach_index_files(*state(), files_.indexes());
  files_.remove_unknown();
  memory_.set_reclaimer([this](size_t bytes) { files_.cache().reclaim(bytes); });
  maintenance_.emplace(options, files_, *committer_, own_memory_);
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
          .blocks_written = files_.blocks_written,
          .columns_read = files_.columns_read,
          .cached_bytes = files_.cache().usage().bytes,
          .is_stopped = directory_.is_stopped(),
          .is_disk_full = directory_.is_full()};
}

Oid Store::allocate_id() {
  const uint64_t id = committer_->allocate_id();
  if (id > std::numeric_limits<Oid>::max()) {
    throw SqlError(SqlState::ProgramLimitExceeded, "the data directory has run out of object ids")
        .with_hint("Dump it, and restore the dump into a new one.");
  }
  return static_cast<Oid>(id);
}

Task<void> Store::commit(StoreCommit commit) {
  if (directory_.is_full()) {
    co_await run_blocking(files_.scheduler(), [this] { files_.remove_discarded(); });
  }
  std::vector<Oid> tables;
  tables.reserve(commit.tables.size());
  for (const TableChange& change : commit.tables) tables.push_back(change.id);
  if (std::ranges::any_of(commit.tables, adds_to_tail)) {
    co_await maintenance_->wait_for_room(tables);
  }
  const bool may_free_space = reserve_use_of(commit) != ReserveUse::None;
  co_await committer_->commit(std::move(commit));
  maintenance_->note_commit(tables);
  if (may_free_space && directory_.is_full()) co_await maintenance_->reclaim_log();
}

void Store::submit(StoreCommit commit) {
  committer_->submit(std::move(commit));
}

Task<void> Store::checkpoint(Cancellation* cancellation) {
  std::vector<Oid> tables;
  for (const auto now = state(); const auto& [id, table] : now->tables) tables.push_back(id);
  Cancellation never;
  co_await maintenance_->tidy(std::move(tables), Thoroughness::Routine,
                              cancellation ? *cancellation : never);
}

Task<void> Store::vacuum(std::vector<Oid> tables, Cancellation* cancellation) {
  Cancellation never;
  co_await maintenance_->tidy(std::move(tables), Thoroughness::Vacuum,
                              cancellation ? *cancellation : never);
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
    write_store(target, *copied, committer_->next_id(), [&] {
      if (cancellation) cancellation->check();
    });
  });
}

Task<std::vector<SqlError>> Store::drop_damaged_rows(Oid table, Cancellation* cancellation) {
  while (const std::shared_ptr<const TableVersion> version = state()->share_table(table)) {
    TableDamage damage;
    co_await run_blocking(files_.scheduler(),
                          [&] { damage = find_damage(*version, cancellation); });
    if (damage.errors.empty()) break;
    try {
      co_await commit({{{.id = table,
                         .is_temporary = version->is_temporary(),
                         .columns = version->columns(),
                         .edit = std::move(damage.removal)}}});
      co_return std::move(damage.errors);
    } catch (const PartsHaveMoved&) {
      continue;
    }
  }
  co_return std::vector<SqlError>();
}

CheckReport check_store(const StoreOptions& options,
                        std::shared_ptr<const Metadata> empty_metadata) {
  DataDirectory directory(real_file_system(options), options.directory);
  const auto lock = directory.files().lock(directory.path());
  MemoryPool memory;
  PartFiles files(directory, nullptr, memory, 0, PartLimits::under(memory.limit()));
  CheckReport report;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const SqlError& error) {
      report.problems.push_back(describe_problem(error));
    }
  };
  StoreState state;
  attempt([&] {
    if (!holds_store(directory)) {
      throw SqlError(SqlState::UndefinedFile, "\"{}\" is not a data directory", directory.path());
    }
    LogPosition log_end;
    state = read_state(directory, std::move(empty_metadata), files, memory, log_end);
    require_no_commit_dropped(directory, log_end);
    attach_index_files(state, files.indexes());
  });
  files.set_damage_explainer([&](const SqlError& error, const DamagedPlace& place) {
    return explain_damage(state, error, place);
  });
  for (const auto& [id, table] : state.tables) {
    ++report.tables;
    report.rows += table.version->live_rows();
  }
  for_each_stored_part(state, [&](const StoredPart& part, const PartMarks& deleted) {
    report.blocks += part.shape().block_count;
    attempt([&] {
      for (const StoredPart::Damage& damage : part.verify(deleted)) {
        report.problems.push_back(describe_problem(damage.error));
      }
    });
    for (const IndexFilePtr& file : part.file()->indexes().all()) {
      attempt([&] { verify_index_file(*file); });
    }
  });
  return report;
}

}  // namespace asofdb
