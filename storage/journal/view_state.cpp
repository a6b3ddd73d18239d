#include "storage/journal/view_state.h"

#include <algorithm>

namespace asofdb {

TimeSpans ViewState::history() const {
  TimeSpans times = TimeSpans::before(horizon.value_or(earliest_time));
  times.add(kept);
  return times;
}

void ViewState::add_history(const TimeSpans& times) {
  if (times.spans().empty()) return;
  TimeSpans all = history();
  all.add(TimeSpans(times.spans()));
  all.add(TimeSpans({{earliest_time, times.spans().front().last}}, false));
  horizon = std::min(all.spans().front().last, latest_time - 1) + 1;
  kept = TimeSpans({all.spans().begin() + 1, all.spans().end()});
}

}  // namespace asofdb
