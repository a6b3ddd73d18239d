#include "storage/records/journal_upkeep.h"

#include <algorithm>

#include "storage/journal/table_journal.h"
#include "storage/journal/view_state.h"

namespace asofdb {
namespace {

RowChanges removed_by(const TableChange& change, const TableVersion& before,
                      const JournalSubject& subject) {
  if (const auto read = change.removed_rows.find(subject); read != change.removed_rows.end()) {
    return read->second;
  }
  RowChanges removed;
  const auto add = [&](PartId id) {
    const Part& part = *before.parts().find(id)->part;
    removed.add(removed_from_part(part, before, subject, change.edit.expired_before));
    removed.times.close_gaps(max_journal_entries);
  };
  for (const PartId part : change.edit.removed) add(part);
  for (const auto& [part, rows] : change.edit.deleted) add(part);
  return removed;
}

void record_in_journal(const TableChange& change, const TableVersion& before, uint64_t commit,
                       const JournalSubject& subject, TableJournal& journal) {
  if (const std::optional<int64_t> cut = change.edit.expired_before) {
    const bool is_by_time = expires_by(before, subject);
    journal.record_expiry(is_by_time ? *cut : earliest_time, commit);
    if (!is_by_time) return journal.record(RowChanges::removed_at(TimeSpans::everything()), commit);
  }
  if (change.kind != ChangeKind::Write) return;
  RowChanges changes = removed_by(change, before, subject);
  for (const MarkedPart& added : change.edit.added) {
    changes.times.add(times_in_part(*added.part, *change.columns, subject));
    changes.times.close_gaps(max_journal_entries);
  }
  journal.record(changes, commit);
}

// Does nothing to a table that is gone. A journal ends with its last reader.
template <typename Edit>
void edit_journals(StoreState& state, Oid id, Edit edit) {
  const StoredTable* stored = state.tables.find(id);
  if (!stored) return;
  auto table = std::make_shared<TableVersion>(*stored->version);
  auto journals = table->journals() ? std::make_shared<TableJournals>(*table->journals())
                                    : std::make_shared<TableJournals>();
  edit(*journals);
  std::erase_if(*journals, [](const auto& each) { return each.second.readers.empty(); });
  for (auto& [subject, journal] : *journals) journal.trim();
  table->set_journals(journals->empty() ? nullptr : std::move(journals));
  state.tables.put(id, {std::move(table), stored->last_write});
}

void subscribe(const Subscription& wanted, StoreState& state) {
  edit_journals(state, wanted.table, [&](TableJournals& journals) {
    const auto [entry, is_new] = journals.try_emplace(wanted.subject);
    if (is_new) {
      // Start at the table's last write, and not at this commit, so that the journal also serves a
      // view whose snapshot is older but has every change.
      const StoredTable& table = *state.tables.find(wanted.table);
      const bool has_expired = table.version->expired_before() != earliest_time;
      entry->second.start = has_expired ? state.last_commit.number : table.last_write;
    }
    entry->second.readers.try_emplace(wanted.reader, 0);
  });
}

void advance_reader(Oid reader, const ViewState& view, StoreState& state) {
  for (const auto& [source, cut] : view.sources) {
    edit_journals(state, source, [&](TableJournals& journals) {
      for (auto& [subject, journal] : journals) {
        if (journal.readers.contains(reader)) journal.readers[reader] = view.commit;
      }
    });
  }
}

template <typename IsGone>
void forget_readers(StoreState& state, IsGone is_gone) {
  for (const auto tables = state.tables; const auto& [id, table] : tables) {
    if (!table.version->journals()) continue;
    edit_journals(state, id, [&](TableJournals& journals) {
      for (auto& [subject, journal] : journals) {
        std::erase_if(journal.readers, [&](const auto& reader) { return is_gone(reader.first); });
      }
    });
  }
}

}  // namespace

void journal_change(const TableChange& change, const TableVersion& before, uint64_t commit,
                    TableVersion& after) {
  if (change.kind != ChangeKind::Write && change.kind != ChangeKind::Expire) return;
  auto journals = std::make_shared<TableJournals>(*after.journals());
  for (auto& [subject, journal] : *journals) {
    record_in_journal(change, before, commit, subject, journal);
  }
  after.set_journals(std::move(journals));
}

void update_journal_readers(const StoreCommit& commit, StoreState& state) {
  for (const Subscription& wanted : commit.subscriptions) subscribe(wanted, state);
  for (const TableChange& change : commit.tables) {
    if (change.view_state) advance_reader(change.id, *change.view_state, state);
  }
  std::vector<Oid> gone = commit.unsubscribed;
  for (const Oid id : commit.dropped) {
    if (state.views.contains(id)) gone.push_back(id);
  }
  if (gone.empty()) return;
  forget_readers(state, [&](Oid reader) { return std::ranges::count(gone, reader) > 0; });
}

void forget_missing_readers(StoreState& state) {
  forget_readers(state, [&](Oid reader) { return !state.views.contains(reader); });
}

}  // namespace asofdb
