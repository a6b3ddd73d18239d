#include <gtest/gtest.h>

#include <atomic>
#include <coroutine>
#include <functional>
#include <latch>
#include <thread>
#include <vector>

#include "common/async/thread_pool.h"
#include "tests/support/manual_clock.h"

namespace asofdb {
namespace {

// Each poll delivers one message, whose handler is a coroutine that waits for it.
class EventLoopTest : public testing::Test {
 protected:
  struct Arrival : std::suspend_always {
    std::vector<std::coroutine_handle<>>& waiting;
    void await_suspend(std::coroutine_handle<> coroutine) const { waiting.push_back(coroutine); }
  };

  Task<void> on_arrival(Task<void> handler) {
    co_await Arrival{{}, waiting};
    co_await handler;
  }
  void add_message(Task<void> handler) {
    start_detached(on_arrival(std::move(handler)), [](auto failure) { EXPECT_FALSE(failure); });
  }
  void deliver_all(ThreadPool& pool) {
    size_t next = 0;
    pool.run_event_loop([&](std::vector<std::coroutine_handle<>>& ready) {
      if (next == waiting.size()) return false;
      polling_thread = std::this_thread::get_id();
      ready.push_back(waiting[next++]);
      return true;
    });
  }

  std::vector<std::coroutine_handle<>> waiting;
  std::thread::id polling_thread;
};

Task<void> handle_with(std::function<void()> call) {
  co_return call();
}

TEST_F(EventLoopTest, WorkStartsOnThePollingThreadAndLeavesItAfterItsTimeSlice) {
  ManualClock clock;  // so that the watchdog replaces no thread
  std::vector<std::thread::id> threads;
  {
    ThreadPool pool(1, clock);
    const auto statement = [&]() -> Task<void> {
      co_await handle_with([&] { threads.push_back(std::this_thread::get_id()); });
      while (!pool.should_yield()) {
      }
      co_await YieldPoint{pool};
      co_await handle_with([&] { threads.push_back(std::this_thread::get_id()); });
    };
    std::latch ended(1);
    start_detached(on_arrival(statement()), [&](auto) { ended.count_down(); });
    deliver_all(pool);
    ended.wait();
  }
  ASSERT_EQ(threads.size(), 2U);
  EXPECT_EQ(threads[0], polling_thread);
  EXPECT_NE(threads[1], polling_thread);
}

// More handlers block than the loop has standby threads for, so the last go to the workers.
TEST_F(EventLoopTest, PollingGoesOnBesideWorkThatNeverYields) {
  constexpr int count = 14;
  std::latch all(count);
  std::atomic<int> done = 0;
  for (int i = 0; i < count; ++i) {
    add_message(handle_with([&] {
      all.arrive_and_wait();
      ++done;
    }));
  }
  {
    ThreadPool pool(1);
    deliver_all(pool);
  }
  EXPECT_EQ(done, count);
}

}  // namespace
}  // namespace asofdb
