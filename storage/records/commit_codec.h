#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/records/store_state.h"

// Commits as log records and states as manifests, without what is temporary. `next_id` is the
// least id that the store has not given out. The decoders throw for bytes that make no sense.
namespace asofdb {

// Empty if the commit has nothing to write down.
std::string encode_commit(const StoreCommit& commit, uint64_t next_id);
std::string encode_manifest(const StoreState& state, uint64_t next_id, uint64_t first_log_file);

struct DecodedCommit {
  StoreCommit commit;
  uint64_t next_id = 0;
  uint64_t first_log_file = 0;  // of a manifest
};

// `state` is the one that the commit applies to.
DecodedCommit decode_commit(std::string_view bytes, const StoreState& state, BlockFiles& files);
DecodedCommit decode_manifest(std::string_view bytes, BlockFiles& files);

}  // namespace asofdb
