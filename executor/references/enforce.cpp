#include "executor/references/enforce.h"

#include <functional>

#include "catalog/context/partitioned_rows.h"
#include "executor/references/changed_keys.h"
#include "executor/references/key_queue.h"
#include "executor/references/violations.h"
#include "planner/binder/reference_plans.h"
#include "planner/optimizer.h"
#include "storage/table/table_snapshot.h"
#include "transaction/write/partition_locks.h"
#include "transaction/write/row_locks.h"

// Racing writers leave no orphan, because they meet on the parent's row. Whoever writes a child
// locks that row FOR KEY SHARE until it commits. Whoever deletes the row or changes its key has to
// wait for that, and then looks for children among the latest rows.
namespace asofdb {
namespace {

// The last commit and the transaction's own changes, even if its snapshot is fixed.
class LatestRows final : public Snapshot {
 public:
  explicit LatestRows(const Transaction& transaction) : transaction_(transaction) {}

  const std::shared_ptr<CatalogContext>& context() const override { return transaction_.context(); }
  const std::shared_ptr<const Catalog>& catalog() const override { return transaction_.catalog(); }
  std::shared_ptr<const TableSnapshot> rows(const TableDefinition& table) const override {
    return transaction_.latest_rows(table);
  }
  bool has_reliable_keys(const TableDefinition& /*table*/) const override { return true; }

 private:
  const Transaction& transaction_;
};

// A key, and a row of the child that has it.
struct FoundChild {
  std::vector<Value> key;
  RowAddress row = 0;
};

class Enforcement {
 public:
  Enforcement(QueryEnvironment environment, const FunctionContext& functions)
      : environment_(std::move(environment)),
        functions_(functions),
        transaction_(*environment_.transaction.writer),
        wait_{functions.cancellation, functions.settings.lock_timeout_ms} {
    environment_.transaction.enforces_keys = false;
  }

  Task<void> enforce(PendingKeys pending) {
    const KeyWatch& watch = pending.watch;
    const bool is_child = watch.event == KeyEvent::ChildWritten;
    // A deferred check may outlive its constraint.
    if (pending.keys->size() == 0 || !look_up(watch)) co_return;
    co_await transaction_.lock(is_child ? watch.parent : watch.child, LockMode::RowShare, wait_);
    if (!look_up(watch)) co_return;
    co_await pending.keys->flush();
    keys_ = {pending.keys, pending.keys->only_key()};
    co_await (is_child ? require_parents(pending.keys->size()) : settle_children(watch.event));
  }

  Task<void> validate(Reference reference) {
    reference_ = std::move(reference);
    const std::optional<FoundChild> orphan =
        co_await find_child(bind_any_orphan(reference_, context_for(transaction_)), transaction_);
    if (orphan) throw key_not_present(reference_, orphan->key, functions_);
  }

 private:
  using BatchConsumer = std::function<Task<void>(Batch)>;

  bool look_up(const KeyWatch& watch) {
    reference_ = find_reference(*transaction_.catalog(), watch.constraint).value_or(Reference());
    return reference_.key != nullptr;
  }

  Task<void> require_parents(size_t key_count) {
    std::optional<size_t> found;
    while (!(found = co_await lock_parents())) transaction_.renew_snapshot();
    if (*found == key_count) co_return;
    // The row that had a missing key may since have been changed or deleted.
    const std::optional<FoundChild> orphan = co_await find_child(
        bind_orphaned_key(reference_, keys_, context_for(transaction_)), transaction_);
    if (orphan) throw key_not_present(reference_, orphan->key, functions_);
  }

  // Returns how many there are, or nothing if one has changed since the snapshot.
  Task<std::optional<size_t>> lock_parents() {
    std::optional<size_t> count = 0;
    co_await run(
        bind_referenced_rows(reference_, keys_, context_for(transaction_)), transaction_,
        [this, &count](Batch found) { return lock_found_parents(std::move(found), count); });
    co_return count;
  }

  Task<void> lock_found_parents(Batch found, std::optional<size_t>& count) {
    const Vector column = found.columns[0].flattened();
    const std::span<const RowAddress> rows(column.values<RowAddress>(), found.size);
    if (!co_await share_keys(reference_.parent, rows)) count.reset();
    if (count) *count += rows.size();
  }

  Task<void> settle_children(KeyEvent event) {
    const ForeignKey& key = *reference_.key;
    const char action = event == KeyEvent::ParentDeleted ? key.on_delete : key.on_update;
    if (action == no_action || action == restrict_action) {
      co_return co_await require_no_child(action == restrict_action);
    }
    co_await transaction_.lock(reference_.child->oid, LockMode::Write, wait_);
    co_await run(bind_referential_action(reference_, event, keys_, context_for(transaction_)),
                 transaction_, nullptr);
    // The default may be one of the very keys that have gone.
    if (action == set_default_action) co_return co_await require_no_child(false);
    if (transaction_.isolation() == IsolationLevel::ReadCommitted) co_return;
    const LatestRows latest(transaction_);
    if (co_await find_child(bind_orphaned_key(reference_, keys_, context_for(latest)), latest)) {
      throw concurrent_update().with_detail("A referencing row is newer than the snapshot.");
    }
  }

