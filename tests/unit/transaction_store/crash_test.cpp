#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <random>

#include "tests/unit/transaction_store/faulty_file_system.h"
#include "tests/unit/transaction_store/test_store.h"

// Fails each call that a mixed workload makes on the disk, in turn, and compares what is recovered
// with a model. ASOFDB_CRASH_SEEDS runs more workloads, and ASOFDB_CRASH_FIRST_SEED replays one.
namespace asofdb {
namespace {

// A transaction, and the tables as the model says that it leaves them.
class ModelledTransaction {
 public:
  ModelledTransaction(TestStore& store, TestTables tables)
      : real_(store), tables_(std::move(tables)) {}

  TestTransaction& real() { return real_; }
  const TestTables& tables() const { return tables_; }

  void ensure(const std::string& table) {
    if (tables_.try_emplace(table).second) real_.create(table);
  }
  void insert(const std::string& table, const TestRows& rows) {
    ensure(table);
    real_.insert(table, rows);
    std::ranges::copy(rows, std::back_inserter(tables_[table]));
  }
  void remove(const std::string& table, const std::function<bool(const TestRow&)>& matches) {
    ensure(table);
    real_.remove(table, matches);
    std::erase_if(tables_[table], matches);
  }
  void update(const std::string& table, int64_t modulus) {
    ensure(table);
    const auto change = [&](TestRow& row) {
      if (row.k % modulus == 0) row.v = row.v.value_or("") + "u";
      return row.k % modulus == 0;
    };
    real_.update(table, change);
    std::ranges::for_each(tables_[table], change);
  }
  void empty_or_drop(const std::string& table, bool drops) {
    ensure(table);
    drops ? real_.drop(table) : real_.truncate(table);
    tables_[table].clear();
    if (drops) tables_.erase(table);
  }

 private:
  TestTransaction real_;
  TestTables tables_;
};

enum class Step : uint8_t {
  Few,
  Bulk,
  Update,
  Delete,
  Mixed,
  Truncate,
  Drop,
  Checkpoint,
  Vacuum,
  Restart
};

class Workload {
 public:
  Workload(uint64_t seed, std::shared_ptr<FaultyFileSystem> disk)
      : seed_(seed), disk_(std::move(disk)) {}

  // Goes on after a failure for as long as the store does.
  void run() {
    using enum Step;
    std::vector<Step> steps = {Bulk, Few,  Few,        Update, Delete,  Mixed,  Truncate,
                               Drop, Bulk, Checkpoint, Vacuum, Restart, Update, Few};
    std::shuffle(steps.begin() + 1, steps.end(), std::mt19937_64(seed_));
    if (state_of([&] { restart(); }) != "00000") return;
    for (size_t i = 0; i < steps.size() && store_ && !store_->instance().metrics().is_stopped;
         ++i) {
      const std::string state = state_of([&] { take(steps[i], i); });
      ASSERT_TRUE(state == "00000" || state == "53100" || state == "58030") << state;
      if (!store_) break;
      ASSERT_EQ(store_->tables(), acknowledged_) << "after step " << i;
      if (!store_->instance().metrics().is_stopped) in_flight_.reset();
    }
  }

  // Stops without a last checkpoint.
  void die() {
    disk_->fail_at(0, Fault::Crash);
    store_.reset();
    disk_->fail_at(0, Fault::None);
  }

  // What is recovered counts as acknowledged from then on.
  void expect_recovery() {
    restart();
    const TestTables recovered = store_->tables();
    ASSERT_TRUE(recovered == acknowledged_ || recovered == in_flight_);
    acknowledged_ = recovered;
    in_flight_.reset();
  }

  void expect_writable() {
    const int64_t used = last_sequence_value_;
    take(Step::Few, 100);
    EXPECT_GT(last_sequence_value_, used);
    for (const auto& [name, rows] : acknowledged_) {
      if (rows.empty()) continue;
      EXPECT_EQ(state_of([&] { TestTransaction(*store_).insert(name, {rows[0]}); }), "23505");
    }
  }

 private:
  void restart() {
    store_.reset();
    store_.emplace(test_options(disk_));
  }

