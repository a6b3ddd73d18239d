#pragma once

#include <cstdint>
#include <vector>

#include "common/memory/arena.h"
#include "storage/part/row_address.h"

namespace asofdb {

// A transaction that adds, moves or removes a key owns it until it ends or undoes that. It takes a
// new number as owner after each savepoint, so that others can wait for just that part of it.
struct UniqueKeyState {
  // The row that has the key, as its owner sees it; `no_row_id` if none has.
  RowId row = no_row_id;
  uint64_t owner = 0;

  bool is_vacant() const { return row == no_row_id && owner == 0; }
};

// The states of a unique index's keys. A large map is split into parts that grow one at a time,
// since other writers and a cancel wait while one grows. Not thread-safe.
class UniqueKeyMap {
 public:
  explicit UniqueKeyMap(MemoryPool& memory);

  UniqueKeyState find(const StringRef& key) const;
  void prefetch(const StringRef& key) const;
  // Changes nothing if it fails, which it cannot if the key is there already.
  void set(const StringRef& key, UniqueKeyState state);

 private:
  struct Slot {
    StringRef key;
    UniqueKeyState state;
  };

  // A hash table with linear probing.
  class Part {
   public:
    Part(MemoryPool& memory, size_t slot_count);

    size_t size() const { return size_; }
    const PodArray<Slot>& slots() const { return slots_; }
    size_t home_of(uint64_t hash) const { return hash & (slots_.size() - 1); }
    // The key's slot, or the vacant one where it would go.
    size_t slot_for(const StringRef& key, uint64_t hash) const;

    void add(const StringRef& key, uint64_t hash, UniqueKeyState state);
    void change(size_t slot, UniqueKeyState state);

   private:
    void erase(size_t slot);
    void rebuild(size_t slot_count);

    MemoryPool* memory_;
    PodArray<Slot> slots_;
    size_t size_ = 0;
    Arena long_keys_;
    size_t erased_key_bytes_ = 0;
  };

  void split();

  MemoryPool& memory_;
  std::vector<Part> parts_;
};

}  // namespace asofdb
