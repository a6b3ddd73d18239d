#include "common/memory/buffer.h"

#include <new>

#include "common/memory/heap.h"
#include "common/memory/large_allocator.h"
#include "common/memory/unwritten.h"

namespace asofdb {
namespace {

bool is_large_buffer([[maybe_unused]] size_t size) {
#ifdef ASOFDB_SANITIZED
  return false;  // so that the sanitizer sees every buffer
#else
  return size >= large_allocation_bytes;
#endif
}

// More than a batch of any fixed-width type takes.
constexpr size_t least_watched_bytes = size_t{64} << 10;

// Only its address is used: it stands for the process's pool, which a buffer may outlive.
MemoryPool watched_buffers;

void release_buffer(MemoryPool* pool, size_t size) {
  if (pool == nullptr) return;
  pool == &watched_buffers ? release_watched(size) : pool->release(size);
}

}  // namespace

Buffer::Buffer(size_t size, MemoryPool* pool) : size_(size), pool_(pool) {
  if (size > MemoryPool::unlimited) throw std::bad_alloc();
  if (pool != nullptr) {
    pool->charge(size);
  } else if (size >= least_watched_bytes && charge_if_watched(size)) {
    pool_ = &watched_buffers;
  }
  note_allocation(size);
  try {
    const size_t padded = size + buffer_padding;
    data_ = static_cast<std::byte*>(is_large_buffer(size) ? allocate_large(padded)
                                                          : ::operator new(padded));
    mark_unwritten(data_, padded);
  } catch (...) {
    release_buffer(pool_, size);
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
  release_buffer(pool_, size_);
}

Buffer Buffer::zeroed(size_t size, MemoryPool* pool) {
  Buffer buffer(size, pool);
  std::memset(buffer.data(), 0, size);
  return buffer;
}

}  // namespace asofdb
