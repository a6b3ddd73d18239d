#pragma once

#include <memory>
#include <vector>

#include "catalog/schema/references.h"
#include "planner/binder/binder.h"
#include "planner/plan/key_watch.h"

// The plans that enforce a foreign key. They need no privilege.
namespace asofdb {

// The keys that a KeyWatch has recorded.
struct RecordedKeys {
  std::shared_ptr<const TableFunction> rows;
  // If there is just one row, its values, so that the plan can look them up as constants.
  std::vector<Value> only_row;
};

// Throws 42804 unless each of the child's columns can be compared with the parent's.
void require_comparable_keys(const Reference& reference);

// The address of each row of the parent that has one of the keys.
Plan bind_referenced_rows(const Reference& reference, const RecordedKeys& keys,
                          const BindContext& context);

// These three yield at most one row: a key, and then the address of a row of the child that has it.
// The first of the keys that the child has.
Plan bind_key_in_use(const Reference& reference, const RecordedKeys& keys,
                     const BindContext& context);
// The first of the keys that the child has and the parent lacks.
Plan bind_orphaned_key(const Reference& reference, const RecordedKeys& keys,
                       const BindContext& context);
// The same among all the child's keys.
Plan bind_any_orphan(const Reference& reference, const BindContext& context);

// CASCADE, SET NULL or SET DEFAULT, for the rows of the child that have one of the keys.
Plan bind_referential_action(const Reference& reference, KeyEvent event, const RecordedKeys& keys,
                             const BindContext& context);

}  // namespace asofdb
