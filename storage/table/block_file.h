#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "common/async/scheduler.h"
#include "storage/cache/block_cache.h"
#include "storage/file/data_directory.h"
#include "storage/table/row_source.h"

namespace asofdb {

class BlockFiles;

// Where a column lies in its block's file. The log and the manifest keep this, not the file.
struct ColumnExtent {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t checksum = 0;
  ColumnStats stats;
  Encoding encoding = Encoding::Plain;
};

// Rows in a file of their own, which is discarded along with this object.
class StoredBlock final : public RowSource {
 public:
  StoredBlock(BlockFiles& owner, uint64_t number, StoredColumnsPtr columns, uint32_t row_count,
              uint64_t raw_bytes, std::vector<ColumnExtent> extents);
  StoredBlock(const StoredBlock&) = delete;
  StoredBlock& operator=(const StoredBlock&) = delete;
  ~StoredBlock() override;

  uint64_t number() const { return number_; }
  const ColumnExtent& extent(size_t column) const { return extents_[column]; }

  // These two block, bypass the cache and throw XX001 for damage. The first also decodes.
  void verify() const;
  std::string verified_contents() const;

  uint64_t stored_bytes() const override;
  const ColumnStats& stats(size_t column) const override { return extents_[column].stats; }
  std::shared_ptr<const ColumnData> cached(size_t column) const override;
  std::shared_ptr<const ColumnData> read(size_t column) const override;
  Task<std::shared_ptr<const ColumnData>> load(size_t column) const override;

 private:
  std::string path() const;
  BlockCache::Key cache_key(size_t column) const { return {number_, (*columns())[column].id}; }
  std::unique_ptr<File> open_file() const;
  void check_column(size_t column, std::string_view bytes) const;
  OpenedColumn read_column(File& file, size_t column) const;

  BlockFiles& owner_;
  uint64_t number_;
  std::vector<ColumnExtent> extents_;
};

using StoredBlockPtr = std::shared_ptr<const StoredBlock>;

// A block is full once it has this many rows, or their values take this much before encoding.
struct BlockLimits {
  uint32_t rows = 0;
  uint64_t raw_bytes = 0;

  // How many more rows of about `row_bytes` each fill a block that has the given rows and bytes.
  uint32_t room(uint32_t used_rows, uint64_t used_bytes, uint64_t row_bytes) const {
    const uint64_t fitting = (raw_bytes - used_bytes) / std::max<uint64_t>(row_bytes, 1) + 1;
    return std::min<uint64_t>(rows - used_rows, fitting);
  }
  bool is_full(uint32_t used_rows, uint64_t used_bytes) const {
    return used_rows == rows || used_bytes >= raw_bytes;
  }
};

struct EncodedBlock {
  StoredColumnsPtr columns;
  uint32_t row_count = 0;
  uint64_t raw_bytes = 0;
  std::vector<EncodedColumn> values;
};

// The block files of a data directory, and their cache. Thread-safe. It must outlive its blocks.
class BlockFiles {
 public:
  // Without a scheduler, blocks can be read but not loaded.
  BlockFiles(DataDirectory& directory, Scheduler* scheduler, MemoryPool& memory, size_t cache_bytes,
             uint32_t block_rows);

  BlockLimits limits() const { return limits_; }
  Scheduler& scheduler() const { return *scheduler_; }
  BlockCache& cache() { return cache_; }
  uint64_t blocks_written() const { return blocks_written_; }
  uint64_t columns_read() const { return columns_read_; }

  // For EncodedBlock::values.
  EncodedColumn encode(const Vector& values) { return encode_column(values, &cache_.pool()); }
  // Blocks. Syncs the file unless it is temporary, but never its folder.
  StoredBlockPtr write(EncodedBlock block, bool is_temporary);

  // Blocks. Removes the files of blocks that no longer exist in memory, so whoever needs a file to
  // outlast a crash must hold its block.
  void remove_discarded();
  // Blocks. After recovery: removes the files that no block in memory has.
  void remove_unknown();

 private:
  friend class StoredBlock;

  void offer_to_cache(uint64_t number, EncodedBlock block);

  DataDirectory& directory_;
  Scheduler* scheduler_;
  BlockCache cache_;
  size_t cache_bytes_;
  BlockLimits limits_;
  std::atomic<uint64_t> blocks_written_ = 0;
  std::atomic<uint64_t> columns_read_ = 0;

  std::mutex mutex_;
  uint64_t next_number_ = 1;
  std::set<uint64_t> in_use_;
  std::vector<uint64_t> discarded_;
};

}  // namespace asofdb
