#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "common/memory/buffer.h"
#include "executor/temporal/key_space.h"

namespace asofdb {

// Rows with their keys. A key's low bits choose its stripe of the carry, and the others number it
// there.
class StripedRows {
 public:
  explicit StripedRows(MemoryPool& memory)
      : keys(&memory), rows(&memory), spare_keys_(&memory), spare_rows_(&memory) {}

  // Sorts them by stripe, and renumbers the keys.
  void divide(int stripe_bits) {
    starts_.assign((size_t{1} << stripe_bits) + 1, 0);
    starts_.back() = keys.size();
    if (stripe_bits == 0) return;
    const KeyId mask = (KeyId{1} << stripe_bits) - 1;
    std::vector<uint32_t> next(starts_.size());
    for (const KeyId key : keys) ++next[(key & mask) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    starts_ = next;
    spare_keys_.resize(keys.size());
    spare_rows_.resize(keys.size());
    for (size_t i = 0; i < keys.size(); ++i) {
      const uint32_t place = next[keys[i] & mask]++;
      spare_keys_[place] = keys[i] >> stripe_bits;
      spare_rows_[place] = rows[i];
    }
    std::swap(keys, spare_keys_);
    std::swap(rows, spare_rows_);
  }

  // After `divide`.
  std::span<const KeyId> keys_in(size_t stripe) const { return part_of(keys, stripe); }
  Rows rows_in(size_t stripe) const { return part_of(rows, stripe); }

  PodArray<KeyId> keys;
  PodArray<uint32_t> rows;

 private:
  Rows part_of(const PodArray<uint32_t>& all, size_t stripe) const {
    return {all.data() + starts_[stripe], all.data() + starts_[stripe + 1]};
  }

  std::vector<uint32_t> starts_;
  PodArray<KeyId> spare_keys_;
  PodArray<uint32_t> spare_rows_;
};

}  // namespace asofdb
