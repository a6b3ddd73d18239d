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
  explicit StatementWriters(QueryContext& query) : query_(query) {}

  bool has_written(const TableDefinition& table) const { return writers_.contains(table.oid); }
  TableWriter& writer_for(const TablePtr& table);

  // If it throws, `abandon` must follow.
  Task<void> finish();
  Task<void> abandon();

 private:
  QueryContext& query_;
  std::map<Oid, std::unique_ptr<TableWriter>> writers_;
};

}  // namespace asofdb
