#include "tests/unit/transaction_store/test_store.h"

#include <cstdlib>

#include "common/vector/vector_builder.h"
#include "storage/table/table_cursor.h"
#include "storage/table/table_snapshot.h"
#include "tests/unit/transaction_store/orderly_scheduler.h"

namespace asofdb {
namespace {

Batch batch_of(const TestRows& rows) {
  VectorBuilder keys(TypeId::Int8, rows.size());
  VectorBuilder values(TypeId::Text, rows.size());
  for (uint32_t i = 0; i < rows.size(); ++i) {
    keys.set(i, rows[i].k);
    rows[i].v ? values.set_string(i, *rows[i].v) : values.set_null(i);
  }
  return {{keys.finish(), values.finish()}, static_cast<uint32_t>(rows.size())};
}

Task<void> run_on_worker(Task<void> task) {
  co_await Reschedule{test_scheduler()};
  co_await task;
}

}  // namespace

TestRows numbered_rows(int64_t first, int64_t count) {
  TestRows rows;
  for (int64_t k = first; k < first + count; ++k) {
    rows.push_back({k});
    if (k % 5 != 0) rows.back().v = std::string(k % 3 * 10, 'x') + std::to_string(k);
  }
  return rows;
}

StoreOptions test_options(std::shared_ptr<FileSystem> files) {
  return {.directory = "/data",
          .file_system = std::move(files),
          .log_reserve_bytes = 1024,
          .background_maintenance = false,
          .debug_block_rows = 16};
}

uint64_t setting_from_environment(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::stoull(text) : otherwise;
}

std::string state_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const SqlError& error) {
    return sql_state_code(error.state());
  }
  return "00000";
}

TestStore::TestStore(const StoreOptions& options) : instance_(options, test_scheduler(), memory_) {}

void TestStore::vacuum() {
  std::vector<TablePtr> all;
  for (const RelationPtr& relation : instance_.catalog()->relations(postgres_database_oid)) {
    if (TablePtr table = object_cast<TableDefinition>(relation)) all.push_back(std::move(table));
  }
  sync_wait(instance_.vacuum(all));
}

TestTables TestStore::tables() {
  TestTransaction reader(*this, IsolationLevel::RepeatableRead);
  TestTables all;
  for (const RelationPtr& relation : reader.get().catalog()->relations(postgres_database_oid)) {
    if (relation->kind == ObjectKind::Table) all[relation->name] = reader.read(relation->name);
  }
  return all;
}

TestTransaction::TestTransaction(TestStore& store, IsolationLevel isolation)
    : session_(store.instance(), "postgres", "postgres"), transaction_(session_, isolation) {}

TablePtr TestTransaction::lock(const std::string& table, LockMode mode, LockWait wait) {
  sync_wait(transaction_.lock_relation({"", table}, mode, settings_, wait));
  return object_cast<TableDefinition>(find(table));
}

RelationPtr TestTransaction::find(const std::string& name) {
  transaction_.begin_statement(settings_);
  return transaction_.context()->relation({"", name});
}

void TestTransaction::create(const std::string& name, bool has_key) {
  const auto table = std::make_shared<TableDefinition>();
  table->oid = transaction_.allocate_oid();
  table->storage_id = transaction_.allocate_oid();
  table->parent = public_schema_oid;
  table->name = name;
  table->columns = {{"k", TypeId::Int8, 1}, {"v", TypeId::Text, 2}};
  table->next_column_number = 3;
  if (has_key) table->indexes.push_back({transaction_.allocate_oid(), name + "_pkey", {{1}}, true});
  transaction_.put(table);
}

void TestTransaction::drop(const std::string& table) {
  transaction_.drop(lock(table, LockMode::Exclusive)->oid);
}

void TestTransaction::truncate(const std::string& name) {
  const auto table = std::make_shared<TableDefinition>(*lock(name, LockMode::Exclusive));
  table->storage_id = transaction_.allocate_oid();
  transaction_.put(table);
}

