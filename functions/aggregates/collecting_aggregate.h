#pragma once

#include <functional>
#include <vector>

#include "functions/aggregates/strict_aggregate.h"

namespace asofdb {

// Bytes that grow in an arena. All zeros is empty.
class ArenaBytes {
 public:
  std::string_view view() const { return {data_, size_}; }
  void append(std::string_view bytes, Arena& arena) {
    if (size_ + bytes.size() > capacity_) grow(bytes.size(), arena);
    std::copy(bytes.begin(), bytes.end(), data_ + size_);
    size_ += bytes.size();
  }

 private:
  void grow(size_t extra, Arena& arena);

  char* data_;
  size_t size_;
  size_t capacity_;
};

// Keeps all its input, in order, and computes the result from that. No rows give NULL.
class CollectingAggregate : public StrictAggregate {
 public:
  struct Options {
    // The first arguments, which are the same throughout a group, so that one row of them is kept.
    size_t direct_args = 0;
    // Whether to leave out the rows whose last argument is NULL.
    bool skips_nulls = false;
    bool is_order_sensitive = true;
  };
  // `columns` has a flat vector for each argument.
  using Finish = std::function<void(std::span<const Vector> columns, VectorBuilder& out,
                                    uint32_t row, const FunctionContext&)>;

  CollectingAggregate(std::string name, const BoundCall& call, Options options, Finish finish);

  size_t state_size() const override { return types_.size() * sizeof(Column); }
  bool is_order_sensitive() const override { return options_.is_order_sensitive; }
  void combine(AggregateStates targets, Rows target_groups, AggregateStates sources,
               Rows source_groups, AggregateContext& context) const override;
  // A flat vector for each argument, or none if the state is empty. They must not outlive it.
  std::vector<Vector> collected(const std::byte* state, const FunctionContext& context) const;

 private:
  // Each value is a byte that says whether it is NULL, then its slot, or a length and a string.
  struct Column {
    ArenaBytes bytes;
    uint64_t size;

    void add(const Vector& values, uint32_t row, Arena& arena);
  };

  // Whether the argument's column is just an array, since it has neither NULLs nor strings.
  bool holds_bare_slots(size_t arg) const;
  static void add_bare_slots(AggregateStates columns, Rows groups, const Vector& values,
                             Arena& arena);

  void add_rows(AggregateStates states, Rows groups, std::span<const Vector> args,
                AggregateContext& context) const override;
  void add_rows_to_one(std::byte* state, std::span<const Vector> args,
                       AggregateContext& context) const override;
  void set_result(const std::byte* state, VectorBuilder& out, uint32_t row,
                  AggregateContext& context) const override;
  Vector decode(const Column& column, size_t arg, const FunctionContext& context) const;

  std::vector<Type> types_;
  Options options_;
  Finish finish_;
};

// For AggregateDefinition::bind.
decltype(AggregateDefinition::bind) collect_into(CollectingAggregate::Finish finish);

}  // namespace asofdb
