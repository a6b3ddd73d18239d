#include "executor/write/statement_writers.h"

#include "planner/plan/modify_node.h"
#include "planner/plan/plan_analysis.h"

namespace asofdb {

bool StatementWriters::uses_addresses() const {
  return any_node(root_, [](const PlanNode& node) {
    const auto* modify = node.as<Modify>();
    return node.kind == PlanKind::LockRows || (modify != nullptr && modify->row_address);
  });
}

TableWriter& StatementWriters::writer_for(const TablePtr& table) {
  if (!has_written(*table)) {
    const LockWait wait{&query_.cancellation, query_.settings().lock_timeout_ms};
    writers_.emplace(table->oid,
                     std::make_unique<TableWriter>(*query_.transaction.writer, table,
                                                   query_.settings(), wait, query_.memory));
  }
  return *writers_.at(table->oid);
}

Task<void> StatementWriters::finish() {
  for (; !writers_.empty(); writers_.erase(writers_.begin())) {
    co_await writers_.begin()->second->finish();
  }
}

Task<void> StatementWriters::abandon() {
  for (const auto& [table, writer] : writers_) co_await writer->abandon();
  writers_.clear();
}

}  // namespace asofdb
