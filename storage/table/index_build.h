#pragma once

#include <optional>

#include "storage/index/index_spec.h"
#include "storage/part/segment.h"

// Index files are all made one way, from a part that has been written: by the statement or job that
// wrote it, or later.
namespace asofdb {

struct IndexBuild {
  // The table's.
  StoredColumnsPtr columns;
  bool is_temporary = false;
  Cancellation* cancellation = nullptr;
};

// Whether the part is stored, and should have a file for the index but has none.
bool lacks_index(const Part& part, const IndexSpec& index, const StoredColumns& columns);

// Gives a stored part a new file for the index, unless its order serves. Deleted rows are included,
// since the file serves every snapshot.
Task<void> build_index(PartPtr part, const IndexSpec& index, const IndexBuild& build);
// Likewise for each index that it lacks.
Task<void> build_missing_indexes(PartPtr part, const IndexSpecs& indexes, const IndexBuild& build);

// Whether the part's keys for the index are scattered, so that a search must try every part.
bool has_scattered_keys(const Part& part, const IndexSpec& index, const StoredColumns& columns);

// An unmarked row of a stored part that has the key of an earlier one, if there is any. A key with
// a NULL equals no other, unless `nulls_match`. Builds the index if the part lacks it.
Task<std::optional<RowAddress>> find_repeated_key(MarkedPart part, const IndexSpec& index,
                                                  bool nulls_match, const IndexBuild& build);

}  // namespace asofdb
