#include "storage/journal/table_journal.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace asofdb {
namespace {

bool holds(const TimeSpans& times, int64_t time) {
  return std::ranges::any_of(
      times.spans(), [&](TimeBounds span) { return span.first <= time && time <= span.last; });
}

TimeSpans random_spans(std::mt19937& random, int64_t end, int64_t longest) {
  std::vector<TimeBounds> spans(random() % 4);
  for (TimeBounds& span : spans) {
    span.first = static_cast<int64_t>(random() % end);
    span.last = std::min(span.first + static_cast<int64_t>(random() % longest), end - 1);
  }
  return TimeSpans(std::move(spans), random() % 4 == 0);
}

RowChanges added_at(int64_t time) {
  return {TimeSpans({{time, time}}, false)};
}

TEST(TimeSpans, BehaveAsSets) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const TimeSpans a = random_spans(random, 40, 9);
    const TimeSpans b = round % 2 ? random_spans(random, 40, 9) : TimeSpans::before(round % 40);
    TimeSpans both = a;
    both.add(b);
    TimeSpans rest = a;
    rest.remove(b);
    for (const int64_t time : {earliest_time, latest_time}) {
      EXPECT_NE(holds(both.complement(), time), holds(both, time));
    }
    for (int64_t time = -1; time <= 40; ++time) {
      ASSERT_EQ(holds(both, time), holds(a, time) || holds(b, time)) << round;
      ASSERT_EQ(holds(rest, time), holds(a, time) && !holds(b, time)) << round;
    }
    EXPECT_EQ(both.has_null(), a.has_null() || b.has_null());
    EXPECT_EQ(rest.has_null(), a.has_null() && !b.has_null());
  }
}

TEST(TimeSpans, CloseTheirNarrowestGaps) {
  TimeSpans times(
      {{earliest_time, earliest_time}, {0, 0}, {5, 6}, {8, 8}, {latest_time, latest_time}});
  times.close_gaps(4);
  EXPECT_TRUE(holds(times, 7));
  EXPECT_FALSE(holds(times, 4));
  times.close_gaps(4, 4);
  EXPECT_EQ(times.spans().size(), 3U);
  times.close_gaps(1);
  EXPECT_TRUE(holds(times, -1) && holds(times, 9));
}

// While it has room it is exact, and after that it only says too much.
TEST(TableJournal, AnswersAsAListOfAllCommits) {
  for (const int64_t end : {int64_t{200}, int64_t{5000}}) {
    std::mt19937 random(2);
    TableJournal journal;
    std::vector<uint64_t> last_change(end);
    for (uint64_t commit = 1; commit <= 600; ++commit) {
      const TimeSpans times = random_spans(random, end, 5);
      journal.record({times}, commit);
      for (const auto [first, last] : times.spans()) {
        std::fill(last_change.begin() + first, last_change.begin() + last + 1, commit);
      }
      ASSERT_LE(journal.entries.size(), max_journal_entries);
      if (commit % 100 != 0) continue;
      const uint64_t since = commit - random() % 100;
      const TimeSpans changed = journal.changes_since(since, earliest_time).times;
      for (int64_t time = 0; time < end; ++time) {
        if (last_change[time] > since || end <= static_cast<int64_t>(max_journal_entries)) {
          ASSERT_EQ(holds(changed, time), last_change[time] > since) << time;
        }
      }
    }
  }
}

TEST(TableJournal, KeepsALateRowApartFromManyAppends) {
  TableJournal journal;
  for (int64_t commit = 1; commit <= 5000; ++commit) {
    journal.record(added_at(commit == 4990 ? -1'000'000 : commit * 10), commit);
  }
  const TimeSpans changed = journal.changes_since(4980, earliest_time).times;
  EXPECT_TRUE(holds(changed, -1'000'000));
  EXPECT_TRUE(holds(changed, 49'810));
  EXPECT_FALSE(holds(changed, 0));
  EXPECT_FALSE(holds(changed, 45'000));
}

TEST(TableJournal, IsTrimmedAtItsOldestReader) {
  TableJournal journal{.readers = {{1, 2}, {2, 3}}};
  for (int64_t commit = 1; commit <= 4; ++commit) {
    RowChanges changes = added_at(commit * 10);
    changes.add_removed_key({Value::int8(commit)});
    journal.record(changes, commit);
  }
  journal.trim();
  EXPECT_EQ(journal.entries.size(), 2U);
  EXPECT_EQ(journal.changes_since(2, earliest_time).removed_keys.size(), 2U);
  EXPECT_FALSE(holds(journal.changes_since(3, earliest_time).times, 30));
  EXPECT_TRUE(journal.changes_since(1, earliest_time).times.is_everything());
}

TEST(TableJournal, StopsListingKeysWhenTheyAreMany) {
  TableJournal journal;
  for (uint64_t commit = 1; commit <= max_removed_keys + 1; ++commit) {
    ASSERT_EQ(journal.removed_unlisted_key, 0U);
    RowChanges changes = added_at(0);
    changes.add_removed_key({Value::int8(static_cast<int64_t>(commit))});
    journal.record(changes, commit);
  }
  EXPECT_EQ(journal.removed_keys.size(), max_removed_keys);
  EXPECT_TRUE(journal.changes_since(0, earliest_time).has_unlisted_keys);
}

TEST(TableJournal, ShowsAnExpiryOnlyToViewsThatWereNotReady) {
  TableJournal journal;
  journal.record_expiry(100, 7);
  EXPECT_TRUE(journal.changes_since(6, 100).times.empty());
  EXPECT_TRUE(journal.changes_since(7, 50).times.empty());
  EXPECT_TRUE(holds(journal.changes_since(6, 50).times, 99));
  EXPECT_FALSE(holds(journal.changes_since(6, 50).times, 100));
}

}  // namespace
}  // namespace asofdb
