#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "catalog/schema/routine_definition.h"
#include "common/async/task.h"
#include "common/error.h"
#include "planner/parser/parser.h"
#include "planner/plan/plan_node.h"
#include "planner/plan/scanned_rows.h"
#include "transaction/transaction.h"

// CREATE, ALTER and DROP of databases, schemas, tables, views, indexes and sequences; CREATE TABLE
// AS and SELECT INTO; REFRESH, TRUNCATE, COMMENT, LOCK, CHECKPOINT, VACUUM, ANALYZE and CALL
// backup.
namespace asofdb {

class FileAccess;
class Scheduler;
class ViewRefresher;
struct BindContext;
struct Reference;
struct RelationUse;

enum class NoticeLevel : uint8_t { Notice, Warning };

// What such a statement needs of its session. All of it lasts until execute_ddl ends.
class DdlHost {
 public:
  virtual ~DdlHost() = default;

  virtual Transaction& transaction() = 0;
  virtual const Settings& settings() const = 0;
  virtual LockWait lock_wait() = 0;
  virtual Scheduler& scheduler() = 0;
  // Whether the transaction was opened by BEGIN or holds other statements too.
  virtual bool is_in_transaction_block() const = 0;

  // For binding, and `run` for running, against the transaction's catalog as it is at the call:
  // Transaction::context() changes with each lock taken and each object changed.
  virtual BindContext bind_context() = 0;
  // Throws unless the session may use the relations so.
  virtual void check_uses(std::span<const RelationUse> uses) = 0;
  // Optimizes the plan and runs it to its end. Returns the number of rows that it gave.
  virtual Task<uint64_t> run(Plan plan, ScannedRows rows) = 0;
  // Does the work with the role and settings that a materialized view's query must have.
  virtual Task<void> as_owner_of(TablePtr view, std::function<Task<void>()> work) = 0;
  virtual ViewRefresher view_refresher() = 0;
  // Throws 23503 if a row of the child has no parent.
  virtual Task<void> validate(const Reference& reference) = 0;
  // Whether changes to the table await a deferred check of a foreign key.
  virtual bool has_deferred_checks(Oid table) = 0;

  // The signatures of those that a restore in this session has met in other languages than SQL.
  virtual std::vector<RoutinePtr>& refused_routines() = 0;

  // Where a backup may go.
  virtual const FileAccess& files() = 0;
  virtual void notify(NoticeLevel level, const SqlError& notice) = 0;
};

bool is_ddl(const Statement& statement);

// Takes its own locks, calls Transaction::begin_statement itself and returns the command tag.
Task<std::string> execute_ddl(Statement statement, DdlHost& host);

// Drops the session's temporary tables, views and sequences, for DISCARD TEMP and DISCARD ALL.
void drop_temporary_objects(Transaction& transaction);

}  // namespace asofdb
