#pragma once

#include <span>
#include <vector>

#include "common/vector/vector_builder.h"
#include "executor/temporal/side.h"

namespace asofdb {

// The right payload of one slice as flat columns, decoded only once the matches are known.
class SlicePayload {
 public:
  SlicePayload(std::vector<Type> types, const JoinContext& join);

  // Decodes at least the rows that `references` name, in input order or as null_row, and rewrites
  // them as rows of the columns. Leaves room for `spare` more rows.
  void decode(SideReader& reader, const SliceRows& rows,
              std::span<const std::span<uint32_t>> references, uint32_t spare);
  // Every row, under its own number.
  void decode_all(SideReader& reader, const SliceRows& rows, uint32_t spare);

  // For adding rows after `size`.
  std::span<VectorBuilder> builders() { return builders_; }
  uint32_t size() const { return size_; }
  void grow(uint32_t rows) { size_ += rows; }

  // The rows so far, valid for as long as what `finish` returns.
  Batch view() const;
  Batch finish();

 private:
  void start_columns(uint32_t capacity);
  void append(SideReader& reader, size_t piece, Selection rows);
  uint32_t mark(uint32_t row_count, std::span<const std::span<uint32_t>> references);
  void decode_marked(SideReader& reader, const SliceRows& rows, uint32_t count);

  std::vector<Type> types_;
  JoinContext join_;
  std::vector<VectorBuilder> builders_;
  uint32_t size_ = 0;
  PodArray<uint64_t> marks_;
  PodArray<uint32_t> marks_before_word_;
  PodArray<uint32_t> marked_rows_;
};

}  // namespace asofdb
