#include "executor/ordered/search_path.h"

#include <algorithm>

#include "catalog/schema/definitions.h"
#include "executor/scan/index_choice.h"
#include "planner/simplify/value_range.h"

namespace asofdb {
namespace {

// Each is a probe.
constexpr size_t max_listed_groups = size_t{1} << 16;

bool has_one_value(const SearchPath::Key& key) {
  return key.listed && key.listed->size() == 1;
}

class PathChooser {
 public:
  PathChooser(const TableDefinition& table, const ScanFilters& filters,
              std::span<const uint32_t> groups, GroupsFrom origin, const LeadingOrder& order)
      : table_(table), filters_(filters), groups_(groups), origin_(origin), order_(order) {}

  SearchPath by_bounds() const {
    SearchPath path;
    for (const uint32_t column : groups_) {
      SearchPath::Key key = key_for(column, path);
      if (origin_ == GroupsFrom::Join || !has_one_value(key)) path.keys.push_back(std::move(key));
    }
    return path;
  }

  std::optional<SearchPath> through(const BoundIndexPtr& index) const {
    const auto& columns = index->key_columns;
    const auto ordered = std::ranges::find(columns, order_.column);
    if (ordered == columns.end()) return std::nullopt;
    SearchPath path{.index = index};
    for (const std::optional<uint32_t> column : std::span(columns.begin(), ordered)) {
      if (!column) return std::nullopt;
      SearchPath::Key key = key_for(*column, path);
      const bool is_group = std::ranges::count(groups_, *column) > 0;
      const bool is_known = origin_ == GroupsFrom::Join ? has_one_value(key) : !!key.listed;
      if (!is_group && !is_known) return std::nullopt;
      path.keys.push_back(std::move(key));
    }
    if (!tells_groups_apart(path)) return std::nullopt;
    const std::span further(ordered + 1, columns.end());
    path.index_settles_order = further.size() <= order_.then_by.size() &&
                               std::equal(further.begin(), further.end(), order_.then_by.begin());
    return path;
  }

 private:
  bool tells_groups_apart(const SearchPath& path) const {
    const auto is_key = [&](uint32_t column) {
      return std::ranges::count(path.keys, column, &SearchPath::Key::column) > 0;
    };
    if (origin_ == GroupsFrom::Join) return groups_.empty() || std::ranges::any_of(groups_, is_key);
    return std::ranges::all_of(groups_, [&](uint32_t column) {
      return is_key(column) || has_one_value(key_for(column, {}));
    });
  }

  SearchPath::Key key_for(uint32_t column, const SearchPath& before) const {
    size_t most = max_listed_groups;
    for (const SearchPath::Key& key : before.keys) most /= key.listed ? key.listed->size() : 1;
    SearchPath::Key key{column};
    for (const auto& [tested, filter] : filters_.stored) {
      if (tested != column) continue;
      auto values = listed_values(*filter, table_.columns[column].type, most);
      if (!values || (key.listed && key.listed->size() <= values->size())) continue;
      key = {column, std::move(values), filter.get()};
    }
    return key;
  }

  const TableDefinition& table_;
  const ScanFilters& filters_;
  std::span<const uint32_t> groups_;
  GroupsFrom origin_;
  const LeadingOrder& order_;
};

}  // namespace

bool SearchPath::is_listed() const {
  return std::ranges::all_of(keys, [](const Key& key) { return key.listed.has_value(); });
}

bool SearchPath::is_one_group() const {
  return std::ranges::all_of(keys, has_one_value);
}

SearchPath choose_search_path(const Scan& scan, const ScanFilters& filters,
                              std::span<const uint32_t> groups, GroupsFrom origin,
                              const LeadingOrder& order, const Catalog& catalog) {
  const PathChooser chooser(*scan.table, filters, groups, origin, order);
  // The more keys it has, the fewer of its rows the filters reject.
  const auto merit = [](const SearchPath& path) {
    return std::tuple(path.keys.size(), !path.index->predicate.empty(), path.index_settles_order);
  };
  std::optional<SearchPath> best;
  for (const BoundIndexPtr& index : bound_indexes(catalog, scan.table)) {
    if (!index->predicate.empty() &&
        !implies_all(conjuncts_by_position(scan, filters), index->predicate)) {
      continue;
    }
    std::optional<SearchPath> path = chooser.through(index);
    if (path && (!best || merit(*path) > merit(*best))) best = std::move(path);
  }
  return best ? *std::move(best) : chooser.by_bounds();
}

}  // namespace asofdb
