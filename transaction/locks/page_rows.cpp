#include "transaction/locks/page_rows.h"

#include <algorithm>

#include "common/vector/bits.h"

namespace asofdb {

bool PageRows::contains(uint16_t row) const {
  if (count_ == size) return true;
  return bitmap_.empty() ? std::ranges::binary_search(list_, row) : bits::get(bitmap_.data(), row);
}

bool PageRows::add(uint16_t row) {
  if (contains(row)) return false;
  if (list_.size() == max_listed) {
    bitmap_.resize(bits::word_count(size));
    for (const uint16_t listed : list_) bits::set(bitmap_.data(), listed);
    list_ = std::vector<uint16_t>();
  }
  if (bitmap_.empty()) {
    list_.insert(std::ranges::lower_bound(list_, row), row);
  } else {
    bits::set(bitmap_.data(), row);
  }
  if (++count_ == size) bitmap_ = std::vector<uint64_t>();
  return true;
}

void PageRows::remove(const PageRows& other) {
  if (other.count_ == 0) return;
  if (other.count_ == count_) {
    *this = {};
    return;
  }
  if (count_ == size) bitmap_.assign(bits::word_count(size), ~uint64_t{0});
  count_ -= other.count_;
  std::erase_if(list_, [&](uint16_t row) { return other.contains(row); });
  if (bitmap_.empty()) return;
  for (const uint16_t row : other.list_) bits::clear(bitmap_.data(), row);
  for (size_t i = 0; i < other.bitmap_.size(); ++i) bitmap_[i] &= ~other.bitmap_[i];
}

size_t PageRows::byte_size() const {
  return list_.capacity() * sizeof(uint16_t) + bitmap_.capacity() * sizeof(uint64_t);
}

}  // namespace asofdb