  void take(Step step, size_t number) {
    if (step == Step::Checkpoint) return store_->checkpoint();
    if (step == Step::Vacuum) return store_->vacuum();
    if (step == Step::Restart) return restart();
    ModelledTransaction transaction(*store_, acknowledged_);
    if (!transaction.real().get().catalog()->find_relation(public_schema_oid, "s")) {
      transaction.real().create_sequence("s");
    }
    const int64_t sequence_value = transaction.real().nextval("s");
    change(transaction, step, number);
    in_flight_ = transaction.tables();
    transaction.real().commit();
    acknowledged_ = *std::exchange(in_flight_, std::nullopt);
    last_sequence_value_ = sequence_value;
  }

  void change(ModelledTransaction& transaction, Step step, size_t number) const {
    std::mt19937_64 random(seed_ * 1000 + number);
    const auto first = static_cast<int64_t>(number * 100);
    const auto modulus = static_cast<int64_t>(2 + random() % 8);
    if (step == Step::Few) transaction.insert("a", numbered_rows(first, 2));
    if (step == Step::Bulk) transaction.insert("a", numbered_rows(first, 16 + random() % 20));
    if (step == Step::Update) transaction.update("a", modulus);
    if (step == Step::Delete) {
      transaction.remove("a",
                         [&](const TestRow& row) { return row.k < 16 || row.k % modulus == 1; });
    }
    if (step == Step::Truncate || step == Step::Drop) {
      transaction.empty_or_drop("b", step == Step::Drop);
      transaction.insert(step == Step::Drop ? "a" : "b", numbered_rows(first, 5));
    }
    if (step != Step::Mixed) return;
    transaction.insert("b", numbered_rows(first, 2));
    transaction.insert("b", numbered_rows(first + 2, 6));
    transaction.insert("a", numbered_rows(first, 2));
    transaction.remove("a", [&](const TestRow& row) { return row.k % 50 == 1; });
    transaction.update("b", modulus);
  }

  uint64_t seed_;
  std::shared_ptr<FaultyFileSystem> disk_;
  std::optional<TestStore> store_;
  TestTables acknowledged_;
  std::optional<TestTables> in_flight_;
  int64_t last_sequence_value_ = 0;
};

// Returns how many calls the workload made.
uint64_t run_with_fault(uint64_t seed, uint64_t call, Fault fault) {
  SCOPED_TRACE(fmt::format("seed {}, fault {} at call {}", seed, static_cast<int>(fault), call));
  const auto disk = std::make_shared<FaultyFileSystem>(seed * 100'000 + call);
  Workload workload(seed, disk);
  disk->fail_at(call, fault);
  workload.run();
  const uint64_t calls = disk->calls();
  workload.die();
  // A killed process leaves what it wrote in the system's cache, for a later power loss to take.
  if ((call + seed) % 3 != 0) disk->lose_power();
  if (call % 4 == 0) {
    disk->fail_at(call / 4 % 8, Fault::Crash);
    state_of([&] { const TestStore interrupted(test_options(disk)); });
    workload.die();
  }
  workload.expect_recovery();
  if (call % 2 == 0) workload.expect_writable();
  workload.die();
  disk->lose_power();
  workload.expect_recovery();
  return calls;
}

void fail_every_call(Fault fault) {
  spdlog::set_level(spdlog::level::off);
  const uint64_t first_seed = setting_from_environment("ASOFDB_CRASH_FIRST_SEED", 1);
  const uint64_t seeds = setting_from_environment("ASOFDB_CRASH_SEEDS", 1);
  for (uint64_t seed = first_seed; seed < first_seed + seeds; ++seed) {
    const uint64_t calls = run_with_fault(seed, 0, Fault::None);
    ASSERT_GT(calls, 100U);
    for (uint64_t call = 0; call < calls && !testing::Test::HasFailure(); ++call) {
      run_with_fault(seed, call, fault);
    }
  }
}

TEST(CrashSimulation, ACrashInAnyCallLosesNoCommit) {
  fail_every_call(Fault::Crash);
}

TEST(CrashSimulation, AnErrorFromAnyCallLosesNoCommit) {
  fail_every_call(Fault::Error);
}

}  // namespace
}  // namespace asofdb
