#include "storage/part/row_marks.h"

#include <algorithm>

#include "storage/encoding/column_data.h"

namespace asofdb {
namespace {

// A bitmap takes the memory of 4,096 listed rows, but is faster long before that.
constexpr size_t max_listed_rows = 1024;

}  // namespace

bool RowMarks::contains(uint32_t row) const {
  if (!data_) return false;
  if (!data_->bitmap.empty()) return bits::get(data_->bitmap.data(), row);
  return std::ranges::binary_search(data_->list, row);
}

std::vector<uint32_t> RowMarks::rows() const {
  if (!data_) return {};
  if (data_->bitmap.empty()) return {data_->list.begin(), data_->list.end()};
  std::vector<uint32_t> rows(count());
  bits::to_indexes(data_->bitmap.data(), max_block_rows, 0, rows.data());
  return rows;
}

std::vector<uint32_t> RowMarks::other_rows(uint32_t row_count) const {
  std::vector<uint64_t> mask(bits::word_count(row_count), ~uint64_t{0});
  clear_in(mask.data(), 0, row_count);
  std::vector<uint32_t> rows(row_count);
  rows.resize(bits::to_indexes(mask.data(), row_count, 0, rows.data()));
  return rows;
}

void RowMarks::clear_in(uint64_t* mask, uint32_t begin, uint32_t count) const {
  if (!data_) return;
  const std::vector<uint16_t>& list = data_->list;
  for (auto row = std::ranges::lower_bound(list, begin); row != list.end(); ++row) {
    if (*row >= begin + count) break;
    bits::clear(mask, *row - begin);
  }
  if (data_->bitmap.empty()) return;
  std::vector<uint64_t> marked(bits::word_count(count));
  bits::extract(data_->bitmap.data(), begin, count, marked.data());
  for (size_t i = 0; i < marked.size(); ++i) mask[i] &= ~marked[i];
}

size_t RowMarks::byte_size() const {
  if (!data_) return 0;
  return sizeof(Data) + data_->list.size() * sizeof(uint16_t) +
         data_->bitmap.size() * sizeof(uint64_t);
}

void RowMarks::add(Rows rows) {
  if (rows.empty()) return;
  if (data_.use_count() != 1) data_ = std::make_shared<Data>(data_ ? *data_ : Data());
  auto& [count, list, bitmap] = *data_;
  if (bitmap.empty() && list.size() + rows.size() <= max_listed_rows) {
    std::vector<uint16_t> united;
    united.reserve(list.size() + rows.size());
    std::ranges::set_union(list, rows, std::back_inserter(united));
    list = std::move(united);
    count = list.size();
    return;
  }
  bitmap.resize(bits::word_count(max_block_rows));
  for (const uint16_t row : std::exchange(list, {})) bits::set(bitmap.data(), row);
  for (const uint32_t row : rows) {
    count += bits::get(bitmap.data(), row) ? 0 : 1;
    bits::set(bitmap.data(), row);
  }
}

void RowMarks::add(const RowMarks& other) {
  if (other.count() <= count()) return add(other.rows());
  const std::vector<uint32_t> fewer = rows();
  data_ = other.data_;
  add(fewer);
}

const RowMarks& PartMarks::of(uint32_t block) const {
  static const RowMarks none;
  return block < block_count() ? (*blocks_)[block] : none;
}

bool PartMarks::intersects(const PartMarks& other) const {
  for (uint32_t block = 0; block < std::min(block_count(), other.block_count()); ++block) {
    const RowMarks* fewer = &of(block);
    const RowMarks* more = &other.of(block);
    if (fewer->count() > more->count()) std::swap(fewer, more);
    const auto is_shared = [&](uint32_t row) { return more->contains(row); };
    if (std::ranges::any_of(fewer->rows(), is_shared)) return true;
  }
  return false;
}

void PartMarks::add(uint32_t block, const RowMarks& rows) {
  if (rows.empty()) return;
  std::vector<RowMarks> blocks = blocks_ ? *blocks_ : std::vector<RowMarks>();
  blocks.resize(std::max<size_t>(blocks.size(), block + 1));
  blocks[block].add(rows);
  count_ += blocks[block].count() - of(block).count();
  blocks_ = std::make_shared<const std::vector<RowMarks>>(std::move(blocks));
}

void PartMarks::add(const PartMarks& other) {
  if (empty()) {
    *this = other;
    return;
  }
  for (uint32_t block = 0; block < other.block_count(); ++block) add(block, other.of(block));
}

}  // namespace asofdb
