#include "storage/journal/table_journal.h"

#include <algorithm>
#include <utility>

namespace asofdb {
namespace {

using JournalEntries = std::vector<TableJournal::Entry>;

// The new spans take over from the entries wherever they overlap.
JournalEntries overlaid(const JournalEntries& entries, const TimeSpans& times, uint64_t commit) {
  JournalEntries all;
  all.reserve(entries.size() + 2 * times.spans().size());
  const TimeSpans untouched = times.complement();
  auto gap = untouched.spans().begin();
  for (const auto& [old, old_commit] : entries) {
    for (; gap != untouched.spans().end() && gap->first <= old.last; ++gap) {
      const TimeBounds kept{std::max(old.first, gap->first), std::min(old.last, gap->last)};
      if (kept.first <= kept.last) all.push_back({kept, old_commit});
      if (gap->last > old.last) break;
    }
  }
  const auto old_count = static_cast<ptrdiff_t>(all.size());
  for (const TimeBounds span : times.spans()) all.push_back({span, commit});
  std::ranges::inplace_merge(all, all.begin() + old_count, {},
                             [](const TableJournal::Entry& entry) { return entry.times.first; });
  return all;
}

// Joined entries get the later commit. The cost is the length of time that is then wrongly reported
// as changed by that commit.
uint64_t cost_of_joining(const TableJournal::Entry& a, const TableJournal::Entry& b) {
  return time_between(a.commit < b.commit ? a.times.first : a.times.last,
                      b.commit < a.commit ? b.times.last : b.times.first);
}

// Joins a third of the neighbours at once, so that few commits have to.
void join_cheapest(JournalEntries& entries) {
  std::vector<uint64_t> costs;
  for (size_t i = 1; i < entries.size(); ++i) {
    costs.push_back(cost_of_joining(entries[i - 1], entries[i]));
  }
  std::vector<uint64_t> ranked = costs;
  const auto dearest = ranked.begin() + std::ssize(ranked) / 3;
  std::ranges::nth_element(ranked, dearest);
  size_t kept = 1;
  bool has_just_joined = false;
  for (size_t i = 1; i < entries.size(); ++i) {
    // Join only pairs: the costs were computed before any neighbour grew.
    has_just_joined = !has_just_joined && costs[i - 1] <= *dearest;
    if (has_just_joined) {
      entries[kept - 1].times.last = entries[i].times.last;
      entries[kept - 1].commit = std::max(entries[kept - 1].commit, entries[i].commit);
    } else {
      entries[kept++] = entries[i];
    }
  }
  entries.resize(kept);
}

}  // namespace

RowChanges TableJournal::changes_since(uint64_t commit, int64_t may_expire_before) const {
  if (commit < start) return RowChanges::removed_at(TimeSpans::everything());
  std::vector<TimeBounds> spans;
  for (const Entry& entry : entries) {
    if (entry.commit > commit) spans.push_back(entry.times);
  }
  RowChanges changes{
      TimeSpans(std::move(spans), changed_null > commit), {}, removed_unlisted_key > commit};
  for (const auto& [hash, removed] : removed_keys) {
    if (removed.commit > commit) changes.removed_keys.emplace(hash, removed.key);
  }
  if (expired > commit && expired_before > may_expire_before) {
    changes.add(RowChanges::removed_at(TimeSpans::before(expired_before)));
  }
  return changes;
}

void TableJournal::record(const RowChanges& changes, uint64_t commit) {
  if (changes.times.has_null()) changed_null = commit;
  if (changes.has_unlisted_keys) removed_unlisted_key = commit;
  for (const auto& [hash, key] : changes.removed_keys) {
    const RemovedKey* known = removed_keys.find(hash);
    if (known ? known->key == key : removed_keys.size() < max_removed_keys) {
      removed_keys.put(hash, {key, commit});
    } else {
      removed_unlisted_key = commit;
    }
  }
  entries = overlaid(entries, changes.times, commit);
  while (entries.size() > max_journal_entries) join_cheapest(entries);
}

void TableJournal::record_expiry(int64_t before, uint64_t commit) {
  expired_before = std::max(expired_before, before);
  expired = commit;
}

void TableJournal::trim() {
  const auto oldest = std::ranges::min_element(readers, {}, [](const auto& r) { return r.second; });
  if (oldest == readers.end() || oldest->second <= start) return;
  start = oldest->second;
  std::erase_if(entries, [&](const Entry& entry) { return entry.commit <= start; });
  for (const auto all = std::exchange(removed_keys, {}); const auto& [hash, removed] : all) {
    if (removed.commit > start) removed_keys.put(hash, removed);
  }
}

const TableJournal* find_journal(const TableVersion& table, const JournalSubject& subject) {
  if (!table.journals()) return nullptr;
  const auto found = table.journals()->find(subject);
  return found == table.journals()->end() ? nullptr : &found->second;
}

}  // namespace asofdb
