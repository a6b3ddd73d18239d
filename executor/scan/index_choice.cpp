#include "executor/scan/index_choice.h"

#include <algorithm>
#include <tuple>

#include "catalog/schema/bound_index.h"
#include "common/types/comparable.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/simplify/value_range.h"

namespace asofdb {
namespace {

// Each costs a search in every part.
constexpr size_t max_key_ranges = 4096;

using FilterPtr = std::shared_ptr<const ColumnFilter>;

// What the filters say of an index's keys.
struct IndexMatch {
  BoundIndexPtr index;
  // The values that each of the leading keys may have.
  std::vector<std::vector<Value>> listed;
  // The filters that gave those values.
  std::vector<FilterPtr> listing;
  size_t combinations = 1;
  FilterPtr next_range;

  bool is_whole() const { return listed.size() == index->keys.size(); }
  auto rank() const { return std::tuple(listed.size(), is_whole(), next_range != nullptr); }
};

std::vector<FilterPtr> filters_on_key(const ExprPtr& key, const ScanFilters& filters,
                                      const ExprList& conjuncts) {
  std::vector<FilterPtr> found;
  if (key->is(ExprKind::Column)) {
    for (const ColumnTest& test : filters.stored) {
      if (test.column == key->column) found.push_back(test.filter);
    }
    return found;
  }
  constexpr ColumnId stand_in = max_table_columns;
  const auto as_column = [&](const ExprPtr& part) {
    return same_expr(*part, *key) ? make_column(stand_in, key->type) : nullptr;
  };
  for (const ExprPtr& conjunct : conjuncts) {
    auto filter = as_column_filter(*replace_parts(conjunct, as_column));
    if (!filter || filter->first != stand_in) continue;
    found.push_back(std::make_shared<const ColumnFilter>(std::move(filter->second)));
  }
  return found;
}

FilterPtr common_range(const std::vector<FilterPtr>& filters) {
  ColumnFilter range;
  for (const FilterPtr& filter : filters) {
    if (filter->lower) range.lower = filter->lower;
    if (filter->upper) range.upper = filter->upper;
  }
  return range.lower || range.upper ? std::make_shared<const ColumnFilter>(range) : nullptr;
}

IndexMatch match_index(const BoundIndexPtr& index, const ScanFilters& filters,
                       const ExprList& conjuncts) {
  IndexMatch match{index};
  if (!implies_all(conjuncts, index->predicate)) return match;
  for (const ExprPtr& key : index->keys) {
    const std::vector<FilterPtr> on_key = filters_on_key(key, filters, conjuncts);
    std::optional<std::vector<Value>> fewest;
    FilterPtr listing;
    for (const FilterPtr& filter : on_key) {
      auto values = listed_values(*filter, key->type, max_key_ranges / match.combinations);
      if (!values || (fewest && fewest->size() <= values->size())) continue;
      fewest = std::move(values);
      listing = filter;
    }
    if (!fewest) {
      match.next_range = common_range(on_key);
      break;
    }
    match.listing.push_back(std::move(listing));
    match.combinations *= fewest->size();
    match.listed.push_back(*std::move(fewest));
  }
  return match;
}

std::vector<Value> combination(const IndexMatch& match, size_t number) {
  std::vector<Value> values(match.listed.size());
  for (size_t key = values.size(); key-- > 0; number /= match.listed[key].size()) {
    values[key] = match.listed[key][number % match.listed[key].size()];
  }
  return values;
}

IndexLookup lookup_of(const IndexMatch& match, const ColumnTests& tests) {
  IndexLookup lookup{match.index};
  for (const ColumnTest& test : tests) {
    if (std::ranges::count(match.listing, test.filter) == 0) lookup.further_tests.push_back(test);
  }
  const size_t key_count = match.index->keys.size();
  for (size_t number = 0; number < match.combinations; ++number) {
    std::vector<Value> least = combination(match, number);
    std::vector<Value> greatest = least;
    if (const FilterPtr& range = match.next_range) {
      if (range->lower) least.push_back(range->lower->value);
      if (range->upper) greatest.push_back(range->upper->value);
    }
    lookup.ranges.push_back(key_range(least, greatest, key_count, lookup.long_prefixes));
  }
  if (!match.is_whole()) return lookup;
  EncodedKeys keys;
  for (const KeyRange& range : lookup.ranges) keys.append(range.least);
  lookup.keys.emplace(match.index, std::move(keys));
  return lookup;
}

}  // namespace

ExprList conjuncts_by_position(const Scan& scan, const ScanFilters& filters) {
  ColumnMap positions;
  for (const ScanColumn& column : filters.columns) positions[column.id] = column.index;
  ExprList conjuncts;
  for (const ExprPtr& conjunct : scan.filters)
    conjuncts.push_back(rename_columns(conjunct, positions));
  return conjuncts;
}

std::optional<std::vector<Value>> listed_values(const ColumnFilter& filter, Type type,
                                                size_t most) {
  if (filter.kind == ColumnFilter::Kind::IsNull) return std::vector{Value::null(type)};
  if (filter.kind == ColumnFilter::Kind::In && !filter.values.empty() &&
      filter.values.size() <= most) {
    return filter.values;
  }
  if (filter.lower && filter.upper && filter.lower->inclusive && filter.upper->inclusive &&
      compare_values(filter.lower->value, filter.upper->value) == 0) {
    return std::vector{filter.lower->value};
  }
  return std::nullopt;
}

const std::string& name_of_index(const TableDefinition& table, const IndexSpec& index) {
  return std::ranges::find(table.indexes, index.id, &IndexDefinition::oid)->name;
}

std::string index_strategy(const TableDefinition& table, const IndexSpec& index) {
  return "index " + name_of_index(table, index);
}

std::optional<IndexLookup> choose_index(const Scan& scan, const ScanFilters& filters,
                                        const Catalog& catalog) {
  const std::vector<IndexDefinition>& definitions = scan.table->indexes;
  if (definitions.empty() || (scan.filters.empty() && filters.stored.empty())) return std::nullopt;
  const ExprList conjuncts = std::ranges::any_of(definitions, &IndexDefinition::has_expressions)
                                 ? conjuncts_by_position(scan, filters)
                                 : ExprList();
  std::optional<IndexMatch> best;
  for (const BoundIndexPtr& index : bound_indexes(catalog, scan.table)) {
    IndexMatch match = match_index(index, filters, conjuncts);
    if (match.listed.empty() && !match.next_range) continue;
    if (match.is_whole() && index->is_unique) return lookup_of(match, filters.stored);
    if (!best || match.rank() > best->rank()) best = std::move(match);
  }
  return best ? std::optional(lookup_of(*best, filters.stored)) : std::nullopt;
}

}  // namespace asofdb
