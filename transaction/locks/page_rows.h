#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace asofdb {

// Some of a page of consecutive row ids: a list while they are few, then a bitmap, and only a count
// once it has them all. So the locks on a table take at most a bit for each of its rows.
class PageRows {
 public:
  static constexpr uint32_t size = 1 << 16;

  bool contains(uint16_t row) const;
  // False if it was there already.
  bool add(uint16_t row);
  // `other` has only rows that this has.
  void remove(const PageRows& other);
  size_t byte_size() const;

 private:
  static constexpr size_t max_listed = 1024;

  uint32_t count_ = 0;
  std::vector<uint16_t> list_;
  std::vector<uint64_t> bitmap_;
};

}  // namespace asofdb
