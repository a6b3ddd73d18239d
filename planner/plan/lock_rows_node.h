#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/schema/row_lock.h"
#include "planner/plan/nodes.h"

namespace asofdb {

// One reading of a table that a locking clause applies to.
struct LockedTable {
  std::shared_ptr<const TableDefinition> table;
  std::string alias;
  ColumnId row_address;  // of the input
  RowLockStrength strength;
  IfLocked if_locked;
};

// FOR UPDATE and its kin. Locks the stored rows behind each input row, in order, and yields those
// that it did not have to skip.
struct LockRows : PlanNodeOf<PlanKind::LockRows> {
  std::vector<LockedTable> tables;
  // A LIMIT above may stop reading, so no row is locked before it is asked for.
  bool is_limited = false;
  // Null, or for the LIMIT of an unnested subquery: an int8 that tells the outer rows apart, and
  // how many rows each needs, where NULL is all. The rest are dropped without being locked.
  ExprPtr group;
  ExprPtr rows_in_group;
};

constexpr std::string_view locking_clause_name(RowLockStrength strength) {
  constexpr std::string_view names[] = {"FOR KEY SHARE", "FOR SHARE", "FOR NO KEY UPDATE",
                                        "FOR UPDATE"};
  return names[static_cast<size_t>(strength)];
}

}  // namespace asofdb
