#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/async/scheduler.h"
#include "storage/cache/block_cache.h"
#include "storage/file/data_directory.h"
#include "storage/index/part_indexes.h"
#include "storage/index/sort_allowance.h"
#include "storage/part/footer.h"

namespace asofdb {

class Part;
class PartFiles;

// A block is full once it has `block_rows` rows, or their values take `block_bytes` before
// encoding. A part is full at `part_blocks` blocks, or likewise by bytes.
struct PartLimits {
  uint32_t block_rows = 0;
  uint64_t block_bytes = 0;
  uint32_t part_blocks = 0;
  uint64_t part_bytes = 0;

  // `debug_block_rows` is as in StoreOptions.
  static PartLimits under(size_t memory_limit, uint32_t debug_block_rows = 0);

  // For parts that are so many times as large.
  PartLimits scaled(uint32_t factor) const {
    return {block_rows, block_bytes, part_blocks * factor, part_bytes * factor};
  }

  uint64_t part_rows() const { return uint64_t{part_blocks} * block_rows; }
};

// The claim on a part's file, which is discarded along with this object.
class PartFile {
 public:
  PartFile(PartFiles& owner, uint64_t number) : owner_(owner), number_(number) {}
  PartFile(const PartFile&) = delete;
  PartFile& operator=(const PartFile&) = delete;
  ~PartFile();

  PartFiles& owner() const { return owner_; }
  uint64_t number() const { return number_; }
  std::string path() const;

  PartIndexes& indexes() const { return indexes_; }
  // Has another file built in place of one that has proved damaged.
  void give_up_index(const IndexFile& file, const SqlError& damage) const;

 private:
  PartFiles& owner_;
  uint64_t number_;
  mutable PartIndexes indexes_;
};

using PartFilePtr = std::shared_ptr<const PartFile>;

// A part that cannot be read, or one block of it.
struct DamagedPlace {
  const Part& part;
  // Null for the whole part.
  const Footer* footer = nullptr;
  uint32_t block = 0;
};

// The files of a data directory's stored parts, and their cache. Thread-safe. It must outlive them.
class PartFiles {
 public:
  // Without a scheduler, parts can be read but not loaded or written.
  PartFiles(DataDirectory& directory, Scheduler* scheduler, MemoryPool& memory, size_t cache_bytes,
            PartLimits limits);

  DataDirectory& directory() const { return directory_; }
  Scheduler& scheduler() const { return *scheduler_; }
  BlockCache& cache() { return cache_; }
  IndexFiles& indexes() { return indexes_; }
  SortAllowance& sort_allowance() { return *sort_allowance_; }
  const PartLimits& limits() const { return limits_; }

  // For a file that is to be written, and for one that a record names.
  PartFilePtr allocate();
  PartFilePtr adopt(uint64_t number);
  void reserve_numbers_through(uint64_t number);

  // Blocks. Removes the files that nothing in memory claims any more. A part leaves its table only
  // once that is durable, and recovery reads no part, so the log may still name them.
  void remove_discarded();
  // Blocks. After recovery: also removes the files that were never claimed.
  void remove_unknown();

  // Adds to an error about a file what only its table knows. Set it before any other thread reads.
  using DamageExplainer = std::function<SqlError(const SqlError&, const DamagedPlace&)>;
  void set_damage_explainer(DamageExplainer explain) { explain_damage_ = std::move(explain); }
  SqlError explain_damage(const SqlError& error, const DamagedPlace& place) const {
    return explain_damage_ ? explain_damage_(error, place) : error;
  }

  std::atomic<uint64_t> blocks_written = 0;
  std::atomic<uint64_t> columns_read = 0;

 private:
  friend class PartFile;

  DataDirectory& directory_;
  Scheduler* scheduler_;
  BlockCache cache_;
  IndexFiles indexes_{directory_, cache_};
  std::optional<SortAllowance> sort_allowance_;
  PartLimits limits_;
  DamageExplainer explain_damage_;

  // So that no caller returns while another is still removing its files.
  std::mutex removal_mutex_;
  std::mutex mutex_;
  uint64_t next_number_ = 1;
  std::set<uint64_t> in_use_;
  std::set<uint64_t> discarded_;
};

}  // namespace asofdb