void TestTransaction::create_sequence(const std::string& name) {
  const auto sequence = std::make_shared<SequenceDefinition>();
  sequence->oid = transaction_.allocate_oid();
  sequence->storage_id = transaction_.allocate_oid();
  sequence->parent = public_schema_oid;
  sequence->name = name;
  transaction_.put(sequence);
}

int64_t TestTransaction::nextval(const std::string& sequence) {
  const Oid oid = find(sequence)->oid;
  return transaction_.context()->nextval(oid);
}

std::vector<std::pair<RowAddress, TestRow>> TestTransaction::scan(const std::string& table) {
  const auto snapshot = transaction_.rows(*find(table)->as<TableDefinition>());
  std::map<RowId, std::pair<RowAddress, TestRow>> by_id;
  for (size_t run = 0; run < run_count; ++run) {
    TableCursor cursor(sync_wait(snapshot->versions()), static_cast<Run>(run), {});
    for (const Segment& segment : sync_wait(cursor.all())) {
      const std::vector<uint32_t> live = segment.live_rows();
      const Vector ids = sync_wait(segment.load(row_id_column))->gather(live);
      const Vector keys = sync_wait(segment.load(0))->gather(live);
      const Vector values = sync_wait(segment.load(1))->gather(live);
      for (uint32_t i = 0; i < live.size(); ++i) {
        TestRow row{keys.at<int64_t>(i)};
        if (!values.is_null(i)) row.v = values.string_at(i);
        ASOFDB_CHECK(by_id.try_emplace(ids.at<RowId>(i), segment.address(live[i]), row).second);
      }
    }
  }
  std::vector<std::pair<RowAddress, TestRow>> rows;
  rows.reserve(by_id.size());
  for (auto& [id, row] : by_id) rows.push_back(std::move(row));
  ASOFDB_CHECK(rows.size() == snapshot->live_rows());
  return rows;
}

TestRows TestTransaction::read(const std::string& table) {
  TestRows rows;
  for (auto& [id, row] : scan(table)) rows.push_back(std::move(row));
  return rows;
}

void TestTransaction::write(const TablePtr& table,
                            const std::function<Task<void>(TableWriter&)>& call, LockWait wait) {
  TableWriter writer(transaction_, table, settings_, wait, memory_);
  try {
    sync_wait(run_on_worker(call(writer)));
    sync_wait(run_on_worker(writer.finish()));
  } catch (...) {
    sync_wait(writer.abandon());
    throw;
  }
}

void TestTransaction::insert(const std::string& table, const TestRows& rows, LockWait wait) {
  write(
      lock(table, LockMode::Write, wait),
      [&](TableWriter& writer) { return writer.insert(batch_of(rows)); }, wait);
}

void TestTransaction::remove(const std::string& name,
                             const std::function<bool(const TestRow&)>& matches) {
  const TablePtr table = lock(name, LockMode::Write);
  std::vector<RowAddress> ids;
  for (const auto& [id, row] : scan(name)) {
    if (matches(row)) ids.push_back(id);
  }
  if (!ids.empty()) write(table, [&](TableWriter& writer) { return writer.remove(ids); });
}

void TestTransaction::update(const std::string& name, const std::function<bool(TestRow&)>& change) {
  const TablePtr table = lock(name, LockMode::Write);
  std::vector<RowAddress> ids;
  TestRows rows;
  for (auto& [id, row] : scan(name)) {
    if (!change(row)) continue;
    ids.push_back(id);
    rows.push_back(row);
  }
  if (!ids.empty())
    write(table, [&](TableWriter& writer) { return writer.update(ids, batch_of(rows)); });
}

void in_transaction(TestStore& store, const std::function<void(TestTransaction&)>& body) {
  TestTransaction transaction(store);
  body(transaction);
  transaction.commit();
}

}  // namespace asofdb
