#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "common/vector/vector.h"

namespace asofdb {

// Some rows of a block, such as the deleted ones: a list while they are few, and then a bitmap.
// A value whose copies share memory until one is changed.
class RowMarks {
 public:
  uint32_t count() const { return data_ ? data_->count : 0; }
  bool empty() const { return count() == 0; }
  bool contains(uint32_t row) const;
  // Ascending.
  std::vector<uint32_t> rows() const;
  // Those of a block of this many rows that are not marked.
  std::vector<uint32_t> other_rows(uint32_t row_count) const;
  // Clears bit i of `mask` where row `begin + i` is marked.
  void clear_in(uint64_t* mask, uint32_t begin, uint32_t count) const;
  size_t byte_size() const;

  // The rows ascend. Some may be marked already.
  void add(Rows rows);
  void add(const RowMarks& other);

 private:
  struct Data {
    uint32_t count = 0;
    std::vector<uint16_t> list;
    std::vector<uint64_t> bitmap;  // in place of the list
  };

  std::shared_ptr<Data> data_;
};

// The same for each block of a part.
class PartMarks {
 public:
  uint64_t count() const { return count_; }
  bool empty() const { return count_ == 0; }
  // No later block has a mark.
  uint32_t block_count() const { return blocks_ ? blocks_->size() : 0; }
  const RowMarks& of(uint32_t block) const;
  bool intersects(const PartMarks& other) const;

  void add(uint32_t block, const RowMarks& rows);
  void add(const PartMarks& other);

 private:
  std::shared_ptr<const std::vector<RowMarks>> blocks_;
  uint64_t count_ = 0;
};

}  // namespace asofdb
