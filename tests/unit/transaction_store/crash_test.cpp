#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "tests/unit/transaction_store/faulty_file_system.h"
#include "tests/unit/transaction_store/orderly_scheduler.h"
#include "tests/unit/transaction_store/test_store.h"

// Fails each call that a workload makes on the disk, in turn, and compares what is recovered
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

class Workload;
// A step that needs the disk fails with 53100 or 58030, or changes the tables through `transact`.
using Step = std::function<void(Workload&)>;
using Change = std::function<void(ModelledTransaction&)>;

class Workload {
 public:
  Workload(uint64_t seed, std::shared_ptr<FaultyFileSystem> disk)
      : seed_(seed), disk_(std::move(disk)) {}

  TestStore& store() { return *store_; }
  FaultyFileSystem& disk() { return *disk_; }
  // The same in every run with this seed, whatever failed in earlier steps.
  int64_t random(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % (most - least + 1));
  }
  TestRows new_rows(int64_t count) {
    return numbered_rows(std::exchange(next_key_, next_key_ + count), count);
  }

  void restart() {
    store_.reset();
    store_.emplace(test_options(disk_));
  }

  void transact(const Change& change) {
    ModelledTransaction transaction(*store_, acknowledged_);
    if (!transaction.real().get().catalog()->find_relation(public_schema_oid, "s")) {
      transaction.real().create_sequence("s");
    }
    const int64_t sequence_value = transaction.real().nextval("s");
    change(transaction);
    in_flight_ = transaction.tables();
    transaction.real().commit();
    acknowledged_ = *std::exchange(in_flight_, std::nullopt);
    last_sequence_value_ = sequence_value;
  }

  // Goes on after a failure for as long as the store does.
  void run(const std::vector<Step>& steps) {
    if (state_of([&] { restart(); }) != "00000") return;
    for (size_t i = 0; i < steps.size() && !store_->instance().metrics().is_stopped; ++i) {
      begin_step(i);
      const std::string state = state_of([&] { steps[i](*this); });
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
    begin_step(100);
    disk_->leave_room(std::nullopt);
    transact([&](ModelledTransaction& t) { t.insert("a", new_rows(2)); });
    EXPECT_GT(last_sequence_value_, used);
    for (const auto& [name, rows] : acknowledged_) {
      if (rows.empty()) continue;
      EXPECT_EQ(state_of([&] { TestTransaction(*store_).insert(name, {rows[0]}); }), "23505");
    }
  }

 private:
  void begin_step(size_t number) {
    random_.seed(seed_ * 1000 + number);
    next_key_ = static_cast<int64_t>(number * 100);
  }

  uint64_t seed_;
  std::mt19937_64 random_;
  int64_t next_key_ = 0;
  std::shared_ptr<FaultyFileSystem> disk_;
  std::optional<TestStore> store_;
  TestTables acknowledged_;
  std::optional<TestTables> in_flight_;
  int64_t last_sequence_value_ = 0;
};

namespace steps {

void insert_few(Workload& w) {
  w.transact([&](ModelledTransaction& t) { t.insert("a", w.new_rows(2)); });
}

void insert_blocks(Workload& w) {
  w.transact([&](ModelledTransaction& t) { t.insert("a", w.new_rows(w.random(16, 35))); });
}

void update(Workload& w) {
  w.transact([&](ModelledTransaction& t) { t.update("a", w.random(2, 9)); });
}

void delete_rows(Workload& w) {
  w.transact([modulus = w.random(2, 9)](ModelledTransaction& t) {
    t.remove("a", [&](const TestRow& row) { return row.k < 16 || row.k % modulus == 1; });
  });
}

void change_two_tables(Workload& w) {
  w.transact([&](ModelledTransaction& t) {
    t.insert("b", w.new_rows(2));
    t.insert("b", w.new_rows(6));
    t.insert("a", w.new_rows(2));
    t.remove("a", [](const TestRow& row) { return row.k % 50 == 1; });
    t.update("b", w.random(2, 9));
  });
}

void truncate_and_insert(Workload& w) {
  w.transact([&](ModelledTransaction& t) {
    t.empty_or_drop("b", false);
    t.insert("b", w.new_rows(5));
  });
}

void drop(Workload& w) {
  w.transact([&](ModelledTransaction& t) { t.empty_or_drop("b", true); });
}

void checkpoint(Workload& w) {
  w.store().checkpoint();
}

void vacuum(Workload& w) {
  w.store().vacuum();
}

void restart(Workload& w) {
  w.restart();
}

// Its seal, merges and folds take effect after a commit that has changed their inputs.
Step checkpoint_around_commit(int64_t first_call, int64_t last_call) {
  return [=](Workload& w) {
    interleave(w.store().instance().checkpoint(), w.random(first_call, last_call), [&] {
      w.transact([&](ModelledTransaction& t) {
        t.insert("a", w.new_rows(2));
        t.update("a", 8);
        t.remove("a", [](const TestRow& row) { return row.k % 10 == 1; });
      });
    });
  };
}

// Its rows have moved by the time it commits.
void commit_around_vacuum(Workload& w) {
  w.transact([&](ModelledTransaction& t) {
    t.update("a", 6);
    w.store().vacuum();
  });
}

void fill_disk(Workload& w) {
  w.disk().leave_room(w.random(0, 300));
}

void make_room(Workload& w) {
  w.disk().leave_room(std::nullopt);
}

}  // namespace steps

