#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "common/type.h"
#include "storage/journal/time_spans.h"

namespace asofdb {

// Each takes a branch of a plan that computes the times around it.
constexpr size_t max_kept_spans = 128;

// What the stored rows of an incremental view stand for. It belongs to the table that holds them,
// and changes in the same commits. Times are those of the view's time column.
struct ViewState {
  // The rows are the result of the view's query as of this commit. Zero before the first are
  // stored.
  uint64_t commit = 0;
  // The times at which the rows may differ from that result, because they came from something that
  // no journal records: the storing transaction's own writes, or a source view's unstored rows.
  TimeSpans unsettled = TimeSpans::everything();
  // The rows before it are history, which nothing computes again.
  std::optional<int64_t> horizon;
  // The stored tables that the query read. With each is the time before which its rows may expire,
  // since all that they went into is history.
  std::map<Oid, int64_t> sources;
  // History after the horizon: the times of left rows whose match in an ASOF join has expired.
  TimeSpans kept;
  // A hash of the catalog definitions that the query used. If it changes, all rows are out of date.
  uint64_t definitions_hash = 0;

  TimeSpans history() const;
  // The first of the spans reaches back to the beginning of time, and so may move the horizon.
  void add_history(const TimeSpans& times);

  int64_t may_expire_before(Oid source) const {
    const auto found = sources.find(source);
    return found == sources.end() ? earliest_time : found->second;
  }
};

}  // namespace asofdb
