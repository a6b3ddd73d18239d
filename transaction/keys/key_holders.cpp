#include "transaction/keys/key_holders.h"

#include <algorithm>
#include <limits>

#include "storage/index/index_cursor.h"
#include "storage/table/row_lookup.h"
#include "storage/table/segment_keys.h"
#include "storage/table/table_cursor.h"

namespace asofdb {
namespace {

// Whether retention has dropped rows. If so, a key with no live row may still come back: another
// transaction may commit a new version of a row that it updated before the row expired.
bool has_expired_rows(const KeyView& view) {
  return view.versions.front().expired_before() > std::numeric_limits<int64_t>::min();
}

// A chunk always passes, since searching it is quicker than computing its bounds.
bool may_have_keys(const Part& part, const StoredColumns& columns, const ColumnTests& bounds) {
  return !part.stored() || may_match(part, columns, bounds);
}

class HolderSearch {
 public:
  HolderSearch(const KeyView& view, const KeySearch& search)
      : view_(view),
        search_(search),
        columns_(view.versions.back().columns()),
        holders_(search.probe.keys().size()) {}

  Task<std::vector<KeyHolder>> run() {
    co_await find_live_rows();
    const bool may_be_deleted =
        has_expired_rows(view_) ||
        std::ranges::any_of(holders_, [](const KeyHolder& each) { return each.id != no_row_id; });
    for (const auto& [transaction, published] : view_.published) {
      const bool is_own = transaction == view_.own->transaction();
      if (!published->parts.empty()) co_await find_in_parts(*published, is_own);
      if (!published->runs.empty()) co_await find_in_runs(*published, is_own);
      if (may_be_deleted && !is_own) co_await find_deleted(*published);
    }
    co_return std::move(holders_);
  }

 private:
  Task<std::vector<KeyMatch>> matches_in(const PartPtr& part) const {
    return find_keys(part, search_, columns_, view_.cancellation);
  }

  Task<void> find_live_rows() {
    std::vector<uint32_t> keys;
    std::vector<RowAddress> rows;
    for (const MarkedPart* entry :
         parts_that_may_match(view_.versions, search_.bounds, TailPruning::Off)) {
      for (const KeyMatch match : co_await matches_in(entry->part)) {
        if (is_marked_at(entry->marks, match.position)) continue;
        keys.push_back(match.key);
        rows.push_back(address_of(entry->part->id(), 0) + match.position);
      }
    }
    if (rows.empty()) co_return;
    const Batch ids = co_await fetch_rows(view_.versions, rows, {&row_id_column, 1});
    for (uint32_t i = 0; i < ids.size; ++i)
      holders_[keys[i]] = {rows[i], ids.columns[0].at<RowId>(i)};
  }

  // The rows of the transaction's earlier statements are among the live ones.
  void note_written(uint32_t key, const PublishedKeys& by, StatementNumber statement, bool is_own) {
    if (!is_own) {
      note_awaited(key, by.owner_in(statement));
    } else if (statement == view_.own->statement()) {
      holders_[key] = {.row = touched_by_statement, .awaited = holders_[key].awaited};
    }
  }

  void note_awaited(uint32_t key, KeyOwner owner) {
    if (std::ranges::count(view_.ended, owner) == 0) holders_[key].awaited = owner;
  }

  Task<void> find_in_parts(const PublishedKeys& published, bool is_own) {
    for (const auto& [statement, part] : published.parts) {
      if (is_own && (statement != view_.own->statement() || part.get() == view_.checked)) continue;
      if (!may_match(*part, *columns_, search_.bounds)) continue;
      for (const KeyMatch match : co_await matches_in(part)) {
        if (statement == unchecked_part) {
          note_awaited(match.key, undecided_owner);
        } else {
          note_written(match.key, published, statement, is_own);
        }
      }
    }
  }

  Task<void> find_in_runs(const PublishedKeys& published, bool is_own) {
    const auto runs = published.runs.find(search_.index->id);
    if (runs == published.runs.end() || (is_own && !view_.own->has_statement_spilled())) co_return;
    for (const IndexFilePtr& run : runs->second) {
      std::vector<KeyMatch> matches;
      co_await read_index(*run, view_.files->scheduler(), [&](IndexCursor& cursor) {
        matches.clear();
        cursor.find(search_.probe, matches);
      });
      for (const KeyMatch match : matches)
        note_written(match.key, published, match.position, is_own);
    }
  }

  // By key and not by address, since a merge may have moved the row since it was marked.
  Task<void> find_deleted(const PublishedKeys& published) {
    for (const auto& [id, deleted] : published.deleted) {
      if (!may_have_keys(*deleted.part, *columns_, search_.bounds)) continue;
      for (const KeyMatch match : co_await matches_in(deleted.part)) {
        if (is_marked_at(deleted.marks, match.position)) note_awaited(match.key, published.deleter);
      }
    }
  }

  const KeyView& view_;
  const KeySearch& search_;
  const StoredColumnsPtr& columns_;
  std::vector<KeyHolder> holders_;
};

}  // namespace

bool KeyView::may_overlap(const ColumnTests& tests) const {
  for (const auto& [transaction, keys] : published) {
    if (!keys->runs.empty() && transaction != own->transaction()) return true;
    for (const auto& [statement, part] : keys->parts) {
      if (part.get() != checked && may_match(*part, *versions.back().columns(), tests)) return true;
    }
    if (!has_expired_rows(*this) || transaction == own->transaction()) continue;
    for (const auto& [id, deleted] : keys->deleted) {
      if (may_have_keys(*deleted.part, *versions.back().columns(), tests)) return true;
    }
  }
  return !parts_that_may_match(versions, tests, TailPruning::On).empty();
}

Task<std::vector<KeyHolder>> KeyView::find(const KeySearch& search) const {
  if (search.probe.empty()) co_return {};
  co_return co_await HolderSearch(*this, search).run();
}

}  // namespace asofdb
