#include <gtest/gtest.h>
#include <sys/resource.h>

#include <atomic>
#include <future>
#include <latch>
#include <thread>
#include <vector>

#include "common/async/abandonable.h"
#include "common/async/call_age.h"
#include "common/async/thread_pool.h"
#include "common/async/wait_list.h"

namespace asofdb {
namespace {

Task<void> count_or_fail(Scheduler& scheduler, std::atomic<int>& count, bool fails) {
  co_await Reschedule{scheduler};
  ++count;
  if (fails) throw SqlError(SqlState::DivisionByZero, "division by zero");
}

TEST(Async, WhenAllWaitsForEveryTaskBeforeReportingAFailure) {
  ThreadPool pool(3);
  std::atomic<int> count = 0;
  std::vector<Task<void>> tasks;
  for (int i = 0; i < 50; ++i) tasks.push_back(count_or_fail(pool, count, i == 0));
  EXPECT_THROW(sync_wait(when_all(pool, std::move(tasks))), SqlError);
  EXPECT_EQ(count, 50);
}

TEST(Async, ParallelForCallsEachIndexOnce) {
  ThreadPool pool(4);
  std::vector<int> calls(10000);
  sync_wait(parallel_for(pool, calls.size(), [&](size_t index) { ++calls[index]; }));
  EXPECT_EQ(calls, std::vector<int>(calls.size(), 1));
}

Task<void> call_on_worker(Scheduler& scheduler, std::function<void()> call) {
  co_await Reschedule{scheduler};
  call();
}

// Each call blocks until all have begun, so none ends unless the pool finds a thread for each.
void expect_all_to_meet(int count, Task<void> (*start)(Scheduler&, std::function<void()>),
                        bool steps_aside) {
  ThreadPool pool(1);
  for (int round = 0; round < 3; ++round) {
    std::latch all(count);
    std::atomic<int> done = 0;
    std::vector<Task<void>> tasks;
    for (int i = 0; i < count; ++i) {
      tasks.push_back(start(pool, [&] {
        if (steps_aside) ThreadPool::step_aside();
        all.arrive_and_wait();
        ++done;
      }));
    }
    sync_wait(when_all(pool, std::move(tasks)));
    EXPECT_EQ(done, count);
  }
}

TEST(Async, AnyNumberOfWorkersMayStepAside) {
  expect_all_to_meet(24, call_on_worker, true);
}

TEST(Async, CallsThatNeverYieldHoldNobodyUp) {
  expect_all_to_meet(8, call_on_worker, false);
  expect_all_to_meet(12, run_blocking, false);
}

int niceness_of_this_thread() {
  return getpriority(PRIO_PROCESS, 0);
}

void work_until_old() {
  while (age_of_this_call() < end_of_youth) {
  }
}

// Whether the steps that follow `step`, on a worker and on a blocking thread, are in the slow lane.
std::pair<bool, bool> is_slow_after(const std::function<void()>& step) {
  ThreadPool pool(1);
  int on_worker = 0;
  int when_blocking = 0;
  const auto statement = [&]() -> Task<void> {
    co_await call_on_worker(pool, step);
    co_await run_blocking(pool, [&] { when_blocking = niceness_of_this_thread(); });
    on_worker = niceness_of_this_thread();
  };
  sync_wait(statement());
  return {on_worker > niceness_of_this_thread(), when_blocking > niceness_of_this_thread()};
}

TEST(Async, WorkAgesByProcessorTimeAlone) {
  if (niceness_of_this_thread() == 19) GTEST_SKIP() << "no thread can be nicer than this one";
  EXPECT_EQ(is_slow_after(work_until_old), std::pair(true, true));
  EXPECT_EQ(is_slow_after([] { std::this_thread::sleep_for(4 * end_of_youth); }),
            std::pair(false, false));
}

TEST(Async, OldWorkLeavesTheFastLaneToYoungWork) {
  constexpr int count = 20;  // more than the slow lane will start threads for
  std::latch ended(count);
  std::atomic<bool> is_over = false;
  std::latch all_old(count);
  std::promise<void> young_call_ended;
  ThreadPool pool(1);
  const auto old_work = [&]() -> Task<void> {
    co_await call_on_worker(pool, work_until_old);
    all_old.count_down();
    co_await Reschedule{pool};
    is_over.wait(false);
  };
  for (int i = 0; i < count; ++i) start_detached(old_work(), [&](auto) { ended.count_down(); });
  all_old.wait();
  start_detached(call_on_worker(pool, [] {}), [&](auto) { young_call_ended.set_value(); });
  EXPECT_EQ(young_call_ended.get_future().wait_for(std::chrono::minutes(1)),
            std::future_status::ready);
  is_over = true;
  is_over.notify_all();
  ended.wait();
}

TEST(Async, BlockingCallPassesOnItsException) {
  ThreadPool pool(1);
  EXPECT_THROW(sync_wait(run_blocking(pool, [] { throw unsupported("this"); })), SqlError);
}

Task<void> take_turn(WaitList& changed, std::atomic<int>& turn, int mine, std::vector<int>& order) {
  co_await changed.wait_until([&] { return turn == mine; });
  order.push_back(mine);
  ++turn;
  changed.notify_all();
}

TEST(Async, WaitersHoldNoThread) {
  ThreadPool pool(1);
  WaitList changed(pool);
  std::atomic<int> turn = 0;
  std::vector<int> order;
  std::vector<Task<void>> tasks;
  for (const int mine : {3, 1, 2, 0}) tasks.push_back(take_turn(changed, turn, mine, order));
  sync_wait(when_all(pool, std::move(tasks)));
  EXPECT_EQ(order, (std::vector<int>{0, 1, 2, 3}));
}

TEST(Async, CancellationEndsAWaitWithItsReason) {
  ThreadPool pool(1);
  WaitList never(pool);
  Cancellation cancellation;
  std::vector<Task<void>> tasks;
  tasks.push_back(never.wait_until([] { return false; }, &cancellation));
  tasks.push_back(
      run_blocking(pool, [&] { cancellation.cancel({SqlState::QueryCanceled, "stop"}); }));
  try {
    sync_wait(when_all(pool, std::move(tasks)));
    FAIL() << "the wait ended without an error";
  } catch (const SqlError& error) {
    EXPECT_EQ(sql_state_code(error.state()), "57014");
  }
}

TEST(Async, AnAbandonableCallPassesOnItsException) {
  ThreadPool pool(1);
  Cancellation cancellation;
  const auto fail = [] { throw SqlError(SqlState::DivisionByZero, "division by zero"); };
  EXPECT_THROW(sync_wait(AbandonableCalls(pool).run(fail, cancellation)), SqlError);
}

TEST(Async, ACancelledWaiterLeavesItsCallToFinish) {
  std::latch abandoned(1);
  std::atomic<bool> has_finished = false;
  Cancellation cancellation;
  {
    ThreadPool pool(1);
    const auto call = [&] {
      cancellation.cancel({SqlState::QueryCanceled, "stop"});
      abandoned.wait();
      has_finished = true;
    };
    EXPECT_THROW(sync_wait(AbandonableCalls(pool).run(call, cancellation)), SqlError);
    EXPECT_FALSE(has_finished);
    abandoned.count_down();
  }
  EXPECT_TRUE(has_finished);
}

TEST(Async, AbandonedCallsDoNotPileUp) {
  std::latch may_finish(1);
  std::vector<int> finished;
  Cancellation first;
  Cancellation second;
  Cancellation third;
  ThreadPool pool(2);
  AbandonableCalls calls(pool);
  const auto abandoned = [&] {
    first.cancel({SqlState::QueryCanceled, "stop"});
    may_finish.wait();
    finished.push_back(1);
  };
  EXPECT_THROW(sync_wait(calls.run(abandoned, first)), SqlError);

  std::latch has_ended(1);
  start_detached(calls.run([&] { finished.push_back(2); }, second),
                 [&](auto) { has_ended.count_down(); });
  second.cancel({SqlState::QueryCanceled, "stop"});
  has_ended.wait();

  may_finish.count_down();
  sync_wait(calls.run([&] { finished.push_back(3); }, third));
  EXPECT_EQ(finished, (std::vector{1, 3}));
}

}  // namespace
}  // namespace asofdb
