#include "functions/aggregates/strict_aggregate.h"

#include <algorithm>

#include "common/memory/buffer.h"
#include "common/settings.h"

namespace asofdb {
namespace {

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

}  // namespace

void StrictAggregate::update(AggregateStates states, Rows groups, std::span<const Vector> args,
                             AggregateContext& context) const {
  PresentRows present(args, groups.size(), first_strict_);
  if (present.size() > 0) add_rows(states, present.groups_of(groups), present.args(), context);
}

void StrictAggregate::update_one(std::byte* state, uint32_t size, std::span<const Vector> args,
                                 AggregateContext& context) const {
  const PresentRows present(args, size, first_strict_);
  if (present.size() > 0) add_rows_to_one(state, present.args(), context);
}

void StrictAggregate::add_rows_to_one(std::byte* state, std::span<const Vector> args,
                                      AggregateContext& context) const {
  static constexpr uint32_t zeros[max_batch_rows] = {};
  const uint32_t size = args[0].size();
  if (size <= max_batch_rows) return add_rows({state, 0}, {zeros, size}, args, context);
  add_rows({state, 0}, std::vector<uint32_t>(size), args, context);
}

Vector StrictAggregate::finalize(AggregateStates states, size_t begin, uint32_t count,
                                 AggregateContext& context) const {
  VectorBuilder out(result_type(), count);
  for (uint32_t row = 0; row < count; ++row) {
    set_result(&states.at<std::byte>(begin + row), out, row, context);
  }
  return out.finish();
}

}  // namespace asofdb
