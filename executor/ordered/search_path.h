#pragma once

#include <optional>
#include <vector>

#include "catalog/schema/bound_index.h"
#include "executor/scan/scan_filters.h"

namespace asofdb {

// How a search for leading rows tells its groups apart, and the index that it walks, if any.
struct SearchPath {
  struct Key {
    uint32_t column;
    // Set if the scan's filters let only these values pass.
    std::optional<std::vector<Value>> listed;
    // The test that lists them.
    const ColumnFilter* listing = nullptr;
  };

  bool is_listed() const;
  // Whether all the rows that pass the filters are one group.
  bool is_one_group() const;

  // The columns that make a group. With an index, they are its keys before the order's column.
  std::vector<Key> keys;
  BoundIndexPtr index;
  // Whether the index has the rows of a group in the very order that is asked for, so that only
  // rows with equal keys can tie.
  bool index_settles_order = false;
};

// `groups` are columns of the table. For a scan, each one must be a key or have only one value,
// and further keys only cut the groups finer. A join gives each probe a value for every group
// column: it takes any of them as keys, and further ones only if they have one value.
enum class GroupsFrom : uint8_t { Scan, Join };

SearchPath choose_search_path(const Scan& scan, const ScanFilters& filters,
                              std::span<const uint32_t> groups, GroupsFrom origin,
                              const LeadingOrder& order, const Catalog& catalog);

}  // namespace asofdb
