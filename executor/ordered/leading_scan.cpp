#include "executor/ordered/leading_scan.h"

#include <algorithm>

#include "catalog/context/catalog_context.h"
#include "catalog/schema/definitions.h"
#include "common/types/comparable.h"
#include "executor/ordered/leading_search.h"
#include "executor/scan/index_choice.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

// A search takes about as long for each row that it finds as a scan does for this many.
constexpr double scanned_rows_per_found_row = 128;
// Each group also costs as much as a few rows do.
constexpr double rows_to_find_group = 3;
constexpr double rows_always_worth_finding = 512;
// Without an index, every block's distinct keys are looked up.
constexpr double max_keys_without_index = 4096;

bool is_worth_searching(const Scan& scan, const SearchPath& path, const TableSnapshot& table) {
  const auto rows = static_cast<double>(table.live_rows());
  double groups = 1;
  for (const SearchPath::Key& key : path.keys) {
    groups *= key.listed ? static_cast<double>(key.listed->size())
                         : table.estimated_distinct_count(key.column);
  }
  const double found = groups * (scan.leading->count + rows_to_find_group);
  if (found <= rows_always_worth_finding) return true;
  const bool is_told_apart =
      path.index || path.is_listed() ||
      (path.keys.size() == 1 && (groups <= max_keys_without_index ||
                                 scan.table->columns[path.keys[0].column].type.is_integer()));
  return is_told_apart && found * scanned_rows_per_found_row <= rows;
}

// One for each combination of the keys' values.
void add_listed_probes(LeadingSearch& search) {
  const std::vector<SearchPath::Key>& keys = search.path.keys;
  size_t combinations = 1;
  for (const SearchPath::Key& key : keys) combinations *= key.listed->size();
  search.are_probes_listed = true;
  search.is_one_probe = combinations == 1;
  std::vector<Vector> values(keys.size());
  for (size_t number = 0; number < combinations; ++number) {
    for (size_t i = 0, rest = number; i < keys.size(); rest /= keys[i++].listed->size()) {
      const Value& value = (*keys[i].listed)[rest % keys[i].listed->size()];
      values[i] = Vector::constant(to_comparable(value), 1);
      if (i == 0 && combinations > 1) search.first_keys.push_back(value);
    }
    search.add_probe(values, 0, all_ranks);
  }
}

// The rows that a search has found before it gave up still tell a scan where to stop.
void add_cutoff_filter(const LeadingSearch& search, RuntimeFilters& filters) {
  if (!search.is_one_probe || !search.order.keeps_ties) return;
  const uint32_t position = search.order.column;
  const bool has_nulls = search.table->stats(position).stats.null_count > 0;
  const auto column = std::ranges::find(search.filters.columns, position, &ScanColumn::index);
  if (auto filter = search.ranking.up_to(search.leaders.wanted(0).last, has_nulls)) {
    filters.push_back({column->id, std::move(filter)});
  }
}

}  // namespace

Task<std::optional<Stream>> try_open_leading_rows(const Scan& scan, OpenContext& context) {
  const OperatorContext work(context.query, scan);
  const LeadingRows& leading = *scan.leading;
  const Catalog& catalog = context.query.functions.catalog->catalog();
  const ScanFilters filters(scan, {}, context.filters, context.query.functions);
  FoundRows found(work.memory());
  for (const LeadingOrder& order : leading.orders) {
    SearchPath path =
        choose_search_path(scan, filters, leading.groups, GroupsFrom::Scan, order, catalog);
    if (!is_worth_searching(scan, path, *context.query.transaction.rows.of(scan))) {
      co_return std::nullopt;
    }
    std::optional<IndexLookup> lookup;
    if (!path.index || path.keys.empty()) lookup = choose_index(scan, filters, catalog);
    if (lookup && lookup->index->key_columns[0] == order.column) lookup.reset();
    LeadingSearch search(scan, filters, order, leading.count, std::move(path), work);
    search.discovers_groups = !search.path.is_listed();
    if (!search.discovers_groups) add_listed_probes(search);
    if (co_await search.run(found, lookup ? &*lookup : nullptr)) continue;
    if (leading.orders.size() == 1) add_cutoff_filter(search, context.filters);
    co_return std::nullopt;
  }
  co_return co_await read_found_rows(std::move(found),
                                     scan_columns_in(yielded_columns(scan), context.needed), work);
}

}  // namespace asofdb
