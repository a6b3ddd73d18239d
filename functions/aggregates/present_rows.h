#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "common/memory/buffer.h"
#include "common/vector/vector_builder.h"

namespace asofdb {

// The arguments, flat and without the rows in which a strict one is NULL.
class PresentRows {
 public:
  PresentRows(std::span<const Vector> args, uint32_t size, size_t first_strict)
      : args_(args), size_(size) {
    const auto strict = args.subspan(first_strict);
    const bool has_nulls = std::ranges::any_of(strict, &Vector::may_have_nulls);
    if (!has_nulls && std::ranges::all_of(args, &Vector::is_flat)) return;
    if (has_nulls) find_rows(strict);
    for (const Vector& arg : args) {
      copies_.push_back((size_ == size ? arg : arg.take({rows_.data(), size_})).flattened());
    }
    args_ = copies_;
  }

  std::span<const Vector> args() const { return args_; }
  uint32_t size() const { return size_; }
  // The number that a present row had among all.
  uint32_t row_of(uint32_t present) const { return rows_.empty() ? present : rows_[present]; }

  // May be called once.
  Rows groups_of(Rows all_groups) {
    if (size_ == all_groups.size()) return all_groups;
    for (uint32_t& row : std::span(rows_.data(), size_)) row = all_groups[row];
    return {rows_.data(), size_};
  }

 private:
  void find_rows(std::span<const Vector> strict) {
    VectorBuilder mask(TypeId::Bool, size_);
    for (const Vector& arg : strict) mask.add_nulls_of(arg);
    rows_.resize(size_);
    size_ = bits::to_indexes(mask.validity(), size_, 0, rows_.data());
  }

  std::span<const Vector> args_;
  uint32_t size_;
  std::vector<Vector> copies_;
  PodArray<uint32_t> rows_;
};

}  // namespace asofdb
