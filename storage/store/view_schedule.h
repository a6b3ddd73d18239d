#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "common/async/clock.h"
#include "storage/journal/view_state.h"
#include "storage/records/store_state.h"

namespace asofdb {

// Null unless the table exists and holds an incremental view.
std::shared_ptr<const ViewState> view_state_in(const StoreState& state, Oid table);
// Whether storing the view might change its rows.
bool lags_behind(const ViewState& view, const StoreState& state);

// Decides when to store views. Reads are exact either way, so it only weighs their speed against
// that of writers: a view is stored as soon as its tables are quiet, and while they are busy only
// so often that this takes a small share of the time. Not thread-safe.
class ViewSchedule {
 public:
  // Tables are quiet if nobody has written them since the last call.
  std::set<Oid> due(const StoreState& state, Instant now);
  void note_start(Oid view, Instant now);
  void note_end(Oid view, Instant now);

 private:
  struct Pace {
    std::optional<Instant> lagging_since;
    Instant last_start;
    Duration last_duration{};
  };

  std::map<Oid, Pace> paces_;
  uint64_t last_seen_commit_ = 0;
};

}  // namespace asofdb
