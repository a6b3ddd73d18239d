#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <future>
#include <string>

#include "server/engine/engine.h"
#include "server/session/session.h"
#include "server/system/session_builtins.h"
#include "tests/support/manual_clock.h"

// Whole sessions on a clock that only the test moves.
namespace asofdb {
namespace {

using namespace std::chrono_literals;

// Keeps the rows of results whose columns are all integers, as "1|2;3|4;".
class RecordingClient final : public Client, public ClientLink {
 public:
  std::string take_rows() { return std::exchange(rows_, {}); }
  bool is_severed() const { return is_severed_; }

  std::shared_ptr<const RowEncoder> row_encoder(std::span<const Field>,
                                                std::span<const ValueFormat>,
                                                SessionValuesPtr) override {
    return std::make_shared<Encoder>();
  }
  Task<void> send_rows(std::string_view bytes) override {
    rows_ += bytes;
    co_return;
  }
  void sever() override { is_severed_ = true; }

  void describe_rows(std::span<const Field>, std::span<const ValueFormat>) override {}
  void complete(std::string_view) override {}
  void complete_empty() override {}
  void suspend() override {}
  void notify(Severity, const SqlError&) override {}
  void report_setting(std::string_view, std::string_view) override {}
  std::shared_ptr<ByteInput> begin_copy_in(ValueFormat, size_t) override { return nullptr; }
  CopyRowPrefix begin_copy_out(ValueFormat, size_t) override { return {}; }
  Task<void> send_copy_data(std::string_view) override { co_return; }
  void end_copy_out() override {}
  std::optional<HangUp> hang_up() override { return std::nullopt; }
  void stop_reading() override {}

 private:
  struct Encoder final : RowEncoder {
    void encode(const Batch& batch, ResultChunk& chunk) const override {
      for (uint32_t row = 0; row < batch.size; ++row) {
        for (const Vector& column : batch.columns) {
          chunk.bytes +=
              std::to_string(static_cast<int64_t>(column.value_at(row).as_integer())) + '|';
        }
        chunk.bytes.back() = ';';
        chunk.row_ends.push_back(chunk.bytes.size());
      }
    }
  };

  std::string rows_;
  std::atomic<bool> is_severed_ = false;
};

class ClockedSession {
 public:
  explicit ClockedSession(Engine& engine)
      : activity(engine.activities(), &client, {}),
        session_(engine, activity, client, {"postgres", "postgres"}) {}
  ~ClockedSession() { sync_wait(session_.end()); }

  // The rows, and then the message of the error if there is one.
  std::string run(const std::string& sql) {
    std::optional<SqlError> failure;
    try {
      sync_wait(session_.run(sql));
    } catch (const SqlError& error) {
      failure = error;
    }
    if (failure) sync_wait(session_.recover(*failure));
    session_.become_idle();
    return client.take_rows() + (failure ? failure->message() : "");
  }
  std::future<std::string> start(const std::string& sql) {
    return std::async(std::launch::async, [this, sql] { return run(sql); });
  }

  RecordingClient client;
  Activity activity;

 private:
  Session session_;
};

class Timeouts : public testing::Test {
 protected:
  void pass(Duration delay) {
    clock.await_timer(delay);
    clock.advance(delay);
  }

