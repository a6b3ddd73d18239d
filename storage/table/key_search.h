#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "storage/index/index_spec.h"
#include "storage/index/key_probe.h"
#include "storage/table/table_version.h"

// Finds rows of a part by their keys: through the part's index file, its order or, in the tail, a
// hash table. A file that proves damaged is given up, to be built again, and the part is scanned.
// Deleted rows are found too.
namespace asofdb {

class IndexCursor;

// As read_index, on the part's file for the index. False if it has no sound one. `columns` are the
// table's.
Task<bool> read_part_index(const StoredPart& part, const IndexSpec& index,
                           const StoredColumns& columns, std::function<void(IndexCursor&)> read);

// Whole keys of one index. Not thread-safe.
struct KeySearch {
  // Of rows whose keys are these. A key with a NULL finds nothing, unless `nulls_match`.
  KeySearch(IndexSpecPtr searched, std::span<const Vector> keys, bool nulls_match);
  // Encoded keys give no `bounds`, so this search cannot skip parts or blocks.
  KeySearch(IndexSpecPtr searched, EncodedKeys keys);

  IndexSpecPtr index;
  KeyProbe probe;
  // Each row with one of the keys passes them, so they rule out parts and blocks.
  std::vector<ColumnTest> bounds;
};

// `columns` are the table's.
Task<std::vector<KeyMatch>> find_keys(const PartPtr& part, const KeySearch& search,
                                      const StoredColumnsPtr& columns, Cancellation* cancellation);

// A test that each value with these statistics passes, if there is a useful one.
std::optional<ColumnTest> bounds_test(uint32_t column, const ColumnStats& sought, bool nulls_match);

// What a scan asks of an index. Not thread-safe.
struct IndexLookup {
  IndexSpecPtr index;
  std::vector<KeyRange> ranges;
  Arena long_prefixes{nullptr};
  // Those of the scan's tests that a row within the ranges may still fail.
  ColumnTests further_tests;
  // Set if each range is one key.
  std::optional<KeySearch> keys;
  // How many parts in a row have had too many matches. After a few, the rest are not tried.
  uint32_t unselective_parts = 0;
};

// The positions, in ascending order, of the rows within the ranges. Nothing if the part had better
// be scanned.
Task<std::optional<std::vector<uint32_t>>> look_up(const PartPtr& part, IndexLookup& lookup,
                                                   const StoredColumnsPtr& columns);

}  // namespace asofdb
