#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "tests/end_to_end/harness/pq_connection.h"

// Concurrent writers of every kind, each with a model of its own rows, under kill -9.
// ASOFDB_KILL_ROUNDS raises the number of rounds.
namespace asofdb {
namespace {

struct TableKind {
  // {0} stands for the writer. Without it, all writers share the table.
  std::string_view name;
  std::string_view key;
  std::string_view options;
  // For reading the rows in the model's order.
  std::string_view order;

  bool is_shared() const { return name.find('{') == std::string_view::npos; }
};

constexpr std::string_view primary_key = ", PRIMARY KEY (w, k, ts)";
constexpr std::string_view partitioned = "WITH (time_column = 'ts', partition_interval = 200)";
constexpr std::array table_kinds = {
    TableKind{"keyed", primary_key},
    TableKind{"plain"},
    TableKind{"own_{0}", primary_key},
    TableKind{"timed", primary_key, partitioned, "ORDER BY k"},
    TableKind{"own_timed_{0}", "", partitioned, "ORDER BY k"},
};

// Every seventh row is late.
constexpr std::string_view time_of_k = "CASE WHEN k % 7 = 0 THEN k / 3 ELSE k END";
constexpr size_t rows_to_keep = 300;

struct ModelRow {
  int k;
  int v;
};

// One writer's rows of one table. Each change returns the SQL that does the same.
class TableModel {
 public:
  TableModel(const TableKind& kind, int writer)
      : kind_(&kind), writer_(writer), name_(fmt::format(fmt::runtime(kind.name), writer)) {}

  std::string create() const {
    return fmt::format("CREATE TABLE IF NOT EXISTS {} (w int, k int, ts bigint, v int{}) {};",
                       name_, kind_->key, kind_->options);
  }
  std::string query() const {
    return fmt::format("SELECT * FROM {} WHERE w = {} {}", name_, writer_, kind_->order);
  }
  std::string answer() const {
    std::vector<ModelRow> rows = rows_;
    if (!kind_->order.empty()) std::ranges::sort(rows, {}, &ModelRow::k);
    std::string text;
    for (const auto [k, v] : rows) {
      text += fmt::format("{}{}|{}|{}|{}", text.empty() ? "" : ";", writer_, k,
                          k % 7 == 0 ? k / 3 : k, v);
      if (extra_) text += fmt::format("|{}", *extra_);
    }
    return text;
  }

  std::string change(std::mt19937& random) {
    const auto below = [&](int end) { return static_cast<int>(random() % end); };
    if (rows_.size() > rows_to_keep) return remove(1, 0, next_key_ - below(rows_to_keep));
    const int modulus = 1 + below(40);
    switch (below(kind_->is_shared() ? 7 : 8)) {
      case 0:
      case 1: return upsert(0, 1 + below(4));
      case 2: return upsert(0, 1 + below(120));
      case 3: return upsert(kind_->key.empty() ? 0 : below(60), 1 + below(4));
      case 4:
      case 5: return update(modulus, below(modulus));
      case 6: return remove(modulus + 1, below(modulus), next_key_);
      default: return redefine(below(6));
    }
  }

 private:
  // Of the last `old` keys, whether or not they are still there, and `fresh` more.
  std::string upsert(int old, int fresh) {
    const int first = std::max(0, next_key_ - old);
    next_key_ += fresh;
    for (int k = first; k < next_key_; ++k) {
      const auto found = std::ranges::find(rows_, k, &ModelRow::k);
      found == rows_.end() ? rows_.push_back({k, 0}) : void(found->v += 100);
    }
    return fmt::format("INSERT INTO {} AS t SELECT {}, k, {}, 0 FROM generate_series({}, {}) k {};",
                       name_, writer_, time_of_k, first, next_key_ - 1,
                       old > 0 ? "ON CONFLICT (w, k, ts) DO UPDATE SET v = t.v + 100" : "");
  }

  std::string update(int modulus, int remainder) {
    for (ModelRow& row : rows_) row.v += row.k % modulus == remainder ? 1 : 0;
    return fmt::format("UPDATE {} SET v = v + 1 WHERE w = {} AND k % {} = {};", name_, writer_,
                       modulus, remainder);
  }

  std::string remove(int modulus, int remainder, int end) {
    std::erase_if(rows_, [&](ModelRow row) { return row.k % modulus == remainder && row.k < end; });
    return fmt::format("DELETE FROM {} WHERE w = {} AND k % {} = {} AND k < {};", name_, writer_,
                       modulus, remainder, end);
  }

