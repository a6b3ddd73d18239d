#pragma once

#include <span>
#include <vector>

#include "executor/references/key_recorder.h"
#include "executor/write/row_checker.h"
#include "transaction/write/table_writer.h"

namespace asofdb {

// A TableWriter with the rest of a Modify node's constraints: it checks new rows, and records the
// keys that foreign keys watch. Old rows need only the columns that the node's `old_row` reads.
class CheckedWriter {
 public:
  CheckedWriter(const Modify& node, TableWriter& writer, QueryContext& query)
      : writer_(writer), checker_(node, query.functions), recorder_(node, query) {}

  TableWriter& table() const { return writer_; }

  Task<void> insert(Batch rows);
  Task<std::vector<RowAddress>> insert_unless_taken(Batch rows, std::span<const uint32_t> arbiters,
                                                    bool locks_holders);
  Task<void> update(std::span<const RowAddress> addresses, Batch old_rows, Batch rows);
  Task<void> remove(std::span<const RowAddress> addresses, Batch old_rows);

 private:
  TableWriter& writer_;
  RowChecker checker_;
  KeyRecorder recorder_;
};

}  // namespace asofdb
