#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "storage/log/log_file.h"
#include "storage/records/store_state.h"

// Whole data directories: making, reading back and copying them. All of these block.
namespace asofdb {

struct RecoveredStore {
  StoreState state;
  uint64_t next_id = 0;
  uint64_t first_log_file = 0;
  LogPosition log_end;
  uint64_t log_bytes = 0;
  // All that the manifest and the log name, even if later records drop them.
  std::vector<StoredBlockPtr> named_blocks;
};

// False for a directory that is new, or whose creation was interrupted. Throws XX001 if there are
// other traces of a store but no manifest, as after a backup that failed.
bool holds_store(const DataDirectory& directory);

// These go around the `write_store` of a new directory, so that it can start again after a crash.
// The second is durable once the directory has been synced.
void begin_creation(DataDirectory& directory);
void end_creation(DataDirectory& directory);

// Makes the directory, which holds no store, into one with this state. The manifest comes last, so
// a crash leaves nothing that could be taken for a store. `check` is called between blocks.
void write_store(DataDirectory& directory, const StoreState& state, uint64_t next_id,
                 const std::function<void()>& check = {});

void write_manifest(DataDirectory& directory, const StoreState& state, uint64_t next_id,
                    uint64_t first_log_file);

// Reads the manifest and replays the log, starting from `empty_metadata`. Changes no file.
RecoveredStore recover_store(const DataDirectory& directory,
                             std::shared_ptr<const Metadata> empty_metadata, BlockFiles& files,
                             MemoryPool* tail_memory);

}  // namespace asofdb
