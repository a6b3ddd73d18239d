#include "executor/ordered/index_walk.h"

#include <algorithm>

#include "catalog/schema/definitions.h"
#include "common/async/scheduler.h"
#include "functions/expr/expr_analysis.h"
#include "planner/simplify/expr_traits.h"
#include "storage/table/segment_keys.h"
#include "storage/table/table_cursor.h"

namespace asofdb {
namespace {

// What one round takes, unless a single probe wants more.
constexpr size_t entries_in_round = 4096;

KeyShape shape_of(const LeadingSearch& search) {
  std::vector<Type> types;
  for (const SearchPath::Key& key : search.path.keys) {
    types.push_back(search.scan.table->columns[key.column].type);
  }
  return {types, search.ranking.type(), types.size() + 1 == search.path.index->keys.size()};
}

bool is_passed_by_entries(const ColumnTest& test, const LeadingSearch& search) {
  if (test.column == search.order.column) {
    return search.ranking.is_exact() && test.filter->kind != ColumnFilter::Kind::In;
  }
  return search.are_probes_listed &&
         std::ranges::count(search.path.keys, test.filter.get(), &SearchPath::Key::listing) > 0;
}

std::optional<ScanFilters> filters_on_groups(const LeadingSearch& search) {
  const auto is_key = [&](uint32_t column) {
    return std::ranges::count(search.path.keys, column, &SearchPath::Key::column) > 0;
  };
  ScanFilters filters = search.filters;
  ExprList keys;
  for (const auto& [id, position] : filters.columns) {
    if (is_key(position)) keys.push_back(search.work.query.columns.ref(id));
  }
  std::erase_if(filters.stored, [&](const ColumnTest& test) { return !is_key(test.column); });
  std::erase_if(filters.residual, [&](const ExprPtr& conjunct) {
    return may_raise(*conjunct) || !is_determined_by(*conjunct, keys);
  });
  if (filters.stored.empty() && filters.residual.empty()) return std::nullopt;
  return filters;
}

// The rows of the entries, which are sorted by them, that pass the tests and the selector's own.
Task<std::vector<uint32_t>> passing_rows(const Segment& segment, std::span<const RankedRow> entries,
                                         const ColumnTests& tests, RowSelector& selector) {
  std::vector<uint32_t> rows;
  rows.reserve(entries.size());
  for (const RankedRow& entry : entries) {
    if (rows.empty() || rows.back() != row_at(entry.row)) rows.push_back(row_at(entry.row));
  }
  co_await keep_matching(segment, tests, rows);
  if (!rows.empty()) co_await selector.keep_passing(segment, rows);
  co_return rows;
}

}  // namespace

IndexWalk::IndexWalk(LeadingSearch& search) : search_(search), shape_(shape_of(search)) {
  for (const ColumnTest& test : search.filters.stored) {
    if (!is_passed_by_entries(test, search)) tests_.push_back(test);
  }
  if (!tests_.empty() || !search.filters.residual.empty()) {
    group_filters_ = search.is_one_probe ? std::nullopt : filters_on_groups(search);
  }
  if (group_filters_) group_selector_.emplace(*group_filters_, search.work.query.functions);
}

Task<bool> IndexWalk::read_part(const RankedRows& part) {
  if (part.part->part->stored() == nullptr || !co_await list_stretches(part)) co_return false;
  bool has_offered = false;
  for (size_t count = search_.leaders.count(); !stretches_.empty(); count *= 4) {
    const size_t step = std::max<size_t>(entries_in_round / count, 1);
    for (size_t begin = 0; begin < stretches_.size(); begin += step) {
      const auto some = std::span(stretches_).subspan(begin);
      if (!co_await run_round(part, some.first(std::min(step, some.size())), count)) {
        // The file has proved damaged. Reading the blocks would offer some rows twice.
        if (has_offered) search_.budget = -1;
        co_return has_offered;
      }
      has_offered = true;
      if (search_.has_given_up()) co_return true;
      search_.work.query.check_in();
      co_await YieldPoint{search_.work.query.scheduler};
    }
    std::erase_if(stretches_, [&](const Stretch& stretch) { return is_done(stretch); });
  }
  co_return true;
}

Task<bool> IndexWalk::list_stretches(const RankedRows& part) {
  stretches_.clear();
  if (!search_.discovers_groups) {
    for (const uint32_t probe : search_.open_probes) add_stretches(probe, part);
    co_return true;
  }
  std::shared_ptr<const KeyStarts> starts;
  if (!co_await read_part_index(*part.part->part->stored(), *search_.path.index,
                                *part.version->columns(),
                                [&](IndexCursor& cursor) { starts = cursor.starts(shape_); })) {
    co_return false;
  }
  // Parts mostly have the same groups, and comparing them is much faster than looking each up.
  if (settled_starts_ && std::ranges::equal(starts->starts, settled_starts_->starts)) {
    co_return true;
  }
  bool are_settled = true;
  for (const StringRef& start : starts->starts) {
    const uint32_t probe = search_.probe_for(start.view());
    are_settled = are_settled && search_.leaders.wanted(probe).last < part.ranks.first;
    add_stretches(probe, part);
  }
  if (are_settled) settled_starts_ = std::move(starts);
  co_return true;
}

void IndexWalk::add_stretches(uint32_t probe, const RankedRows& part) {
  const RankRange wanted = search_.leaders.wanted(probe).within(part.ranks);
  const Rank null = search_.ranking.of_null();
  if (wanted.contains(null)) stretches_.push_back({{null, null}, probe});
  const RankRange values = wanted.within(ranks_of_values);
  if (!values.empty()) stretches_.push_back({values, probe});
}

bool IndexWalk::is_done(const Stretch& stretch) const {
  return stretch.next_rank > search_.leaders.wanted(stretch.probe).last ||
         (search_.path.index_settles_order && stretch.offered_rows >= search_.leaders.count());
}

bool IndexWalk::seek_first(IndexCursor& cursor, std::string_view start, RankRange ranks) {
  const Ranking& ranking = search_.ranking;
  const bool is_of_nulls = ranks.first == ranking.of_null();
  if (!ranking.is_descending()) {
    return cursor.seek(is_of_nulls ? KeyShape::before_nulls(start, key_buffer_)
                                   : shape_.before_ordinal(start, ranks.first, key_buffer_));
  }
  return cursor.seek_before(
      is_of_nulls ? KeyShape::after_start(start, key_buffer_)
                  : shape_.before_ordinal(start, ranking.mirrored(ranks.first) + 1, key_buffer_));
}

// Takes `count` live entries and those that may tie with the last, after the ones already passed.
void IndexWalk::take_entries(IndexCursor& cursor, const PartMarks& deleted, uint32_t count,
                             Stretch& stretch, uint32_t number) {
  const Ranking& ranking = search_.ranking;
  const std::string_view start = search_.leaders.start_of(stretch.probe);
  const RankRange wanted = stretch.ranks.within(search_.leaders.wanted(stretch.probe));
  const auto step = [&] { return ranking.is_descending() ? cursor.previous() : cursor.next(); };
  bool has_entry = !wanted.empty() && seek_first(cursor, start, stretch.ranks);
  for (uint32_t i = 0; has_entry && i < stretch.passed_entries; ++i) has_entry = step();
  // Of the last entry that counted. Its page may be gone by the time it is compared.
  std::string last_prefix;
  uint64_t last_suffix = 0;
  for (; has_entry; has_entry = step(), ++stretch.passed_entries) {
    const EncodedKey key = cursor.key();
    if (!key.prefix.view().starts_with(start)) break;
    const std::optional<Int128> ordinal = shape_.ordinal_in(key, start.size());
    const Rank rank = ordinal ? ranking.mirrored(*ordinal) : ranking.of_null();
    if (!wanted.contains(rank)) break;
    if (count == 0) {
      const bool ties = search_.path.index_settles_order
                            ? key.suffix == last_suffix && key.prefix.view() == last_prefix
                            : rank == entries_.back().rank;
      const bool is_too_many = std::ssize(entries_) * search_cost::index_entry > search_.budget;
      if (!ties || !search_.order.keeps_ties || is_too_many) {
        stretch.next_rank = rank;
        return;
      }
    }
    if (is_marked_at(deleted, cursor.position())) continue;
    entries_.push_back({rank, stretch.probe, cursor.position(), number});
    if (count == 0 || --count > 0) continue;
    last_prefix = key.prefix.view();
    last_suffix = key.suffix;
  }
  stretch.next_rank = all_ranks.last + 1;
}

Task<bool> IndexWalk::run_round(const RankedRows& part, std::span<Stretch> stretches,
                                uint32_t count) {
  const std::vector<Stretch> before(stretches.begin(), stretches.end());
  const auto take_all = [&](IndexCursor& cursor) {
    entries_.clear();
    std::ranges::copy(before, stretches.begin());
    for (uint32_t i = 0; i < stretches.size(); ++i) {
      take_entries(cursor, part.part->marks, count, stretches[i], i);
    }
  };
  if (!co_await read_part_index(*part.part->part->stored(), *search_.path.index,
                                *part.version->columns(), take_all)) {
    co_return false;
  }
  search_.used_index = search_.path.index.get();
  search_.budget -= search_cost::index_seek * std::ssize(stretches) +
                    search_cost::index_entry * std::ssize(entries_);
  if (!entries_.empty() && !search_.has_given_up()) co_await offer_entries(part, stretches);
  co_return true;
}

Task<void> IndexWalk::offer_entries(const RankedRows& part, std::span<Stretch> stretches) {
  std::ranges::sort(entries_, {}, &RankedRow::row);
  const FooterPtr footer = co_await load_footer(*part.part->part);
  const bool has_tests = !tests_.empty() || !search_.filters.residual.empty();
  std::vector<RankedRow> rows;
  for (std::span<const RankedRow> rest = entries_; !rest.empty();) {
    const Segment segment(*part.part, footer, block_at(rest[0].row), part.version->columns());
    const auto end = std::ranges::lower_bound(rest, position_of(segment.block()) + max_block_rows,
                                              {}, &RankedRow::row);
    const std::span<const RankedRow> entries(rest.begin(), end);
    rest = {end, rest.end()};
    search_.note_read(segment);
    std::vector<uint32_t> passing;
    if (has_tests) passing = co_await passing_rows(segment, entries, tests_, search_.selector);
    rows.clear();
    for (RankedRow entry : entries) {
      entry.row = row_at(entry.row);
      if (!has_tests || std::ranges::binary_search(passing, entry.row)) rows.push_back(entry);
    }
    if (group_filters_ && rows.size() < entries.size()) {
      co_await close_rejected_groups(segment, entries);
    }
    co_await search_.offer(segment, rows);
    for (const RankedRow& row : rows) ++stretches[row.stretch].offered_rows;
  }
}

Task<void> IndexWalk::close_rejected_groups(const Segment& segment,
                                            std::span<const RankedRow> entries) {
  const std::vector<uint32_t> passing =
      co_await passing_rows(segment, entries, group_filters_->stored, *group_selector_);
  for (const RankedRow& entry : entries) {
    if (!std::ranges::binary_search(passing, row_at(entry.row))) {
      search_.leaders.close(entry.probe);
    }
  }
}

}  // namespace asofdb
