#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/part/part_files.h"
#include "storage/records/store_state.h"

// Converts commits to and from the records of the log and the manifest, leaving out temporary
// objects. `next_id` is the least id that the store has not given out. The decoders throw for
// malformed bytes.
namespace asofdb {

// Empty if the commit has nothing to write down.
std::string encode_commit(const StoreCommit& commit, uint64_t next_id);

struct DecodedCommit {
  StoreCommit commit;
  uint64_t next_id = 0;
};

// `state` is the one that the commit applies to. Its chunks are charged to `tail_memory`. Throws
// 0A000 if it requires a feature that this release lacks.
DecodedCommit decode_commit(std::string_view bytes, const StoreState& state, PartFiles& files,
                            MemoryPool* tail_memory);

// A serialized Columns of records.proto. The result includes the hidden ones.
StoredColumnsPtr decode_columns(std::string_view bytes);

// A record is encoded before it has a place in the log, so its stamp goes in front of it.
constexpr size_t commit_stamp_bytes = 16;
std::string encode_stamp(CommitStamp stamp);
// Decodes the stamp, and removes it from the front of `bytes`.
CommitStamp take_stamp(std::string_view& bytes);

}  // namespace asofdb
