#include "executor/pipeline/operator_context.h"

#include <algorithm>

namespace asofdb {

Task<void> OperatorContext::for_each(size_t count, std::function<void(size_t)> body) const {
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
  for (size_t begin = 0; begin < size; begin += step) {
    if (begin > 0) co_await YieldPoint{query.scheduler};
    query.check_in();
    const NodeTimer timer(query, &stats);
    body(begin, std::min(size, begin + step));
  }
}

}  // namespace asofdb
