#pragma once

#include <memory>
#include <span>
#include <vector>

#include "storage/table/key_search.h"
#include "storage/table/table_snapshot.h"
#include "transaction/keys/own_keys.h"

namespace asofdb {

// Stands for a row that the statement wrote or changed, which may not lie anywhere yet.
constexpr RowAddress touched_by_statement = no_row_address - 1;

// Stands for the owner of a part that is still being checked, and may be withdrawn in a moment.
constexpr KeyOwner undecided_owner = ~KeyOwner{0};

// The row that has a unique key, if any does.
struct KeyHolder {
  RowAddress row = no_row_address;
  RowId id = no_row_id;
  // Not zero if the answer depends on whether this owner, of another transaction, commits.
  KeyOwner awaited = 0;
};

// Everywhere that a table's keys lie at one moment, other than among claims in memory.
struct KeyView {
  // Whether any of the rows may pass the tests.
  bool may_overlap(const ColumnTests& tests) const;
  // For each key of the search.
  Task<std::vector<KeyHolder>> find(const KeySearch& search) const;

  const OwnKeys* own = nullptr;
  PartFiles* files = nullptr;
  Cancellation* cancellation = nullptr;
  // Owners in other transactions that are known to have ended, even if their keys are still
  // published.
  std::span<const KeyOwner> ended;
  // A part of the statement's whose own keys are sought.
  const Part* checked = nullptr;

  Publications published;
  // The last commit, read after `published` was, with the changes of the transaction's earlier
  // statements.
  std::shared_ptr<const TableSnapshot> rows;
  std::span<const TableVersion> versions;
};

}  // namespace asofdb
