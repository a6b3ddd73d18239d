#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "common/memory/buffer.h"
#include "common/string_ref.h"

namespace asofdb {

// Hands out memory that never moves and is freed all at once. Not thread-safe.
class Arena {
 public:
  explicit Arena(MemoryPool* pool = nullptr) : pool_(pool) {}

  // `alignment` is a power of two, at most 16.
  std::byte* allocate(size_t size, size_t alignment = 1) {
    const size_t start = (used_ + alignment - 1) & ~(alignment - 1);
    if (chunks_.empty() || start + size > chunks_.back().size()) return allocate_chunk(size);
    used_ = start + size;
    return chunks_.back().data() + start;
  }

  // Throws 54000 for more than max_value_bytes.
  StringRef copy(std::string_view text) {
    return text.size() <= StringRef::max_inline ? StringRef(text) : copy_long(text);
  }

  size_t allocated_bytes() const { return chunks_.empty() ? 0 : allocated_bytes_; }

 private:
  std::byte* allocate_chunk(size_t size);
  StringRef copy_long(std::string_view text);

  MemoryPool* pool_;
  std::vector<Buffer> chunks_;
  size_t used_ = 0;
  size_t allocated_bytes_ = 0;
};

}  // namespace asofdb
