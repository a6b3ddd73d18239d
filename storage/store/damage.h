#pragma once

#include <vector>

#include "common/async/cancellation.h"
#include "storage/part/part_files.h"
#include "storage/records/store_state.h"

// Parts that cannot be read: whose they are, and how a table gets rid of them.
namespace asofdb {

// Names the table and the rows, if `state` has the part.
SqlError explain_damage(const StoreState& state, const SqlError& error, const DamagedPlace& place);

struct TableDamage {
  std::vector<SqlError> errors;
  // Takes just those rows out of the table.
  TableEdit removal;
};

// Blocks while it verifies every part. `cancellation` may be null.
TableDamage find_damage(const TableVersion& table, const Cancellation* cancellation);

}  // namespace asofdb
