#include "common/memory/buffer.h"

#include <cstdlib>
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

// What a pool pays for must not pass through `new`, where a HeapWatch would charge it again.
void* allocate_buffer(size_t size, bool is_charged) {
  const size_t padded = size + buffer_padding;
  if (is_large_buffer(size)) return allocate_large(padded);
  void* memory = is_charged ? std::malloc(padded) : ::operator new(padded);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void free_buffer(void* memory, size_t size, bool is_charged) {
  if (is_large_buffer(size)) return free_large(memory, size + buffer_padding);
  note_freeing(memory, size);
  is_charged ? std::free(memory) : ::operator delete(memory);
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
    data_ = static_cast<std::byte*>(allocate_buffer(size, pool_ != nullptr));
  } catch (...) {
    release_buffer(pool_, size);
    throw;
  }
}

Buffer::~Buffer() {
  if (data_ == nullptr) return;
  free_buffer(data_, size_, pool_ != nullptr);
  release_buffer(pool_, size_);
}

Buffer Buffer::zeroed(size_t size, MemoryPool* pool) {
  Buffer buffer(size, pool);
  std::memset(buffer.data(), 0, size);
  return buffer;
}

}  // namespace asofdb
