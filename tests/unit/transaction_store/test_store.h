#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/file/file_system.h"
#include "transaction/instance.h"
#include "transaction/transaction.h"
#include "transaction/write/table_writer.h"

// Drives the catalog layer without SQL. Every table is (k bigint PRIMARY KEY, v text).
namespace asofdb {

struct TestRow {
  int64_t k;
  std::optional<std::string> v;

  friend bool operator==(const TestRow&, const TestRow&) = default;
};
using TestRows = std::vector<TestRow>;
using TestTables = std::map<std::string, TestRows>;

// Keys from `first` on, with NULL, short and long values.
TestRows numbered_rows(int64_t first, int64_t count);
// For the directory "/data", with blocks of 16 rows and nothing done in the background.
StoreOptions test_options(std::shared_ptr<FileSystem> files);
// A number from the environment, for running a test longer than the suite does.
uint64_t setting_from_environment(const char* name, uint64_t otherwise);
// "00000", or the SQLSTATE that `call` fails with.
std::string state_of(const std::function<void()>& call);

// Its calls block.
class TestStore {
 public:
  explicit TestStore(const StoreOptions& options);

  Instance& instance() { return instance_; }
  void checkpoint() { sync_wait(instance_.checkpoint()); }
  void vacuum();
  TestTables tables();

 private:
  MemoryPool memory_;
  Instance instance_;
};

// A session with one transaction. Its calls block.
class TestTransaction {
 public:
  explicit TestTransaction(TestStore& store,
                           IsolationLevel isolation = IsolationLevel::ReadCommitted);

  Transaction& get() { return transaction_; }
  void commit() { sync_wait(transaction_.commit()); }
  TablePtr lock(const std::string& table, LockMode mode, LockWait wait = {});

  void create(const std::string& table, bool has_key = true);
  void drop(const std::string& table);
  void truncate(const std::string& table);
  void create_sequence(const std::string& name);
  int64_t nextval(const std::string& sequence);

  TestRows read(const std::string& table);
  void insert(const std::string& table, const TestRows& rows, LockWait wait = {});
  void remove(const std::string& table, const std::function<bool(const TestRow&)>& matches);
  // `change` returns whether it changed the row.
  void update(const std::string& table, const std::function<bool(TestRow&)>& change);

 private:
  RelationPtr find(const std::string& name);
  std::vector<std::pair<RowAddress, TestRow>> scan(const std::string& table);
  void write(const TablePtr& table, const std::function<Task<void>(TableWriter&)>& call,
             LockWait wait = {});

  Settings settings_;
  MemoryPool memory_;
  CatalogSession session_;
  Transaction transaction_;
};

// Runs `body` in a transaction of its own, and commits.
void in_transaction(TestStore& store, const std::function<void(TestTransaction&)>& body);

}  // namespace asofdb
