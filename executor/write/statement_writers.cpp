#include "executor/write/statement_writers.h"

namespace asofdb {

Task<TableWriter*> StatementWriters::writer_for(TablePtr table) {
  if (!has_written(*table)) {
    const LockWait wait{&query_.cancellation, query_.settings().lock_timeout_ms};
    std::unique_ptr<TableWriter> writer = co_await TableWriter::open(
        *query_.transaction.writer, table, query_.settings(), wait, query_.memory);
    writers_.emplace(table->oid, std::move(writer));
  }
  co_return writers_.at(table->oid).get();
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
