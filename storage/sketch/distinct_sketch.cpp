#include "storage/sketch/distinct_sketch.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/types/comparable.h"
#include "common/vector/value_hash.h"
#include "storage/encoding/raw_values.h"

namespace asofdb {
namespace {

constexpr int max_rank = 55;

}  // namespace

void DistinctSketch::add_hash(uint64_t hash) {
  const auto rank =
      static_cast<uint8_t>(std::min(std::countl_zero(hash << index_bits) + 1, max_rank));
  uint8_t& kept = ranks_[hash >> (64 - index_bits)];
  if (rank > kept) kept = rank;
}

void DistinctSketch::add(const Vector& values) {
  const Vector keys = values.type().is_orderable() ? to_comparable(values) : values;
  const uint32_t size = keys.is_constant() ? std::min(keys.size(), 1U) : keys.size();
  encoding::dispatch_raw(keys.layout(), [&]<typename T>(T) {
    for (uint32_t row = 0; row < size; ++row) {
      if (!keys.is_null(row)) add_hash(hash_value(keys.at<T>(row)));
    }
  });
}

void DistinctSketch::merge(const DistinctSketch& other) {
  for (size_t i = 0; i < ranks_.size(); ++i) ranks_[i] = std::max(ranks_[i], other.ranks_[i]);
}

double DistinctSketch::estimate() const {
  const auto registers = static_cast<double>(ranks_.size());
  double sum = 0;
  for (const uint8_t rank : ranks_) sum += 1 / static_cast<double>(uint64_t{1} << rank);
  const double raw = 0.7213 / (1 + 1.079 / registers) * registers * registers / sum;
  // While some registers are unused, their number tells more than the ranks do.
  const auto unused = static_cast<double>(std::ranges::count(ranks_, 0));
  return raw <= 2.5 * registers && unused > 0 ? registers * std::log(registers / unused) : raw;
}

std::string DistinctSketch::serialize() const {
  return {ranks_.begin(), ranks_.end()};
}

DistinctSketch DistinctSketch::deserialize(std::string_view bytes) {
  DistinctSketch sketch;
  if (bytes.empty()) return sketch;
  const auto is_rank = [](char rank) { return static_cast<uint8_t>(rank) <= max_rank; };
  if (bytes.size() != sketch.ranks_.size() || !std::ranges::all_of(bytes, is_rank)) {
    throw SqlError(SqlState::DataCorrupted, "distinct-count sketch is damaged");
  }
  std::ranges::copy(bytes, sketch.ranks_.begin());
  return sketch;
}

}  // namespace asofdb
