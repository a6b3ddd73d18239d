#include "common/memory/buffer.h"

#include <new>

#include "common/memory/large_allocator.h"

namespace asofdb {
namespace {

bool is_large_buffer([[maybe_unused]] size_t size) {
#ifdef ASOFDB_SANITIZED
  return false;  // so that the sanitizer sees every buffer
#else
  return size >= large_allocation_bytes;
#endif
}

}  // namespace

Buffer::Buffer(size_t size, MemoryPool* pool) : size_(size), pool_(pool) {
  if (size > MemoryPool::unlimited) throw std::bad_alloc();
  if (pool != nullptr) pool->charge(size);
  try {
    const size_t padded = size + buffer_padding;
    data_ = static_cast<std::byte*>(is_large_buffer(size) ? allocate_large(padded)
                                                          : ::operator new(padded));
  } catch (...) {
    if (pool != nullptr) pool->release(size);
    throw;
  }
}

Buffer::~Buffer() {
  if (data_ == nullptr) return;
  if (is_large_buffer(size_)) {
    free_large(data_, size_ + buffer_padding);
  } else {
    ::operator delete(data_);
  }
  if (pool_ != nullptr) pool_->release(size_);
}

Buffer Buffer::zeroed(size_t size, MemoryPool* pool) {
  Buffer buffer(size, pool);
  std::memset(buffer.data(), 0, size);
  return buffer;
}

}  // namespace asofdb
