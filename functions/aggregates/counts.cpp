#include <algorithm>

#include "functions/aggregates/aggregate_groups.h"
#include "functions/registry/function_registry.h"

namespace asofdb {
namespace {

// Counts the rows in which no argument is NULL.
class Count final : public AggregateFunction {
 public:
  explicit Count(std::string name) : AggregateFunction(std::move(name), TypeId::Int8) {}

  size_t state_size() const override { return sizeof(int64_t); }

  void update(AggregateStates states, Rows groups, std::span<const Vector> args,
              AggregateContext&) const override {
    if (std::ranges::none_of(args, &Vector::may_have_nulls)) {
      for (const uint32_t group : groups) ++states.at<int64_t>(group);
      return;
    }
    VectorBuilder mask = null_mask(args);
    const uint64_t* present = mask.validity();
    for (size_t i = 0; i < groups.size(); ++i)
      states.at<int64_t>(groups[i]) += bits::get(present, i);
  }

  void update_one(std::byte* state, uint32_t size, std::span<const Vector> args,
                  AggregateContext&) const override {
    const bool has_nulls = std::ranges::any_of(args, &Vector::may_have_nulls);
    *reinterpret_cast<int64_t*>(state) +=
        has_nulls ? bits::count(null_mask(args).validity(), size) : size;
  }

  void combine(AggregateStates targets, Rows target_groups, AggregateStates sources,
               Rows source_groups, AggregateContext&) const override {
    for (size_t i = 0; i < target_groups.size(); ++i) {
      targets.at<int64_t>(target_groups[i]) += sources.at<int64_t>(source_groups[i]);
    }
  }

  Vector finalize(AggregateStates states, size_t begin, uint32_t count,
                  AggregateContext&) const override {
    VectorBuilder out(TypeId::Int8, count);
    for (uint32_t row = 0; row < count; ++row) out.set(row, states.at<int64_t>(begin + row));
    return out.finish();
  }

 private:
  static VectorBuilder null_mask(std::span<const Vector> args) {
    VectorBuilder mask(TypeId::Bool, args[0].size());
    for (const Vector& arg : args) mask.add_nulls_of(arg);
    return mask;
  }
};

}  // namespace

void register_counts(FunctionRegistry& registry) {
  const auto bind = [](const std::string& name, BoundCall&) {
    return std::make_shared<Count>(name);
  };
  registry.add_aggregate("count", {{{}, TypeId::Int8}, bind});
  registry.add_aggregate("count", {{{Pseudo::Any}, TypeId::Int8}, bind});
  registry.add_aggregate("regr_count", {{{TypeId::Float8, TypeId::Float8}, TypeId::Int8}, bind});
}

}  // namespace asofdb