// The steps for a seed.
using Scenario = std::vector<Step> (*)(uint64_t seed);

std::vector<Step> mixed_work(uint64_t seed) {
  using namespace steps;
  std::vector<Step> all = {insert_blocks,
                           insert_few,
                           insert_few,
                           update,
                           delete_rows,
                           change_two_tables,
                           truncate_and_insert,
                           drop,
                           insert_blocks,
                           checkpoint,
                           vacuum,
                           restart,
                           update,
                           insert_few};
  std::shuffle(all.begin() + 1, all.end(), std::mt19937_64(seed));
  return all;
}

std::vector<Step> jobs_beside_commits(uint64_t) {
  using namespace steps;
  return {insert_blocks,       insert_few, checkpoint_around_commit(1, 3),
          insert_blocks,       update,     checkpoint_around_commit(4, 12),
          commit_around_vacuum};
}

std::vector<Step> full_disk(uint64_t) {
  using namespace steps;
  return {insert_blocks, change_two_tables, fill_disk, insert_blocks, insert_few, delete_rows,
          checkpoint,    restart,           drop,      insert_few,    make_room,  update};
}

// Returns how many calls the workload made.
uint64_t run_with_fault(Scenario scenario, uint64_t seed, uint64_t call, Fault fault) {
  SCOPED_TRACE(fmt::format("seed {}, fault {} at call {}", seed, static_cast<int>(fault), call));
  const auto disk = std::make_shared<FaultyFileSystem>(seed * 100'000 + call);
  Workload workload(seed, disk);
  disk->fail_at(call, fault);
  workload.run(scenario(seed));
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

// `run` returns how many calls it made.
void fail_every_call(const std::function<uint64_t(uint64_t seed, uint64_t call, Fault)>& run) {
  spdlog::set_level(spdlog::level::off);
  const uint64_t first_seed = setting_from_environment("ASOFDB_CRASH_FIRST_SEED", 1);
  const uint64_t seeds = setting_from_environment("ASOFDB_CRASH_SEEDS", 1);
  for (uint64_t seed = first_seed; seed < first_seed + seeds; ++seed) {
    const uint64_t calls = run(seed, 0, Fault::None);
    ASSERT_GT(calls, 30U);
    for (uint64_t call = 0; call < calls && !testing::Test::HasFailure(); ++call) {
      for (const Fault fault : {Fault::Crash, Fault::Error}) run(seed, call, fault);
    }
  }
}

TEST(CrashSimulation, MixedWorkLosesNoCommit) {
  fail_every_call(std::bind_front(run_with_fault, mixed_work));
}

TEST(CrashSimulation, JobsBesideCommitsLoseNone) {
  fail_every_call(std::bind_front(run_with_fault, jobs_beside_commits));
}

TEST(CrashSimulation, AFullDiskLosesNoCommit) {
  fail_every_call(std::bind_front(run_with_fault, full_disk));
}

void copy_durably(const std::string& from, const std::string& to, FileSystem& disk) {
  create_directories(disk, to);
  for (const std::string& name : os_file_system()->list(from)) {
    const std::string source = fmt::format("{}/{}", from, name);
    const std::string target = fmt::format("{}/{}", to, name);
    if (std::filesystem::is_directory(source)) {
      copy_durably(source, target, disk);
      continue;
    }
    const auto file = disk.open(target, OpenMode::Replace);
    file->write(0, read_whole_file(*os_file_system(), source));
    file->sync();
  }
  disk.sync_directory(to);
}

// What written.sql there leaves. That release moved an updated row to the end.
TestTables tables_of_format_1() {
  TestRows a;
  for (int64_t k = 1; k <= 9040; ++k) {
    if ((k <= 20 || k > 8990) && k != 5 && k != 9030) a.push_back({k, std::to_string(k)});
  }
  a.push_back({5, "updated"});
  return {{"a", a}, {"b", {{1, std::nullopt}}}};
}

uint64_t migrate_with_fault(uint64_t seed, uint64_t call, Fault fault) {
  SCOPED_TRACE(fmt::format("seed {}, fault {} at call {}", seed, static_cast<int>(fault), call));
  const auto disk = std::make_shared<FaultyFileSystem>(seed * 100'000 + call);
  copy_durably("tests/data/format_1_logged/directory", "/data", *disk);
  disk->fail_at(call, fault);
  state_of([&] { const TestStore interrupted(test_options(disk)); });
  const uint64_t calls = disk->calls();
  disk->fail_at(0, Fault::None);
  if ((call + seed) % 3 != 0) disk->lose_power();
  EXPECT_EQ(TestStore(test_options(disk)).tables(), tables_of_format_1());
  disk->lose_power();
  EXPECT_EQ(check_data_directory(test_options(disk)).problems, std::vector<std::string>());
  return calls;
}

TEST(CrashSimulation, AMigrationStartsAgainFromAnyCall) {
  fail_every_call(migrate_with_fault);
}

}  // namespace
}  // namespace asofdb
