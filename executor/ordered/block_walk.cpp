#include "executor/ordered/block_walk.h"

#include <algorithm>

#include "common/types/comparable.h"
#include "common/types/value_list.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/vector_builder.h"
#include "storage/table/sorted_rows.h"
#include "storage/table/table_cursor.h"

namespace asofdb {
namespace {

// Until a search has its rows, it reads a block in pieces of up to this many.
constexpr uint32_t max_piece_rows = 4096;

std::shared_ptr<const ColumnFilter> test_for_any_of(std::vector<Value> values) {
  if (std::ranges::any_of(values, &Value::is_null)) return nullptr;
  sort_distinct(values);
  return std::make_shared<const ColumnFilter>(
      ColumnFilter{.kind = ColumnFilter::Kind::In, .values = std::move(values)});
}

Vector integers_from(const Value& first, uint32_t count) {
  VectorBuilder values(first.type(), count);
  dispatch_integer(first.type().layout(), [&]<typename T>(T) {
    for (uint32_t i = 0; i < count; ++i) values.set(i, static_cast<T>(first.as<T>() + i));
  });
  return values.finish();
}

}  // namespace

Task<void> BlockWalk::read_block(const Segment& segment, RankRange ranks) {
  ColumnTests narrowing;
  if (FilterPtr keys = co_await test_for_open_groups(segment, ranks.first)) {
    if (keys->values.empty()) co_return;
    narrowing.push_back({search_.path.keys[0].column, std::move(keys)});
  }
  search_.note_read(segment);
  const Ranking& ranking = search_.ranking;
  const uint32_t column = search_.order.column;
  const bool is_sorted = segment.stats(column).is_sorted;
  const bool has_nulls = ranks.contains(ranking.of_null());
  if (is_sorted) co_await segment.load(column);
  RowRange rows = rows_that_may_pass(segment, search_.filters.stored);
  Rank last = search_.last_wanted_from(ranks.first);
  for (uint32_t size = search_.leaders.count() + 1; rows.size() > 0 && last >= ranks.first;) {
    ColumnTests tests = narrowing;
    FilterPtr cutoff = last < ranks.last ? ranking.up_to(last, has_nulls) : nullptr;
    if (cutoff) tests.push_back({column, std::move(cutoff)});
    if (tests.size() > narrowing.size()) {
      const RowRange within = rows_that_may_pass(segment, std::span(tests).last(1));
      rows.begin = std::clamp(within.begin, rows.begin, rows.end);
      rows.end = std::clamp(within.end, rows.begin, rows.end);
    }
    size = tests.empty() ? std::min(size, rows.size()) : rows.size();
    const uint32_t begin =
        ranking.is_descending() ? rows.end -= size : std::exchange(rows.begin, rows.begin + size);
    search_.budget -= search_cost::tested_row * size;
    Rank worst = all_ranks.first;
    if (size > 0 && co_await search_.selector.start(segment, begin, begin + size, tests)) {
      while (const auto selection = search_.selector.next(search_.work.query.batch_rows())) {
        if (selection->count == 0) continue;
        worst = std::max(worst, co_await offer_selection(segment, *selection));
        if (search_.has_given_up()) co_return;
      }
    }
    last = search_.last_wanted_from(ranks.first);
    if (is_sorted && worst > last) break;
    size = std::min(size * 8, max_piece_rows);
  }
}

Task<void> BlockWalk::read_rows(const Segment& segment, std::vector<uint32_t> rows) {
  search_.note_read(segment);
  search_.budget -= search_cost::ranked_row * std::ssize(rows);
  co_await keep_matching(segment, search_.filters.stored, rows);
  if (!rows.empty()) co_await search_.selector.keep_passing(segment, rows);
  if (rows.empty()) co_return;
  co_await offer_selection(segment, {0, static_cast<uint32_t>(rows.size()), rows.data()});
}

Task<Rank> BlockWalk::offer_selection(const Segment& segment, Selection selection) {
  const uint32_t count = selection.count;
  ranks_.resize(count);
  search_.ranking.write_ranks(
      read_selection(*co_await segment.load(search_.order.column), selection), ranks_.data());
  if (search_.is_one_probe) {
    probes_.assign(count, 0);
  } else {
    std::vector<Vector> keys;
    for (const SearchPath::Key& key : search_.path.keys) {
      keys.push_back(read_selection(*co_await segment.load(key.column), selection));
    }
    find_probes(std::move(keys), count);
  }
  const Leaders& leaders = search_.leaders;
  wanted_.clear();
  for (uint32_t i = 0; i < count && !search_.has_given_up(); ++i) {
    // The better rows go first, so that the worse need not be kept.
    const uint32_t place = search_.ranking.is_descending() ? count - 1 - i : i;
    for (uint32_t probe = probes_[place]; probe != null_row; probe = leaders.next_in_group(probe)) {
      search_.budget -= search_cost::tested_row;
      if (!leaders.wanted(probe).contains(ranks_[place])) continue;
      wanted_.push_back({ranks_[place], probe, selection[place]});
    }
    if (wanted_.size() < max_batch_rows) continue;
    co_await search_.offer(segment, wanted_);
    wanted_.clear();
  }
  search_.budget -= search_cost::ranked_row * count;
  co_await search_.offer(segment, wanted_);
  co_return std::ranges::max(ranks_);
}

void BlockWalk::find_probes(std::vector<Vector> keys, uint32_t count) {
  probes_.resize(count);
  if (keys.empty()) {
    std::ranges::fill(probes_, search_.probe_for({}));
    return;
  }
  std::vector<Type> types;
  for (Vector& key : keys) types.push_back((key = to_comparable(key)).type());
  if (!groups_) groups_.emplace(types, search_.work.memory());
  const auto look_up_keys = [&](std::span<const Vector> missed, uint32_t size, uint32_t* probes) {
    groups_->numbers.add(missed, size, probes);
    groups_->probes.resize(groups_->numbers.size());
    for (const uint32_t row : groups_->numbers.new_rows()) {
      spell_key_start(missed, row, spelled_);
      groups_->probes[probes[row]] = search_.probe_for(spelled_);
    }
    for (uint32_t row = 0; row < size; ++row) probes[row] = groups_->probes[probes[row]];
  };
  groups_->cache.find(keys, count, probes_.data(), look_up_keys);
}

// Made anew only when half of the probes have closed.
BlockWalk::FilterPtr BlockWalk::test_for_open_probes() {
  const std::vector<uint32_t>& open = search_.open_probes;
  if (search_.first_keys.empty() || open.size() > max_tested_keys) return nullptr;
  if (open.size() > open_keys_count_ / 2) return open_keys_;
  std::vector<Value> values;
  values.reserve(open.size());
  for (const uint32_t probe : open) values.push_back(search_.first_keys[probe]);
  open_keys_count_ = open.size();
  return open_keys_ = test_for_any_of(std::move(values));
}

// The entries of its dictionary, or the integers between its bounds, if those are few.
Task<std::optional<Vector>> BlockWalk::possible_keys(const Segment& segment) {
  const uint32_t column = search_.path.keys[0].column;
  const ColumnStats stats = segment.stats(column);
  const uint32_t most = segment.row_count() / 4;
  if (stats.min.type().is_integer() && !stats.min.is_null()) {
    const Int128 count = stats.max.as_integer() - stats.min.as_integer() + 1;
    if (count <= most) co_return integers_from(stats.min, static_cast<uint32_t>(count));
  }
  const Vector first = (co_await segment.load(column))->read(0, 1);
  if (first.is_constant()) co_return first;
  if (!first.is_dictionary() || first.entries()->size() > most) co_return std::nullopt;
  co_return *first.entries();
}

Task<BlockWalk::FilterPtr> BlockWalk::test_for_open_groups(const Segment& segment, Rank first) {
  if (!search_.discovers_groups) co_return test_for_open_probes();
  if (search_.path.keys.size() != 1) co_return nullptr;
  const ColumnStats stats = segment.stats(search_.path.keys[0].column);
  const auto is_open = [&](uint32_t probe) { return search_.leaders.wanted(probe).last >= first; };
  if (stats.null_count > 0) {
    find_probes({Vector::constant(Value::null(stats.min.type()), 1)}, 1);
    if (is_open(probes_[0])) co_return nullptr;
  }
  if (settled_keys_ == std::pair(stats.min, stats.max)) co_return test_for_any_of({});
  const std::optional<Vector> keys = co_await possible_keys(segment);
  if (!keys) co_return nullptr;
  search_.budget -= search_cost::tested_row * keys->size() / 2;
  find_probes({*keys}, keys->size());
  std::vector<Value> open;
  for (uint32_t row = 0; row < keys->size(); ++row) {
    if (keys->is_null(row) || !is_open(probes_[row])) continue;
    if (open.size() == std::min<size_t>(max_tested_keys, keys->size() / 2)) co_return nullptr;
    open.push_back(keys->value_at(row));
  }
  const bool are_all_integers = stats.min.type().is_integer() && !stats.min.is_null() &&
                                stats.max.as_integer() - stats.min.as_integer() < keys->size() &&
                                !keys->may_have_nulls();
  if (open.empty() && are_all_integers) settled_keys_ = {stats.min, stats.max};
  co_return test_for_any_of(std::move(open));
}

}  // namespace asofdb