  std::string redefine(int choice) {
    switch (choice) {
      case 0: rows_.clear(); return fmt::format("TRUNCATE {};", name_);
      case 1:
        rows_.clear();
        extra_.reset();
        return fmt::format("DROP TABLE {}; {}", name_, create());
      case 2:
        return fmt::format("ALTER TABLE {} ALTER v TYPE int{};", name_, next_key_ % 2 == 0 ? 4 : 8);
      case 3:
        return fmt::format("DROP INDEX IF EXISTS {0}_v; CREATE INDEX {0}_v ON {0} (v);", name_);
      default:
        extra_ = extra_ ? std::nullopt : std::optional(next_key_);
        return extra_ ? fmt::format("ALTER TABLE {} ADD extra int DEFAULT {};", name_, *extra_)
                      : fmt::format("ALTER TABLE {} DROP extra;", name_);
    }
  }

  const TableKind* kind_;
  int writer_;
  std::string name_;
  std::vector<ModelRow> rows_;
  int next_key_ = 0;
  std::optional<int> extra_;
};

// False once the server has died. Any other failure is the test's.
bool has_answer(const PqConnection& client, const std::string& sql, const std::string& expected) {
  const std::string answer = client.run(sql);
  if (answer == expected) return true;
  EXPECT_EQ(answer, "ERROR from libpq") << sql << "\nshould give " << expected;
  return false;
}

class ModelledWriter {
 public:
  ModelledWriter(const PqConnection& client, int number) : number_(number), random_(number) {
    EXPECT_EQ(client.run("CREATE TABLE IF NOT EXISTS commits (w int)"), "CREATE TABLE");
    for (const TableKind& kind : table_kinds) {
      EXPECT_EQ(client.run(tables_.emplace_back(kind, number).create()), "CREATE TABLE");
    }
  }

  // A transaction updates one table, so that none is chosen as a deadlock's victim.
  void write_until_killed(const PqConnection& client, std::atomic<int>& commits) {
    for (;; ++commits) {
      changed_ = random_() % tables_.size();
      TableModel next = tables_[changed_];
      const std::string begin = fmt::format("BEGIN; INSERT INTO commits VALUES ({})", number_);
      if (!has_answer(client, begin, "INSERT 0 1")) return;
      for (uint64_t left = 1 + random_() % 3; left > 0; --left) {
        const std::string sql = next.change(random_);
        if (!has_answer(client, sql + next.query(), next.answer())) return;
      }
      in_flight_ = std::move(next);
      if (!has_answer(client, "COMMIT", "COMMIT")) return;
      accept_in_flight();
    }
  }

  void expect_recovered(const PqConnection& client) {
    const std::string recovered =
        client.run(fmt::format("SELECT count(*) FROM commits WHERE w = {}", number_));
    if (in_flight_ && recovered != std::to_string(commits_)) accept_in_flight();
    in_flight_.reset();
    EXPECT_EQ(recovered, std::to_string(commits_));
    for (const TableModel& table : tables_) {
      EXPECT_EQ(client.run(table.query()), table.answer()) << table.query();
    }
  }

 private:
  void accept_in_flight() {
    tables_[changed_] = *std::exchange(in_flight_, std::nullopt);
    ++commits_;
  }

  int number_;
  int commits_ = 0;
  std::mt19937 random_;
  std::vector<TableModel> tables_;
  size_t changed_ = 0;
  std::optional<TableModel> in_flight_;
};

TEST(Durability, EveryKindOfWriteAgreesWithItsModelAfterAKill) {
  const char* wanted_rounds = std::getenv("ASOFDB_KILL_ROUNDS");
  const int rounds = wanted_rounds ? std::stoi(wanted_rounds) : 4;
  TestServer server({"--debug-block-rows", "32"});
  std::vector<ModelledWriter> writers;
  writers.reserve(3);
  for (int number = 0; number < 3; ++number) writers.emplace_back(PqConnection(server), number);
  std::mt19937 random(1);
  for (int round = 0; round < rounds && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    std::atomic<int> commits = 0;
    std::vector<std::jthread> threads;
    threads.reserve(writers.size() + 1);
    for (ModelledWriter& writer : writers) {
      threads.emplace_back(
          [&, client = PqConnection(server)] { writer.write_until_killed(client, commits); });
    }
    // Tails are sealed unasked, but merges would wait for longer than a round lasts.
    if (round % 4 != 0) {
      threads.emplace_back([client = PqConnection(server), round] {
        const std::string command = round % 2 == 0 ? "CHECKPOINT" : "VACUUM";
        while (has_answer(client, command, command)) continue;
      });
    }
    const int goal = 10 + static_cast<int>(random() % 70);
    EXPECT_TRUE(eventually([&] { return commits >= goal || HasFailure(); }));
    server.stop(SIGKILL);
    threads.clear();
    EXPECT_EQ(server.log().find("maintenance failed"), std::string::npos) << server.log();
    EXPECT_EQ(run_asofdb({"check", "--data-dir", server.data_dir()}).status, 0);
    server.start();
    for (ModelledWriter& writer : writers) writer.expect_recovered(PqConnection(server));
  }
}

}  // namespace
}  // namespace asofdb