  const std::string seconds_now = "extract(epoch FROM clock_timestamp() - '2000-01-01Z')::int";
  ManualClock clock;
  Engine engine{
      {.threads = 1, .memory_limit = 256 << 20}, FileAccess::none(), session_builtins, clock};
  ClockedSession ann{engine};
  ClockedSession bob{engine};
};

TEST_F(Timeouts, NowStandsStillInATransactionWhileTheClockMoves) {
  const std::string both = "SELECT extract(epoch FROM now() - '2000-01-01Z')::int, " + seconds_now;
  clock.advance(5s);
  EXPECT_EQ(ann.run("BEGIN;" + both), "5|5;");
  clock.advance(1min);
  EXPECT_EQ(ann.run(both), "5|65;");
}

TEST_F(Timeouts, SleepsRowByRow) {
  auto rows = ann.start("SELECT " + seconds_now + ", length(pg_sleep(g * 100)::text), " +
                        seconds_now + " FROM generate_series(1, 3) g");
  for (const Duration delay : {100s, 200s, 300s}) pass(delay);
  EXPECT_EQ(rows.get(), "0|0|100;100|0|300;300|0|600;");
}

TEST_F(Timeouts, SleepsWhereverItStands) {
  ann.run("CREATE TABLE t (a int); INSERT INTO t VALUES (1)");
  for (const char* sql : {
           "SELECT 1 FROM pg_sleep(7)",
           "SELECT a FROM t WHERE pg_sleep(7) IS NOT NULL LIMIT 1",
           "SELECT count(pg_sleep(7)) FROM t",
           "SELECT length(pg_sleep(7)::text) + count(*) FROM t",
           "VALUES (length(pg_sleep(7)::text) + 1)",
           "SELECT 1 LIMIT length(pg_sleep(7)::text) + 1",
           "SELECT t.a FROM t JOIN t u ON length(pg_sleep(7 * t.a * u.a)::text) = 0",
           "UPDATE t SET a = 1 RETURNING length(pg_sleep_for('7 s')::text) + a",
       }) {
    auto rows = ann.start(sql);
    pass(7s);
    EXPECT_EQ(rows.get(), "1;") << sql;
  }
}

TEST_F(Timeouts, WhatFollowsASleepHappensAfterIt) {
  ann.run("CREATE SEQUENCE s");
  auto rows = ann.start("SELECT length(pg_sleep(7)::text), nextval('s')");
  clock.await_timer(7s);
  EXPECT_EQ(bob.run("SELECT nextval('s')"), "1;");
  clock.advance(7s);
  EXPECT_EQ(rows.get(), "0|2;");

  rows = ann.start("SELECT 1 / length(pg_sleep(9)::text)");
  pass(9s);
  EXPECT_EQ(rows.get(), "division by zero");
}

TEST_F(Timeouts, StatementTimeoutEndsASleepBeforeItsRowIsSent) {
  ann.run("SET statement_timeout = '1min'");
  auto rows = ann.start("SELECT length(pg_sleep(3600)::text) LIMIT 1");
  clock.await_timer(1h);
  pass(1min);
  EXPECT_EQ(rows.get(), "canceling statement due to statement timeout");
  clock.advance(1h);
  EXPECT_EQ(ann.run("SELECT 1"), "1;");
}

TEST_F(Timeouts, LockTimeoutEndsAWaitUnlessTheLockComesFirst) {
  ann.run("CREATE TABLE t (a int); INSERT INTO t VALUES (1)");
  ann.run("BEGIN; UPDATE t SET a = 2");
  bob.run("SET lock_timeout = '1min'");
  auto rows = bob.start("UPDATE t SET a = a + 1 RETURNING a");
  pass(1min);
  EXPECT_EQ(rows.get(), "canceling statement due to lock timeout");

  rows = bob.start("UPDATE t SET a = a + 1 RETURNING a");
  clock.await_timer(1min);
  clock.advance(1min - 1ms);
  ann.run("COMMIT");
  EXPECT_EQ(rows.get(), "3;");
}

TEST_F(Timeouts, IdleTimeIsCountedFromTheLastStatement) {
  ann.run("SET idle_session_timeout = '1min'");
  bob.run("SET idle_in_transaction_session_timeout = '1min'");
  clock.advance(59s);
  ann.run("SELECT 1");
  clock.advance(59s);
  EXPECT_EQ(ann.activity.termination(), nullptr);
  EXPECT_EQ(bob.activity.termination(), nullptr);

  bob.run("BEGIN");
  clock.advance(1min);
  ASSERT_TRUE(ann.activity.termination() && bob.activity.termination());
  EXPECT_EQ(ann.activity.termination()->state(), SqlState::IdleSessionTimeout);
  EXPECT_EQ(bob.activity.termination()->state(), SqlState::IdleInTransactionSessionTimeout);
}

TEST_F(Timeouts, ATransactionIsTimedAcrossItsStatements) {
  ann.run("SET transaction_timeout = '1min'");
  for (int round = 0; round < 2; ++round) {
    ann.run("BEGIN");
    clock.advance(59s);
    ann.run("COMMIT");
    clock.advance(2min);
  }
  ann.run("BEGIN");
  bob.run("BEGIN; SET transaction_timeout = '1min'");
  clock.advance(59s);
  ann.run("SELECT 1");
  EXPECT_EQ(ann.activity.termination(), nullptr);
  bob.run("SET transaction_timeout = 0");

  clock.advance(1s);
  ASSERT_TRUE(ann.activity.termination());
  EXPECT_EQ(ann.activity.termination()->state(), SqlState::TransactionTimeout);
  EXPECT_EQ(bob.activity.termination(), nullptr);
}

TEST_F(Timeouts, ATerminatedSessionHasASecondForItsLastMessage) {
  ann.activity.terminate(admin_shutdown());
  clock.advance(999ms);
  EXPECT_FALSE(ann.client.is_severed());
  clock.advance(1ms);
  EXPECT_TRUE(ann.client.is_severed());
}

}  // namespace
}  // namespace asofdb
