#pragma once

#include <functional>

#include "storage/part/stored_part.h"
#include "storage/store/committer.h"

// The index files of a store's committed parts.
namespace asofdb {

// Blocks. After recovery: gives the parts the files that the directory has for them, and discards
// the others. It opens none.
void attach_index_files(const StoreState& state, IndexFiles& files);

// Builds the files that the table's parts lack, without keeping anyone from the table. A part that
// cannot be read is left to be scanned.
Task<void> index_committed_parts(Oid table, Committer& committer, Cancellation& cancellation);

// After the table's definition has changed: discards the files of any indexes but these, and has
// those that may be missing built.
void keep_index_files(const TableVersion& table, std::span<const uint32_t> indexes);

// These block. The first throws XX001 for damage. The second leaves a damaged file out, to be built
// again, and calls `check` now and then.
void verify_index_file(const IndexFile& file);
void copy_index_files(const StoredPart& part, DataDirectory& target,
                      const std::function<void()>& check);

}  // namespace asofdb
