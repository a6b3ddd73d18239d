#pragma once

#include <cstdint>

#include "storage/file/data_directory.h"
#include "storage/part/part_files.h"
#include "storage/records/store_state.h"

// The manifest is a snapshot of a store's state: the commits that make it out of nothing, each of
// bounded size. The log holds every edit since. All of these block.
namespace asofdb {

struct Manifest {
  StoreState state;
  // The least id that the store has not given out.
  uint64_t next_id = 0;
  // The log goes on from the start of this file.
  uint64_t first_log_file = 0;
};

// Replaces the directory's atomically and durably, and returns its size.
uint64_t write_manifest(DataDirectory& directory, const Manifest& manifest);
// What that would return.
uint64_t manifest_size(const StoreState& state);

// Its chunks are charged to `tail_memory`. It reads no part.
Manifest read_manifest(const DataDirectory& directory, std::shared_ptr<const Metadata> empty,
                       PartFiles& files, MemoryPool* tail_memory);

// Throws 0A000 if it is newer than this release.
uint32_t format_of(const DataDirectory& directory);

}  // namespace asofdb
