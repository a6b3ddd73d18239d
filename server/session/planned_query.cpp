#include "server/session/planned_query.h"

#include "server/session/session_context.h"

namespace asofdb {

QueryEnvironment query_environment(SessionContext& session, ScannedRows rows, bool writes) {
  Engine& engine = session.engine();
  TransactionAccess access{std::move(rows)};
  if (writes) {
    access.writer = &session.transactions().writing_transaction();
    access.key_queue = &session.transactions().key_queue();
  }
  return {.scheduler = engine.scheduler(),
          .memory = engine.memory(),
          .spill_space = &engine.spill_space(),
          .transaction = std::move(access),
          .queue = &engine.memory_queue(),
          .process_id = session.activity().key().process_id,
          .registry = &engine.functions()};
}

std::vector<Field> result_fields(const Plan& plan) {
  std::vector<Field> fields;
  fields.reserve(plan.result.size());
  for (const ResultColumn& column : plan.result) {
    fields.push_back(
        {column.name, plan.columns[column.column].type, column.table, column.attribute_number});
  }
  return fields;
}

}  // namespace asofdb
