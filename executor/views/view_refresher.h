#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "catalog/schema/catalog.h"
#include "executor/query.h"
#include "planner/plan/incremental_view.h"
#include "transaction/locks/lock_mode.h"

namespace asofdb {

enum class RefreshScope : uint8_t { Changes, Everything };

// Those that name the table in their queries, the oldest first.
std::vector<Oid> incremental_views_on(const Catalog& catalog, Oid table);

// The rows of each table that the view reads, its own among them.
ScannedRows rows_of_view(std::shared_ptr<const IncrementalView> view, const Snapshot& snapshot);

// Writes the stored rows and the state of incremental views, in the environment's transaction. Each
// call takes the view's EXCLUSIVE lock, which holds up no reader and no writer of its tables, and
// does nothing to a view that is gone. None touches its history, unless it says so.
class ViewRefresher {
 public:
  // Binds the view in the transaction's catalog as it then is, and checks its owner's privileges.
  using Binder = std::function<std::shared_ptr<const IncrementalView>(const TablePtr&)>;

  // The settings and the cancellation of `statement` must outlive it.
  ViewRefresher(QueryEnvironment environment, const FunctionContext& statement, LockWait wait,
                Binder bind);

  // Returns the number of rows that it has written. In a fixed snapshot it writes none if the view
  // has been stored since.
  Task<uint64_t> refresh(Oid view, RefreshScope scope);

  // These throw 40001 in that case.
  // Moves the rows that have been inserted into the view's history table into the view, where they
  // replace what it has for their times.
  Task<void> restore_history(Oid view);
  // Before the table's rows expire whose value in that column is before the cut: brings the view up
  // to date, and makes history of all that they went into.
  Task<void> keep_history(Oid view, TablePtr table, AttributeNumber column, int64_t cut);
  // Drops the buckets that have ended before the view's own retention, history too.
  Task<void> apply_retention(Oid view);

 private:
  using ViewPtr = std::shared_ptr<const IncrementalView>;

  // Null if it is gone.
  Task<TablePtr> lock(Oid view);
  // Also starts the journals that it needs.
  Task<ViewPtr> lock_and_bind(Oid view);
  // Also gives a view that has a horizon its history table.
  Task<void> save_state(const IncrementalView& view, ViewState state);
  // Of the rows at these times, just as they are stored. The first span has no beginning.
  Task<void> make_history(const IncrementalView& view, const TimeSpans& times);
  // Those that the bounds among the history table's inserted rows give. Throws 22023.
  Task<TimeSpans> inserted_history_times(const IncrementalView& view, TablePtr history,
                                         const ScannedRows& rows);
  Task<uint64_t> insert_rows(const IncrementalView& view, Plan query, const ScannedRows& rows);
  Task<uint64_t> store(ViewPtr view, RefreshScope scope);
  Task<void> delete_stored_rows(const IncrementalView& view, const TimeSpans& times);
  Task<uint64_t> run(Plan plan, const IncrementalView& view, const ScannedRows& rows);
  QueryEnvironment environment_with(ScannedRows rows) const;
  // For the transaction's catalog as it now is.
  const FunctionContext& statement();

  QueryEnvironment environment_;
  Transaction& transaction_;
  FunctionContext statement_;
  std::shared_ptr<CatalogContext> catalog_;
  LockWait wait_;
  Binder bind_;
};

}  // namespace asofdb
