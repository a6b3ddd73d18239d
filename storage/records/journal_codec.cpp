#include "storage/records/journal_codec.h"

#include <algorithm>

#include "storage/journal/table_journal.h"
#include "storage/journal/view_state.h"
#include "storage/part/value_codec.h"
#include "storage/records/records.pb.h"

namespace asofdb {
namespace {

using EncodedSpans = google::protobuf::RepeatedField<int64_t>;

void encode_span(TimeBounds span, EncodedSpans& target) {
  target.Add(span.first);
  target.Add(span.last);
}

std::vector<TimeBounds> decode_spans(const EncodedSpans& source) {
  require_sense(source.size() % 2 == 0);
  std::vector<TimeBounds> spans;
  for (int i = 0; i < source.size(); i += 2) {
    require_sense(source[i] <= source[i + 1] && (i == 0 || source[i - 1] < source[i]));
    spans.push_back({source[i], source[i + 1]});
  }
  return spans;
}

void encode_subject(const JournalSubject& subject, stored::JournalSubject& target) {
  target.set_time(subject.time);
  target.mutable_keys()->Add(subject.keys.begin(), subject.keys.end());
}

JournalSubject decode_subject(const stored::JournalSubject& source) {
  return {source.time(), {source.keys().begin(), source.keys().end()}};
}

void encode_view_state(const ViewState& state, stored::ViewState& target) {
  target.set_commit(state.commit);
  for (const TimeBounds span : state.unsettled.spans())
    encode_span(span, *target.mutable_unsettled());
  target.set_is_null_unsettled(state.unsettled.has_null());
  if (state.horizon) target.set_horizon(*state.horizon);
  target.mutable_sources()->insert(state.sources.begin(), state.sources.end());
  for (const TimeBounds span : state.kept.spans()) encode_span(span, *target.mutable_kept());
  target.set_definitions_hash(state.definitions_hash);
}

ViewState decode_view_state(const stored::ViewState& source) {
  return {.commit = source.commit(),
          .unsettled = TimeSpans(decode_spans(source.unsettled()), source.is_null_unsettled()),
          .horizon = source.has_horizon() ? std::optional(source.horizon()) : std::nullopt,
          .sources = {source.sources().begin(), source.sources().end()},
          .kept = TimeSpans(decode_spans(source.kept())),
          .definitions_hash = source.definitions_hash()};
}

void encode_journal(const TableJournal& journal, stored::Journal& target) {
  target.mutable_readers()->insert(journal.readers.begin(), journal.readers.end());
  target.set_start(journal.start);
  for (const auto& [times, commit] : journal.entries) {
    encode_span(times, *target.mutable_spans());
    target.add_commits(commit);
  }
  target.set_expired_before(journal.expired_before);
  target.set_changed_null(journal.changed_null);
  uint64_t removed_key = journal.removed_unlisted_key;
  for (const auto& [hash, removed] : journal.removed_keys) {
    removed_key = std::max(removed_key, removed.commit);
  }
  target.set_removed_unlisted_key(removed_key);
  target.set_expired(journal.expired);
}

TableJournal decode_journal(const stored::Journal& source) {
  TableJournal journal{.readers = {source.readers().begin(), source.readers().end()},
                       .start = source.start(),
                       .expired_before = source.expired_before(),
                       .changed_null = source.changed_null(),
                       .removed_unlisted_key = source.removed_unlisted_key(),
                       .expired = source.expired()};
  require_sense(source.spans_size() == 2 * source.commits_size());
  for (int i = 0; const TimeBounds times : decode_spans(source.spans())) {
    journal.entries.push_back({times, source.commits(i++)});
  }
  return journal;
}

}  // namespace

void encode_views_and_journals(const TableChange& change, stored::TableChange& target) {
  if (change.view_state) encode_view_state(*change.view_state, *target.mutable_view_state());
  if (!change.journals) return;
  for (const auto& [subject, journal] : *change.journals) {
    stored::Journal& encoded = *target.add_journals();
    encode_subject(subject, *encoded.mutable_subject());
    encode_journal(journal, encoded);
  }
}

void decode_views_and_journals(const stored::TableChange& source, TableChange& change) {
  if (source.has_view_state()) {
    change.view_state = std::make_shared<ViewState>(decode_view_state(source.view_state()));
  }
  if (source.journals().empty()) return;
  auto journals = std::make_shared<TableJournals>();
  for (const stored::Journal& encoded : source.journals()) {
    journals->emplace(decode_subject(encoded.subject()), decode_journal(encoded));
  }
  change.journals = std::move(journals);
}

void encode_subscriptions(const StoreCommit& commit, stored::Commit& target) {
  for (const auto& [reader, table, subject] : commit.subscriptions) {
    stored::Subscription& encoded = *target.add_subscriptions();
    encoded.set_reader(reader);
    encoded.set_table(table);
    encode_subject(subject, *encoded.mutable_subject());
  }
}

void decode_subscriptions(const stored::Commit& source, StoreCommit& commit) {
  for (const stored::Subscription& encoded : source.subscriptions()) {
    commit.subscriptions.push_back(
        {encoded.reader(), encoded.table(), decode_subject(encoded.subject())});
  }
}

}  // namespace asofdb
