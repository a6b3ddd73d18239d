#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "common/async/task.h"
#include "storage/part/footer.h"
#include "storage/part/id_columns.h"
#include "storage/part/part.h"
#include "storage/part/part_files.h"
#include "storage/part/row_marks.h"

namespace asofdb {

using StoredPartPtr = std::shared_ptr<const StoredPart>;

// A part in a file of its own. Whatever reads the file throws XX001 for damage.
class StoredPart final : public Part {
 public:
  // All that is known without reading the file.
  struct Description {
    // Its first and last id follow from `stats`.
    Shape shape;
    std::vector<ColumnStats> stats;
    bool may_hold_dropped_columns = false;
    // For the ids in the file, if it was written before its commit. Those in `stats` are lasting.
    uint64_t id_shift = 0;
    uint64_t footer_offset = 0;
    uint64_t footer_checksum = 0;
    // Set if the file has none, being of format 1.
    FooterPtr footer;

    // Sets the counts and the statistics.
    void summarize(const Footer& blocks);
  };

  StoredPart(PartFilePtr file, Description description);

  const StoredPart* stored() const override { return this; }
  const ColumnStats& stats_at(size_t position) const override {
    return description_.stats[position];
  }
  const Description& description() const { return description_; }
  const PartFilePtr& file() const { return file_; }
  bool may_hold_columns_beyond(const StoredColumns& columns) const;
  // The same file once its transaction's ids have become lasting ones.
  StoredPartPtr committed(uint64_t id_shift) const;
  // The same file in another run. Its rows keep their addresses.
  StoredPartPtr placed(const PartPlace& place) const;

  // The `cached_` functions return null if the item is not in memory, and the `read_` ones block.
  // With `own_memory`, the column is charged to that pool and bypasses the cache, so that a
  // background job neither needs room there nor evicts anything. With null, it is cached.
  FooterPtr cached_footer() const;
  FooterPtr read_footer() const;
  ColumnDataPtr cached_column(const Footer& footer, uint32_t block, size_t position) const;
  ColumnDataPtr read_column(const Footer& footer, uint32_t block, size_t position,
                            MemoryPool* own_memory) const;

  // For what has just been written.
  void offer_to_cache(FooterPtr footer) const;
  static BlockCache::Key cache_key(PartId part, uint32_t block, uint32_t column_id) {
    return {part, uint64_t{block} << 32 | column_id};
  }

  struct Damage {
    SqlError error;
    // The live rows of one block, or none if the whole part is lost.
    PartMarks rows;
  };

  // These block, bypass the cache and pass over blocks whose rows are all deleted. The first
  // decodes every column. The second passes on the file's bytes, in pieces with their offsets, but
  // not those of dropped columns.
  std::vector<Damage> verify(const PartMarks& deleted) const;
  void copy(const PartMarks& deleted,
            const std::function<void(uint64_t offset, std::string_view bytes)>& write) const;

 private:
  // Returns the result of `read`. If that finds damage, the error also says which rows are lost.
  template <typename Read>
  auto reading(const DamagedPlace& place, Read read) const;
  std::unique_ptr<File> open_file() const;
  Buffer read_extent(File& file, const ColumnExtent& extent, std::string_view what,
                     MemoryPool* pool) const;
  ColumnExtent footer_extent() const;
  FooterPtr read_footer_from(File& file) const;
  OpenedColumn open_extent(File& file, const BlockExtents& block, size_t position,
                           MemoryPool* pool) const;
  ColumnDataPtr as_committed(ColumnDataPtr data, size_t position) const;
  void read_ahead(File& file, const Footer& footer, uint32_t block, size_t position) const;

  PartFilePtr file_;
  Description description_;
};

}  // namespace asofdb
