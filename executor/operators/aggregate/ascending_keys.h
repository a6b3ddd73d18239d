#pragma once

#include <span>

#include "common/memory/buffer.h"
#include "common/vector/vector.h"
#include "executor/pipeline/operator_context.h"

namespace asofdb {

// Numbers distinct integer keys that arrive in order, as the buckets of a time column do. A key is
// new when it differs from the one before, so nothing is hashed. Only const methods are
// thread-safe.
class AscendingKeys {
 public:
  static bool suits(std::span<const Type> types);

  AscendingKeys(Type type, MemoryPool& pool) : type_(type), pool_(pool), values_(&pool) {}

  uint32_t size() const { return values_.size(); }
  size_t capacity() const { return values_.capacity(); }
  std::span<const int64_t> values() const { return {values_.data(), values_.size()}; }

  // Whether no key is NULL or less than an earlier one.
  bool can_add(const Vector& keys) const;
  // Writes the number of each row's key to `ids`.
  void add(const Vector& keys, uint32_t* ids);
  Task<void> grow(OperatorContext context);
  Vector read(uint32_t begin, uint32_t count) const;

 private:
  Type type_;
  MemoryPool& pool_;
  PodArray<int64_t> values_;
};

}  // namespace asofdb
