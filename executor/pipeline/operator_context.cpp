#include "executor/pipeline/operator_context.h"

#include <algorithm>
#include <chrono>

namespace asofdb {

Task<void> OperatorContext::for_each(size_t count, std::function<void(size_t)> body) const {
  if (count > 1) co_await move_to_workers(query);
  co_await parallel_for(query.scheduler, count, [&](size_t index) {
    query.check_in();
    const NodeTimer timer(query, &stats);
    body(index);
  });
}

Task<void> OperatorContext::for_ranges(size_t size, size_t step,
                                       std::function<void(size_t, size_t)> body) const {
  co_await for_each(divide_up(size, step),
                    [&](size_t index) { body(index * step, std::min(size, (index + 1) * step)); });
}

Task<void> OperatorContext::in_steps(size_t size, size_t step,
                                     std::function<void(size_t, size_t)> body) const {
  if (size > step) co_await move_to_workers(query);
  for (size_t begin = 0; begin < size; begin += step) {
    if (begin > 0 && query.scheduler.has_waiting_work()) co_await Reschedule{query.scheduler};
    query.check_in();
    const NodeTimer timer(query, &stats);
    body(begin, std::min(size, begin + step));
  }
}

uint64_t NodeTimer::now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Task<void> move_to_workers(QueryContext& query) {
  if (query.steps_on_caller.exchange(0) > 0) co_await Reschedule{query.scheduler};
}

}  // namespace asofdb
