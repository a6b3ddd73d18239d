#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "transaction/keys/key_index.h"
#include "transaction/transaction.h"

namespace asofdb {

// Enforces a table's unique keys for one statement, whose transaction has locked the table. A key
// that another transaction has claimed is waited for; one that a row has is 23505.
class UniqueKeys {
 public:
  // Builds whichever indexes are not in memory. Throws 23505 if a new one's rows have duplicates.
  static Task<UniqueKeys> open(Transaction& transaction, TablePtr table, const Settings& settings,
                               LockWait wait);

  bool empty() const { return indexes_.empty(); }
  // The positions of the columns that `replace` and `remove` need of the old rows.
  const std::vector<uint32_t>& key_columns() const { return key_columns_; }

  // For rows that get ids from `first_id` on. One whose key in an index of `arbiters` (positions
  // among the table's indexes) is taken is left out and uses no id. Returns, for each row, the row
  // that has its key or else `no_row_id`.
  Task<std::vector<RowId>> add(const Batch& rows, RowId first_id,
                               std::span<const uint32_t> arbiters);
  Task<void> replace(const Batch& old_keys, const Batch& rows, const Vector& ids);
  Task<void> remove(const Batch& old_keys);

 private:
  struct Index {
    uint32_t position;
    std::vector<size_t> columns;
    std::shared_ptr<UniqueKeyMap> keys;
    uint32_t journal_number = 0;
  };
  // The keys that a batch of rows gives up and takes, for each index.
  struct Change {
    uint32_t row_count = 0;
    const Batch* new_rows = nullptr;
    std::vector<EncodedUniqueKeys> old_keys;
    std::vector<EncodedUniqueKeys> new_keys;
    std::span<const uint32_t> arbiters;
    RowId next_id = 0;
    std::vector<RowId> holders;
    const Vector* ids = nullptr;  // of rows that are updated
  };

  UniqueKeys(TransactionState& transaction, TablePtr table, const Settings& settings,
             LockWait wait);

  const IndexDefinition& definition(const Index& index) const {
    return table_->indexes[index.position];
  }
  Task<void> attach(Index& index);
  Task<void> build(Index& index);
  std::vector<EncodedUniqueKeys> encode(const Batch& rows, bool has_only_key_columns) const;
  Task<void> apply(Change& change);
  // Returns the owner to wait for, if it had to stop at `row`.
  std::optional<uint64_t> apply_from(Change& change, uint32_t& row);
  std::optional<uint64_t> other_owner(const Change& change, uint32_t row) const;
  void apply_row(Change& change, uint32_t row);
  // Empty for a role that may not read the table.
  std::string describe_key(const Index& index, std::span<const Vector> values, uint32_t row,
                           std::string_view problem) const;

  TransactionState* transaction_;
  TablePtr table_;
  const Settings* settings_;
  LockWait wait_;
  bool shows_keys_ = false;
  std::shared_ptr<UniqueIndexes> shared_;
  std::vector<Index> indexes_;
  std::vector<uint32_t> key_columns_;
};

}  // namespace asofdb
