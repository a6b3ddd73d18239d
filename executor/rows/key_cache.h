#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "common/memory/buffer.h"
#include "common/vector/vector.h"

namespace asofdb {

// Remembers a number for each key in an array, where the keys are dictionary codes, constants or
// integers close together, so that most rows are neither hashed nor compared. Not thread-safe.
class KeyCache {
 public:
  // Writes a number, which may be `null_row`, for each of `count` rows. A key always gets the same.
  using Lookup = std::function<void(std::span<const Vector> keys, uint32_t count, uint32_t* ids)>;

  explicit KeyCache(MemoryPool& pool)
      : ids_(&pool), codes_(&pool), missed_(&pool), missed_ids_(&pool) {}

  // Has the effect of `lookup`, which it calls at most once: on all the rows, or on `missed_rows`.
  void find(std::span<const Vector> keys, uint32_t count, uint32_t* ids, const Lookup& lookup);
  // During `lookup`: the rows that it was given, or none if it was given all.
  Rows missed_rows() const { return {missed_.data(), missed_.size()}; }

 private:
  // The values that one key column may take, numbered from 0.
  struct Axis {
    std::shared_ptr<const Vector> entries;  // a dictionary's, numbered by code
    Value constant;                         // or one value that is no integer
    bool is_integer = false;                // or `size` integers from `base`, and then NULL
    bool has_null = false;
    int64_t base = 0;
    uint64_t size = 1;

    uint64_t code_count() const { return size + (has_null ? 1 : 0); }
    bool covers(const Axis& other) const;
    Axis widened_for(const Axis& other) const;
  };

  static bool describe(const Vector& key, Axis& axis);
  bool prepare(std::span<const Vector> keys, uint32_t count);
  bool reset(std::vector<Axis> axes);
  void compute_codes(std::span<const Vector> keys, uint32_t count);
  void look_up_missed(std::span<const Vector> keys, uint32_t count, uint32_t* ids,
                      const Lookup& lookup);

  std::vector<Axis> axes_;
  PodArray<uint32_t> ids_;
  // How many cells may be cleared before that outweighs the hashing saved.
  uint64_t credit_ = 0;
  PodArray<uint32_t> codes_;
  PodArray<uint32_t> missed_;
  PodArray<uint32_t> missed_ids_;
};

}  // namespace asofdb
