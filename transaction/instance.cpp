#include "transaction/instance.h"

#include <spdlog/spdlog.h>

#include "catalog/records/catalog_metadata.h"
#include "transaction/transaction_state.h"

namespace asofdb {
namespace {

// Submits a clean-up commit from a destructor, and only logs a failure. No acknowledged write
// depends on such a commit.
template <typename MakeCommit>
void submit_quietly(Store& store, MakeCommit make_commit) {
  try {
    StoreCommit commit = make_commit();
    if (!commit.empty()) store.submit(std::move(commit));
  } catch (const std::exception& error) {
    spdlog::error("could not clean up: {}", error.what());
  }
}

}  // namespace

bool DatabaseUsers::enter(Oid database) {
  const std::lock_guard lock(mutex_);
  int& count = counts_[database];
  if (count != closed) ++count;
  return count != closed;
}

void DatabaseUsers::leave(Oid database) {
  const std::lock_guard lock(mutex_);
  if (--counts_[database] == 0) counts_.erase(database);
}

bool DatabaseUsers::close(Oid database) {
  const std::lock_guard lock(mutex_);
  return counts_.try_emplace(database, closed).first->second == closed;
}

void DatabaseUsers::reopen(Oid database) {
  const std::lock_guard lock(mutex_);
  counts_.erase(database);
}

Instance::Instance(const StoreOptions& options, Scheduler& scheduler, MemoryPool& memory,
                   const VirtualTableRegistry& virtual_tables,
                   std::shared_ptr<IndexBinder> index_binder)
    : state_(std::make_unique<InstanceState>(
          options, catalog_seed(virtual_tables, std::move(index_binder)), scheduler, memory)) {
  state_->keys.set_store(state_->store);
}

Instance::~Instance() {
  submit_quietly(state_->store,
                 [&] { return StoreCommit{.counters = state_->sequences.unsaved()}; });
}

bool Instance::was_created() const {
  return state_->store.was_created();
}

std::shared_ptr<const Catalog> Instance::catalog() const {
  return catalog_of(*state_->store.state());
}

StoreMetrics Instance::metrics() const {
  return state_->store.metrics();
}

const LockManager& Instance::locks() const {
  return state_->locks;
}

void Instance::start_view_upkeep(ViewUpkeep& upkeep) {
  state_->store.start_view_upkeep(upkeep);
}

void Instance::stop_jobs() {
  state_->store.stop_jobs();
}

Task<void> Instance::checkpoint(Cancellation* cancellation) {
  return state_->store.checkpoint(cancellation);
}

Task<void> Instance::vacuum(std::vector<TablePtr> tables, Cancellation* cancellation) {
  std::vector<Oid> storage_ids;
  for (const TablePtr& table : tables) storage_ids.push_back(table->storage_id);
  return state_->store.vacuum(std::move(storage_ids), cancellation);
}

Task<std::vector<SqlError>> Instance::drop_damaged_rows(TablePtr table,
                                                        Cancellation* cancellation) {
  return state_->store.drop_damaged_rows(table->storage_id, cancellation);
}

Task<void> Instance::backup(std::string directory, Cancellation* cancellation) {
  return state_->store.backup(std::move(directory), cancellation);
}

CatalogSession::CatalogSession(Instance& instance, std::string_view database, std::string_view role)
    : instance_(instance),
      sequences_(std::make_shared<SessionSequences>(instance.state().sequences)),
      lock_owner_(instance.state().locks.new_owner()),
      advisory_locks_(std::make_unique<AdvisoryLocks>(instance.state().locks, lock_owner_,
                                                      instance.state().store.memory())) {
  const auto catalog = instance.catalog();
  const auto found_role = catalog->find_role(role);
  if (!found_role) {
    throw SqlError(SqlState::InvalidAuthorizationSpecification, "role \"{}\" does not exist", role);
  }
  login_role_ = role_ = found_role->oid;
  DatabaseUsers& users = instance.state().users;
  if (const auto found = catalog->find_database(database); found && users.enter(found->oid)) {
    database_ = found->oid;
    channels_ = std::make_unique<Channels>(instance.state().notifications, database_);
    // It may have been dropped just before this session was counted.
    if (instance.catalog()->find(database_)) return;
    users.leave(database_);
  }
  throw SqlError(SqlState::InvalidCatalogName, "database \"{}\" does not exist", database);
}

CatalogSession::~CatalogSession() {
  InstanceState& shared = instance_.state();
  submit_quietly(shared.store, [&] {
    StoreCommit commit;
    const auto catalog = instance_.catalog();
    if (!catalog->find(temporary_schema_)) return commit;
    commit.records.push_back({temporary_schema_, std::nullopt, true});
    for (const ObjectPtr& object : catalog->children(temporary_schema_)) {
      commit.records.push_back({object->oid, std::nullopt, true});
      if (const Oid storage_id = storage_id_of(object.get())) {
        commit.dropped.push_back(storage_id);

        shared.keys.forget(storage_id);
        shared.sequences.forget(storage_id);
      }
    }
    return commit;
  });
  shared.users.leave(database_);
}

Oid CatalogSession::reserve_temporary_schema() {
  if (temporary_schema_ == 0) temporary_schema_ = instance_.state().store.allocate_id();
  return temporary_schema_;
}

void CatalogSession::discard_sequences() {
  sequences_->discard();
}

CheckReport check_data_directory(const StoreOptions& options) {
  return check_store(options, catalog_seed({}).empty);
}

}  // namespace asofdb
