#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "common/vector/vector_builder.h"
#include "executor/operators/join/key_sets.h"

namespace asofdb {

// Finds the stored rows that have given keys, as a chain. Thread-safe once built.
class JoinIndex {
 public:
  // What a worker lends to `find`.
  struct Scratch {
    PodArray<uint64_t> packed;
    PodArray<uint32_t> hashes;
  };

  // The keys are comparable columns of StoredRows. With none, every row matches. A row with a NULL
  // key is left out unless that key matches NULLs.
  static Task<std::unique_ptr<JoinIndex>> build(std::vector<Vector> keys,
                                                std::vector<bool> matches_nulls, uint32_t size,
                                                OperatorContext context);
  virtual ~JoinIndex() = default;

  // Writes the first row of each key's chain, or `null_row`.
  virtual void find(std::span<const Vector> keys, uint32_t count, uint32_t* first,
                    Scratch& scratch) const = 0;
  // The set of keys, if the index has one anyway.
  virtual std::shared_ptr<const KeyBitmap> bitmap() const { return nullptr; }

  // Whether no chain has a second row.
  bool is_unique() const { return !has_duplicates_; }
  // The row that follows each in its chain, or `null_row`. Only for an index that is not unique.
  const uint32_t* next() const { return next_.data(); }

 protected:
  explicit JoinIndex(MemoryPool& pool) : next_(&pool) {}

  PodArray<uint32_t> next_;
  std::atomic<bool> has_duplicates_ = false;
};

}  // namespace asofdb
