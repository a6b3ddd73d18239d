#include "executor/temporal/slice_payload.h"

#include <algorithm>
#include <bit>

namespace asofdb {

SlicePayload::SlicePayload(std::vector<Type> types, const JoinContext& join)
    : types_(std::move(types)),
      join_(join),
      marks_(&join.memory()),
      marks_before_word_(&join.memory()),
      marked_rows_(&join.memory()) {}

void SlicePayload::decode(SideReader& reader, const SliceRows& rows,
                          std::span<const std::span<uint32_t>> references, uint32_t spare) {
  size_t reference_count = 0;
  for (const auto list : references) reference_count += list.size();
  // Decoding in bulk is several times as fast as picking rows, but less so for strings.
  const bool has_strings =
      std::ranges::any_of(types_, [](Type type) { return type.layout() == Layout::String; });
  if (types_.empty() || reference_count * (has_strings ? 2 : 8) >= rows.size()) {
    return decode_all(reader, rows, spare);
  }
  const uint32_t count = mark(rows.size(), references);
  start_columns(count + spare);
  decode_marked(reader, rows, count);
}

void SlicePayload::start_columns(uint32_t capacity) {
  builders_.clear();
  for (const Type type : types_) builders_.emplace_back(type, capacity, &join_.memory());
  size_ = 0;
}

void SlicePayload::append(SideReader& reader, size_t piece, Selection rows) {
  reader.copy_payload(piece, rows, builders_, size_);
  size_ += rows.count;
}

void SlicePayload::decode_all(SideReader& reader, const SliceRows& rows, uint32_t spare) {
  start_columns(rows.size() + spare);
  if (types_.empty()) return grow(rows.size());
  for (size_t piece = 0; piece < rows.piece_ends.size(); ++piece) {
    const uint32_t piece_begin = size_;
    while (size_ < rows.piece_ends[piece]) {
      const uint32_t count = std::min(join_.query.batch_rows(), rows.piece_ends[piece] - size_);
      append(reader, piece, {size_ - piece_begin, count});
    }
  }
}

// Marks the rows that are named, renumbers them by their rank, and returns how many there are.
uint32_t SlicePayload::mark(uint32_t row_count, std::span<const std::span<uint32_t>> references) {
  marks_.clear();
  marks_.resize(bits::word_count(row_count), 0);
  for (const auto list : references) {
    for (const uint32_t row : list) {
      if (row != null_row) bits::set(marks_.data(), row);
    }
  }
  marks_before_word_.resize(marks_.size());
  uint32_t count = 0;
  for (size_t word = 0; word < marks_.size(); ++word) {
    marks_before_word_[word] = count;
    count += std::popcount(marks_[word]);
  }
  for (const auto list : references) {
    for (uint32_t& row : list) {
      if (row == null_row) continue;
      const uint64_t earlier = marks_[row / 64] & ((uint64_t{1} << row % 64) - 1);
      row = marks_before_word_[row / 64] + std::popcount(earlier);
    }
  }
  return count;
}

void SlicePayload::decode_marked(SideReader& reader, const SliceRows& rows, uint32_t count) {
  marked_rows_.resize(count);
  bits::to_indexes(marks_.data(), rows.size(), 0, marked_rows_.data());
  uint32_t piece_begin = 0;
  for (size_t piece = 0; piece < rows.piece_ends.size(); ++piece) {
    uint32_t* const first = marked_rows_.begin() + size_;
    uint32_t* const end = std::lower_bound(first, marked_rows_.end(), rows.piece_ends[piece]);
    for (uint32_t& row : std::span(first, end)) row -= piece_begin;
    for (const uint32_t* next = first; next != end; next = marked_rows_.begin() + size_) {
      const auto size = std::min(join_.query.batch_rows(), static_cast<uint32_t>(end - next));
      append(reader, piece, {0, size, next});
    }
    piece_begin = rows.piece_ends[piece];
  }
}

Batch SlicePayload::view() const {
  Batch batch{{}, size_};
  for (const VectorBuilder& builder : builders_) batch.columns.push_back(builder.view(size_));
  return batch;
}

Batch SlicePayload::finish() {
  Batch batch{{}, size_};
  for (VectorBuilder& builder : builders_) batch.columns.push_back(builder.finish(size_));
  builders_.clear();
  return batch;
}

}  // namespace asofdb
