#pragma once

#include <functional>
#include <memory>

#include "functions/aggregates/collecting_aggregate.h"

namespace asofdb {

// Finds one group's result from its values as they pass in sorted order, and keeps few of them.
class SortedValueReader {
 public:
  virtual ~SortedValueReader() = default;
  // The next values are rows [begin, end), none of them NULL. `run_starts` are those rows among
  // them that differ from the value before.
  virtual void add(const Vector& values, uint32_t begin, uint32_t end, Rows run_starts) = 0;
  virtual void set_result(VectorBuilder& out, uint32_t row) const = 0;
};

// An aggregate WITHIN GROUP. Its last argument is the sorted one, and any other is direct. A caller
// with more values than a state can hold may sort them itself, and pass them to a reader.
class OrderedSetAggregate : public CollectingAggregate {
 public:
  // For a group of `count` values, at least one. `direct` is its direct argument, if it has one.
  using OpenReader =
      std::function<std::unique_ptr<SortedValueReader>(const Value& direct, uint64_t count)>;

  OrderedSetAggregate(std::string name, const BoundCall& call, bool descending, Finish finish,
                      OpenReader open)
      : CollectingAggregate(
            std::move(name), call,
            {.direct_args = call.args.size() - 1, .skips_nulls = true, .is_order_sensitive = false},
            std::move(finish)),
        descending_(descending),
        open_reader_(std::move(open)) {}

  // Null for any other kind of aggregate.
  static const OrderedSetAggregate* of(const AggregateFunction& function) {
    return dynamic_cast<const OrderedSetAggregate*>(&function);
  }

  bool is_descending() const { return descending_; }
  std::unique_ptr<SortedValueReader> open_reader(const Value& direct, uint64_t count) const {
    return open_reader_(direct, count);
  }

 private:
  bool descending_;
  OpenReader open_reader_;
};

}  // namespace asofdb
