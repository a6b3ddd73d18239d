#pragma once

#include <vector>

#include "planner/binder/binding.h"
#include "planner/plan/modify_node.h"

namespace asofdb {

// What a statement may do to the rows of its table.
struct PossibleChanges {
  // Adds an update that makes `new_row` of `old_row`.
  void add_update(const ExprList& old_row, const ExprList& new_row);

  bool inserts = false;
  bool deletes = false;
  std::vector<bool> updated_columns;  // empty if it updates no row
};

// Sets the node's `key_watches`, for the foreign keys from and to its table that the changes could
// break. Sets its `old_row` too, to those parts of the given one that they read.
void watch_foreign_keys(Binding& binding, Modify& modify, const PossibleChanges& changes,
                        const ExprList& old_row = {});

}  // namespace asofdb
