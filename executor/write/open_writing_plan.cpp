#include "executor/write/open_writing_plan.h"

#include "executor/write/statement_writers.h"

namespace asofdb {

Task<Stream> open_writing_plan(const PlanNode& root, OpenContext context) {
  QueryContext& query = context.query;
  StatementWriters writers(root, query);
  query.writers = &writers;
  Stream stream;
  std::exception_ptr failure;
  try {
    stream = co_await open_stream(root, std::move(context));
    co_await writers.finish();
  } catch (...) {
    failure = std::current_exception();
  }
  query.writers = nullptr;
  if (failure) {
    co_await writers.abandon();
    std::rethrow_exception(failure);
  }
  co_return stream;
}

}  // namespace asofdb
