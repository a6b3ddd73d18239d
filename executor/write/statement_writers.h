#pragma once

#include <map>
#include <memory>

#include "executor/pipeline/query_context.h"
#include "transaction/write/table_writer.h"

namespace asofdb {

// A statement's writer for each table that it changes. Its Modify nodes run one after another and
// share them, so that no row is changed twice. `finish` or `abandon` must be the last call.
class StatementWriters {
 public:
  StatementWriters(const PlanNode& root, QueryContext& query) : root_(root), query_(query) {}

  // Whether the statement changes or locks rows that it has scanned, so that it can run again.
  bool uses_addresses() const;
  // For a partitioned table, whether it may have.
  bool has_written(const TableDefinition& table) const {
    return table.is_partitioned() ? !writers_.empty() : writers_.contains(table.oid);
  }
  TableWriter& writer_for(const TablePtr& table);

  // If it throws, `abandon` must follow.
  Task<void> finish();
  Task<void> abandon();

 private:
  const PlanNode& root_;
  QueryContext& query_;
  std::map<Oid, std::unique_ptr<TableWriter>> writers_;
};

}  // namespace asofdb
