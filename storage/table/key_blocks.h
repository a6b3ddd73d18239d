#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "storage/table/index_build.h"
#include "storage/table/key_search.h"

// For checking the keys of many rows against those of others, a block at a time.
namespace asofdb {

// The keys of a block's unmarked rows.
struct KeyBlock {
  std::vector<Vector> keys;
  KeySearch search;
};

// Yields the blocks of a part that may share a key with some other rows. Those that cannot, such as
// all but the first of an append in time order, are not read.
class KeyBlocks {
 public:
  // Whether any of the other rows may pass the tests.
  using MayOverlap = std::function<bool(const ColumnTests&)>;

  KeyBlocks(MarkedPart part, IndexSpecPtr index, bool nulls_match, const IndexBuild& build,
            MayOverlap may_overlap);

  Task<std::optional<KeyBlock>> next();

 private:
  ColumnTests bounds_of(const Segment& segment) const;

  MarkedPart part_;
  IndexSpecPtr index_;
  bool nulls_match_;
  const IndexBuild& build_;
  MayOverlap may_overlap_;
  uint32_t block_ = 0;
};

// The values of a key.
using KeyValues = std::vector<Value>;
KeyValues key_values_at(std::span<const Vector> keys, uint32_t row);

// The key of an unmarked row of a stored part that repeats an earlier row's, if there is one.
Task<std::optional<KeyValues>> find_duplicate_in_part(MarkedPart part, const IndexSpec& index,
                                                      bool nulls_match, const IndexBuild& build);
// The same among all live rows of a table, whose parts all get the index.
Task<std::optional<KeyValues>> find_duplicate_in_table(std::span<const TableVersion> versions,
                                                       IndexSpecPtr index, bool nulls_match,
                                                       const IndexBuild& build);
// Computes the key of each live row, and throws if that fails.
Task<void> compute_all_keys(std::span<const TableVersion> versions, const IndexSpec& index,
                            Cancellation* cancellation);

}  // namespace asofdb
