#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "storage/log/log_file.h"
#include "storage/records/manifest.h"

// Whole data directories: making, reading back and copying them. All of these block.
namespace asofdb {

struct RecoveredStore {
  // With the log applied.
  Manifest contents;
  LogPosition log_end;
  uint64_t log_bytes = 0;
};

// False for a directory that is new, or whose creation was interrupted. Throws XX001 if there are
// other traces of a store but no manifest, as after a backup that failed.
bool holds_store(const DataDirectory& directory);

// These go around the `write_store` of a new directory, so that it can start again after a crash.
// The second is durable once the directory has been synced.
void begin_creation(DataDirectory& directory);
void end_creation(DataDirectory& directory);

// Makes the directory, which holds no store, into one with this state. The manifest comes last, so
// a crash leaves nothing that could be taken for a store. `check` is called now and then.
void write_store(DataDirectory& directory, const StoreState& state, uint64_t next_id,
                 const std::function<void()>& check = {});

// Reads the manifest and replays the log, starting from `empty_metadata`. It changes no file, and
// reads no part. Seals are replayed too, so the tails never hold more than they did before.
RecoveredStore recover_store(const DataDirectory& directory,
                             std::shared_ptr<const Metadata> empty_metadata, PartFiles& files,
                             MemoryPool* tail_memory);

// Those that are in files, of the tables that are not temporary, with their deleted rows.
void for_each_stored_part(const StoreState& state,
                          const std::function<void(const StoredPart&, const PartMarks&)>& visit);

}  // namespace asofdb
