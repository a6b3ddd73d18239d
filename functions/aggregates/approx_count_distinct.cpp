#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "common/types/comparable.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/value_hash.h"
#include "functions/aggregates/aggregate_groups.h"
#include "functions/aggregates/key_counts.h"
#include "functions/aggregates/strict_aggregate.h"
#include "functions/check_cancellation.h"

namespace asofdb {
namespace {

// Keeps the hashes themselves while they are few, and then a HyperLogLog of them, whose standard
// error is 1.04 / sqrt(register_count). The estimate depends only on the set of hashes.
class DistinctCounter {
 public:
  void add(uint64_t hash, Arena& arena) {
    if (registers_ != nullptr) return note(hash);
    hashes_.add(static_cast<int64_t>(hash), 1, arena);
    if (hashes_.size() > max_exact_count) start_registers(arena);
  }

  void merge(const DistinctCounter& other, Arena& arena) {
    if (other.registers_ != nullptr) {
      if (registers_ == nullptr) start_registers(arena);
      raise_registers(registers_, other.registers_);
    } else if (registers_ == nullptr && hashes_.size() == 0) {
      hashes_.add_all(other.hashes_, arena);
    } else {
      other.hashes_.for_each([&](KeyCounts::Slot slot) { add(slot.key, arena); });
    }
  }

  // Ertl's estimator, which needs no table of biases.
  int64_t estimate() const {
    if (registers_ == nullptr) return hashes_.size();
    // Each 2^-register is built as a float's exponent, which the compiler can vectorize.
    constexpr uint32_t exponent_of_one = 127;
    constexpr int mantissa_bits = 23;
    constexpr size_t lanes = 16;
    float sums[lanes] = {};
    for (size_t first = 0; first < register_count; first += lanes) {
      for (size_t i = 0; i < lanes; ++i) {
        const uint32_t zeros = registers_[first + i];
        sums[i] +=
            std::bit_cast<float>(zeros == 0 ? 0 : (exponent_of_one - zeros) << mantissa_bits);
      }
    }
    constexpr double count = register_count;
    const double unused =
        static_cast<double>(std::count(registers_, registers_ + register_count, 0));
    double sum = count * weight_of_unused(unused / count);
    for (const float part : sums) sum += part;
    return std::llround(count * count / (2 * std::numbers::ln2 * sum));
  }

 private:
  static constexpr int index_bits = 14;
  static constexpr size_t register_count = size_t{1} << index_bits;
  static constexpr uint32_t max_exact_count = 700;

  static double weight_of_unused(double share) {
    double sum = share;
    for (double factor = 1, before = 0; sum != before; factor *= 2) {
      before = sum;
      share *= share;
      sum += share * factor;
    }
    return sum;
  }

  static void raise_registers(uint8_t* __restrict own, const uint8_t* __restrict others) {
    for (size_t i = 0; i < register_count; ++i) own[i] = std::max(own[i], others[i]);
  }

  void note(uint64_t hash) {
    uint8_t& known = registers_[hash >> (64 - index_bits)];
    known = std::max<uint8_t>(known, std::countl_zero(hash << index_bits) + 1);
  }

  void start_registers(Arena& arena) {
    registers_ = reinterpret_cast<uint8_t*>(arena.allocate(register_count, 16));
    std::fill_n(registers_, register_count, 0);
    hashes_.for_each([&](KeyCounts::Slot slot) { note(slot.key); });
  }

  KeyCounts hashes_;
  uint8_t* registers_;  // null while the hashes are kept
};

class ApproxCountDistinct final : public StrictAggregate {
 public:
  explicit ApproxCountDistinct(std::string name) : StrictAggregate(std::move(name), TypeId::Int8) {}

  size_t state_size() const override { return sizeof(DistinctCounter); }
  bool has_large_states() const override { return true; }

  void combine(AggregateStates targets, Rows target_groups, AggregateStates sources,
               Rows source_groups, AggregateContext& context) const override {
    for (size_t i = 0; i < target_groups.size(); ++i) {
      check_cancellation(context.function);
      targets.at<DistinctCounter>(target_groups[i])
          .merge(sources.at<DistinctCounter>(source_groups[i]), context.arena);
    }
  }

 private:
  void add_rows(AggregateStates states, Rows groups, std::span<const Vector> args,
                AggregateContext& context) const override {
    const Vector keys = to_comparable(args[0]);
    dispatch_comparable(keys.layout(), [&]<typename T>(T) {
      for (size_t i = 0; i < groups.size(); ++i) {
        // One round leaves the hashes of consecutive integers too evenly spread.
        const uint64_t hash = hash_integer(hash_value(keys.values<T>()[i]));
        states.at<DistinctCounter>(groups[i]).add(hash, context.arena);
      }
    });
  }

  void set_result(const std::byte* state, VectorBuilder& out, uint32_t row,
                  AggregateContext&) const override {
    out.set(row, reinterpret_cast<const DistinctCounter*>(state)->estimate());
  }
};

AggregateFunctionPtr bind_approx_count_distinct(const std::string& name, BoundCall& call) {
  if (const Type type = call.args[0]->type; !type.is_orderable()) {
    throw SqlError(SqlState::UndefinedFunction,
                   "could not identify an equality operator for type {}", type.sql_name());
  }
  return std::make_shared<ApproxCountDistinct>(name);
}

}  // namespace

void register_approx_count_distinct(FunctionRegistry& registry) {
  registry.add_aggregate("approx_count_distinct",
                         {{{Pseudo::Any}, TypeId::Int8}, bind_approx_count_distinct});
}

}  // namespace asofdb
