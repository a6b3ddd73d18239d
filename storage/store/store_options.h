#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace asofdb {

class FileSystem;

struct StoreOptions {
  // Empty to keep everything in memory.
  std::string directory;
  // Null for the operating system's.
  std::shared_ptr<FileSystem> file_system;
  // The most that cached columns may take. Zero means their share of the memory limit; they
  // give way to queries in any case.
  size_t cache_bytes = 0;
  // A checkpoint starts once the log has grown by this much, or by its share of the memory limit.
  uint64_t checkpoint_log_bytes = uint64_t{32} << 20;
  // Kept written ahead in the log, for the commits that make room on a full disk.
  uint64_t log_reserve_bytes = uint64_t{256} << 10;
  // Without it, checkpoints and compaction run only when asked for, and at a clean stop.
  bool background_maintenance = true;
  // For tests, which make many blocks from a few rows. Zero means max_block_rows.
  uint32_t debug_block_rows = 0;
};

// Counts are since the store was opened.
struct StoreMetrics {
  uint64_t commits = 0;
  uint64_t log_syncs = 0;
  uint64_t log_bytes = 0;
  uint64_t checkpoints = 0;
  uint64_t blocks_written = 0;
  uint64_t columns_read = 0;  // from files, the cache not having them
  uint64_t cached_bytes = 0;
  // True once a failed sync has stopped all writing.
  bool is_stopped = false;
  // From a write that has failed for lack of room, until there is some.
  bool is_disk_full = false;
};

struct CheckReport {
  uint64_t tables = 0;
  uint64_t blocks = 0;
  uint64_t rows = 0;
  // Each names its file. The directory is sound if there is none.
  std::vector<std::string> problems;
};

}  // namespace asofdb
