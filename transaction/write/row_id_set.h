#pragma once

#include <array>
#include <map>

#include "common/memory/memory_pool.h"
#include "common/vector/vector.h"
#include "storage/part/row_address.h"

namespace asofdb {

// Row ids that come in any order, as bitmaps of the stretches that have some.
class RowIdSet {
 public:
  explicit RowIdSet(MemoryPool& memory) : charge_(memory) {}

  bool contains(RowId id) const {
    const auto found = pages_.find(id / page_bits);
    return found != pages_.end() && bits::get(found->second.data(), id % page_bits);
  }

  void add(const Vector& ids) {
    auto page = pages_.end();
    for (uint32_t row = 0; row < ids.size(); ++row) {
      const auto id = ids.at<RowId>(row);
      if (page == pages_.end() || page->first != id / page_bits)
        page = pages_.try_emplace(id / page_bits).first;
      bits::set(page->second.data(), id % page_bits);
    }
    charge_.resize(pages_.size() * sizeof(*page));
  }

 private:
  static constexpr size_t page_bits = 4096;

  std::map<uint64_t, std::array<uint64_t, page_bits / 64>> pages_;
  MemoryCharge charge_;
};

}  // namespace asofdb
