#include "storage/store/view_schedule.h"

#include <algorithm>
#include <chrono>

#include "storage/journal/table_journal.h"

namespace asofdb {
namespace {

// How long a view on busy tables waits, from how long it last took to store.
constexpr int wait_per_duration = 20;
constexpr Duration shortest_wait = std::chrono::seconds(5);
constexpr Duration longest_wait = std::chrono::seconds(60);

bool has_expired_after(uint64_t commit, const TableVersion& table) {
  return table.journals() && std::ranges::any_of(*table.journals(), [&](const auto& each) {
           return each.second.expired > commit;
         });
}

// TRUNCATE replaces a stored table by another.
bool is_written_after(uint64_t commit, const ViewState& view, const StoreState& state) {
  return std::ranges::any_of(view.sources, [&](const auto& source) {
    const StoredTable* table = state.tables.find(source.first);
    if (!table) return commit == view.commit;
    return table->last_write > commit || has_expired_after(commit, *table->version);
  });
}

bool waits_for_another(const ViewState& view, const StoreState& state) {
  return std::ranges::any_of(view.sources, [&](const auto& source) {
    const std::shared_ptr<const ViewState> below = view_state_in(state, source.first);
    return below && lags_behind(*below, state);
  });
}

}  // namespace

std::shared_ptr<const ViewState> view_state_in(const StoreState& state, Oid table) {
  const TableVersion* version = state.find_table(table);
  return version ? version->view_state() : nullptr;
}

bool lags_behind(const ViewState& view, const StoreState& state) {
  return !view.unsettled.empty() || is_written_after(view.commit, view, state);
}

std::set<Oid> ViewSchedule::due(const StoreState& state, Instant now) {
  std::erase_if(paces_, [&](const auto& pace) { return !state.views.contains(pace.first); });
  std::set<Oid> views;
  for (const auto& each : state.views) {
    const ViewState& view = *state.find_table(each.first)->view_state();
    Pace& pace = paces_[each.first];
    if (!lags_behind(view, state)) {
      pace.lagging_since.reset();
      continue;
    }
    if (!pace.lagging_since) pace.lagging_since = now;
    const bool is_busy =
        is_written_after(last_seen_commit_, view, state) || waits_for_another(view, state);
    const Duration wait =
        std::clamp(wait_per_duration * pace.last_duration, shortest_wait, longest_wait);
    if (!is_busy || now - *pace.lagging_since >= wait) views.insert(each.first);
  }
  last_seen_commit_ = state.last_commit.number;
  return views;
}

void ViewSchedule::note_start(Oid view, Instant now) {
  paces_[view].last_start = now;
}

void ViewSchedule::note_end(Oid view, Instant now) {
  Pace& pace = paces_[view];
  pace.last_duration = now - pace.last_start;
  pace.lagging_since.reset();
}

}  // namespace asofdb