  // Unless it `restricts`, the parent may have given the key to another row.
  Task<void> require_no_child(bool restricts) {
    const LatestRows latest(transaction_);
    const bool is_fixed = transaction_.isolation() != IsolationLevel::ReadCommitted;
    const Snapshot& snapshot = is_fixed ? static_cast<const Snapshot&>(latest) : transaction_;
    const auto bind = restricts ? bind_key_in_use : bind_orphaned_key;
    while (const std::optional<FoundChild> child =
               co_await find_child(bind(reference_, keys_, context_for(snapshot)), snapshot)) {
      // Another transaction may be deleting it.
      if (is_fixed || co_await share_keys(reference_.child, {&child->row, 1})) {
        throw key_still_referenced(reference_, child->key, functions_);
      }
      transaction_.renew_snapshot();
    }
  }

  // Locks rows of the snapshot FOR KEY SHARE. False if one has been deleted, or its key changed.
  Task<bool> share_keys(TablePtr table, std::span<const RowAddress> rows) {
    if (table->is_partitioned()) co_return co_await share_keys_in_leaves(*table, rows);
    const std::shared_ptr<const TableSnapshot> seen = transaction_.rows(*table);
    const std::span<const TableVersion> versions = co_await seen->versions();
    const LockedRows locked = co_await lock_rows(transaction_, *table, versions, rows,
                                                 {RowLockStrength::KeyShare, wait_});
    co_return locked.are_current();
  }

  Task<bool> share_keys_in_leaves(const TableDefinition& table, std::span<const RowAddress> rows) {
    const std::shared_ptr<const PartitionedRows> scanned = last_scanned_.of_partitioned(table);
    bool are_current = true;
    for (const RowsInLeaf& some : LeafLocator(scanned).find(rows)) {
      const std::optional<LockedRows> locked =
          co_await lock_rows_in_leaf(transaction_, *scanned->tree().leaves[some.leaf].table,
                                     some.addresses, {RowLockStrength::KeyShare, wait_});
      are_current = are_current && locked && locked->are_current();
    }
    co_return are_current;
  }

  Task<std::optional<FoundChild>> find_child(Plan search, const Snapshot& snapshot) {
    std::optional<FoundChild> child;
    co_await run(std::move(search), snapshot, [this, &child](Batch found) {
      child = {{}, found.columns.back().at<RowAddress>(0)};
      for (size_t i = 0; i < reference_.key->columns.size(); ++i) {
        child->key.push_back(found.columns[i].value_at(0));
      }
      return done();
    });
    co_return child;
  }

  static Task<void> done() { co_return; }

  BindContext context_for(const Snapshot& snapshot) const {
    return {snapshot, *environment_.registry, functions_};
  }

  // With no consumer, the rows are dropped.
  Task<void> run(Plan plan, const Snapshot& snapshot, BatchConsumer consume) {
    QueryEnvironment environment = environment_;
    environment.transaction.rows = last_scanned_ = ScannedRows(*plan.root, snapshot);
    optimize(plan, {*environment.registry, functions_, environment.transaction.rows});
    Query query(std::make_shared<const Plan>(std::move(plan)), functions_, environment);
    if (!consume) {
      co_await query.run(functions_.cancellation);
      co_return;
    }
    std::exception_ptr failure;
    try {
      while (std::optional<ResultChunk> chunk = co_await query.next(functions_.cancellation)) {
        co_await consume(std::move(chunk->batch));
      }
      co_return;
    } catch (...) {
      failure = std::current_exception();
    }
    co_await query.close();
    std::rethrow_exception(failure);
  }

  QueryEnvironment environment_;
  const FunctionContext& functions_;
  Transaction& transaction_;
  const LockWait wait_;
  Reference reference_;
  RecordedKeys keys_;
  ScannedRows last_scanned_;
};

}  // namespace

// Actions add to the queue rather than recurse, so a chain may have any length.
Task<void> enforce_foreign_keys(QueryEnvironment environment, const FunctionContext& functions) {
  KeyQueue& queue = *environment.transaction.key_queue;
  const YieldPoint yield{{environment.scheduler}};
  Enforcement enforcement(std::move(environment), functions);
  while (std::optional<PendingKeys> pending = queue.take_due()) {
    co_await yield;
    co_await enforcement.enforce(*std::move(pending));
  }
}

Task<void> validate_foreign_key(Reference reference, QueryEnvironment environment,
                                const FunctionContext& functions) {
  Enforcement enforcement(std::move(environment), functions);
  co_await enforcement.validate(std::move(reference));
}

}  // namespace asofdb
