#include <gtest/gtest.h>
#include <sys/resource.h>

#include <atomic>
#include <future>
#include <latch>
#include <thread>
#include <vector>

#include "common/async/abandonable.h"
#include "common/async/job.h"
#include "common/async/lane.h"
#include "common/async/scheduling_policy.h"
#include "common/async/thread_pool.h"
#include "common/async/wait_list.h"
#include "common/memory/heap.h"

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
                        bool replaces_itself) {
  ThreadPool pool(1);
  for (int round = 0; round < 3; ++round) {
    std::latch all(count);
    std::atomic<int> done = 0;
    std::vector<Task<void>> tasks;
    for (int i = 0; i < count; ++i) {
      tasks.push_back(start(pool, [&] {
        if (replaces_itself) Lane::replace_this_thread();
        all.arrive_and_wait();
        ++done;
      }));
    }
    sync_wait(when_all(pool, std::move(tasks)));
    EXPECT_EQ(done, count);
  }
}

TEST(Async, AnyNumberOfWorkersMayReplaceThemselves) {
  expect_all_to_meet(24, call_on_worker, true);
}

TEST(Async, CallsThatNeverYieldHoldNobodyUp) {
  expect_all_to_meet(8, call_on_worker, false);
  expect_all_to_meet(12, run_blocking, false);
}

int niceness_of_this_thread() {
  return getpriority(PRIO_PROCESS, 0);
}

void work_until_long() {
  while (job_cpu_time() < scheduling::long_work) {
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

TEST(Async, WorkBecomesLongByProcessorTimeAlone) {
  if (niceness_of_this_thread() == 19) GTEST_SKIP() << "no thread can be nicer than this one";
  EXPECT_EQ(is_slow_after(work_until_long), std::pair(true, true));
  EXPECT_EQ(is_slow_after([] { std::this_thread::sleep_for(4 * scheduling::long_work); }),
            std::pair(false, false));
}

TEST(Async, LongWorkLeavesTheFastLaneToShortWork) {
  constexpr int count = 20;  // more than the slow lane will start threads for
  std::latch ended(count);
  std::atomic<bool> is_over = false;
  std::latch all_long(count);
  std::promise<void> short_call_ended;
  ThreadPool pool(1);
  const auto long_work = [&]() -> Task<void> {
    co_await call_on_worker(pool, work_until_long);
    all_long.count_down();
    co_await Reschedule{pool};
    is_over.wait(false);
  };
  for (int i = 0; i < count; ++i) start_detached(long_work(), [&](auto) { ended.count_down(); });
  all_long.wait();
  start_detached(call_on_worker(pool, [] {}), [&](auto) { short_call_ended.set_value(); });
  EXPECT_EQ(short_call_ended.get_future().wait_for(std::chrono::minutes(1)),
            std::future_status::ready);
  is_over = true;
  is_over.notify_all();
  ended.wait();
}

template <typename Guard>
Task<void> await_under_guard(Scheduler& scheduler) {
  const Guard guard;
  co_await YieldPoint{scheduler};
}

TEST(Async, AThreadLocalGuardMayNotCrossCoAwait) {
  if (!ThreadBound::is_checked) GTEST_SKIP() << "only debug builds check";
  ThreadPool pool(1);
  EXPECT_THROW(sync_wait(await_under_guard<HeapWatch>(pool)), SqlError);
  EXPECT_THROW(sync_wait(await_under_guard<UnwatchedHeap>(pool)), SqlError);
  // This one stays on the thread, whatever the coroutine does.
  const HeapWatch watch;
  EXPECT_NO_THROW(sync_wait(call_on_worker(pool, [] {})));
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
