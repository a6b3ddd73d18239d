#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "executor/rows/kept_rows.h"
#include "executor/rows/key_cache.h"
#include "executor/rows/key_table.h"
#include "planner/plan/table_function.h"

namespace asofdb {

// Keys for which a foreign key is yet to be enforced, as a relation that plans can read, in the
// order first seen. A key is there once, unless there are too many to remember them all. It may
// outlive the statements that add to it. Not thread-safe.
class ChangedKeys final : public TableFunction {
 public:
  // `memory` is shared with the transaction's other keys.
  ChangedKeys(std::vector<NamedType> columns, MemoryPool& memory);

  Task<void> add(Batch keys, QueryContext& query);
  // Must come between `add` and any reading.
  Task<void> flush();

  size_t size() const { return kept_.rows; }
  // Empty unless there is just one key.
  std::vector<Value> only_key() const;

  const std::vector<NamedType>& columns() const override { return columns_; }
  double estimated_rows() const override { return static_cast<double>(size()); }
  std::shared_ptr<Source> open(const FunctionScan& scan, const ExprList& hints,
                               QueryContext& query) const override;

 private:
  struct Seen {
    Seen(std::span<const Type> types, MemoryPool& memory) : table(types, memory), cache(memory) {}

    KeyTable table;
    KeyCache cache;
  };

  Batch unseen_in(const Batch& keys);
  bool must_spill(const QueryContext& query) const;

  std::vector<NamedType> columns_;
  MemoryPool& memory_;
  std::optional<Seen> seen_;
  std::shared_ptr<BatchList> unwritten_;  // all the keys, until there is a file
  KeptRows kept_;
};

}  // namespace asofdb
