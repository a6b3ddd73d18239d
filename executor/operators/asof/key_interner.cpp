#include "executor/operators/asof/key_interner.h"

#include <mutex>
#include <shared_mutex>

#include "common/hash.h"
#include "common/memory/arena.h"
#include "common/vector/layout_dispatch.h"

namespace asofdb {
namespace {

uint64_t hash_key(int64_t key) {
  return hash_integer(key);
}
uint64_t hash_key(Int128 key) {
  return hash_combine(static_cast<uint64_t>(key >> 64), static_cast<uint64_t>(key));
}
uint64_t hash_key(const StringRef& key) {
  return key.hash();
}

// Open addressing over codes, which index the values. Look-ups share the lock, and only a batch
// that holds a new value takes it alone.
template <typename Key>
class HashInterner final : public KeyInterner {
 public:
  HashInterner(MemoryPool& memory, const Cancellation& cancellation)
      : memory_(memory), cancellation_(cancellation), strings_(&memory), keys_(&memory) {
    keys_.resize(first_code, Key{});
    rehash(64);
  }

  void find(const Vector& values, bool may_add, KeyId absent, KeyId* codes) override {
    if constexpr (std::is_same_v<Key, int64_t>) {
      dispatch_integer(values.layout(), [&]<typename T>(T) {
        if constexpr (sizeof(T) <= sizeof(Key)) find_all<T>(values, may_add, absent, codes);
      });
    } else {
      find_all<Key>(values, may_add, absent, codes);
    }
  }

  KeyId size() const override { return size_.load(std::memory_order_acquire); }

  Value value_of(KeyId code, Type type) const override {
    if constexpr (std::is_same_v<Key, StringRef>) {
      return Value::of_bytes(type, std::string(keys_[code].view()));
    } else {
      return Value::of_integer(type, keys_[code]);
    }
  }

 private:
  static constexpr KeyId empty_slot = 0;

  template <typename T>
  void find_all(const Vector& values, bool may_add, KeyId absent, KeyId* codes) {
    const T* keys = values.values<T>();
    bool all_found = true;
    {
      const std::shared_lock lock(mutex_);
      for (uint32_t row = 0; row < values.size(); ++row) {
        codes[row] = slot_of(keys[row]);
        all_found &= codes[row] != empty_slot;
      }
    }
    if (all_found && !values.may_have_nulls()) return;
    std::unique_lock lock(mutex_, std::defer_lock);
    for (uint32_t row = 0; row < values.size(); ++row) {
      if (values.is_null(row) || (codes[row] == empty_slot && !may_add)) {
        codes[row] = absent;
      } else if (codes[row] == empty_slot) {
        if (!lock) lock.lock();
        codes[row] = add(keys[row]);
      }
    }
  }

  KeyId& slot_of(const Key& key) const {
    const size_t mask = slots_.size() - 1;
    size_t index = hash_key(key) & mask;
    while (slots_[index] != empty_slot && keys_[slots_[index]] != key) index = (index + 1) & mask;
    return slots_[index];
  }

  KeyId add(const Key& key) {
    // Small tables are kept sparse, since a collision costs a mispredicted branch.
    const size_t slots_per_key = slots_.size() < (size_t{1} << 16) ? 8 : 2;
    if (keys_.size() * slots_per_key >= slots_.size()) rehash(slots_.size() * 2);
    KeyId& slot = slot_of(key);
    if (slot != empty_slot) return slot;
    if (keys_.size() >= std::numeric_limits<int32_t>::max()) {
      throw SqlError(SqlState::ProgramLimitExceeded, "ASOF join has more than 2^31 distinct keys");
    }
    if constexpr (std::is_same_v<Key, StringRef>) {
      keys_.push_back(strings_.copy(key.view()));
    } else {
      keys_.push_back(key);
    }
    size_.store(static_cast<KeyId>(keys_.size()), std::memory_order_release);
    return slot = static_cast<KeyId>(keys_.size() - 1);
  }

  void rehash(size_t slot_count) {
    PodArray<KeyId> slots(&memory_);
    slots.resize(slot_count, empty_slot);
    const size_t mask = slot_count - 1;
    for (KeyId code = first_code; code < keys_.size(); ++code) {
      cancellation_.check();
      size_t index = hash_key(keys_[code]) & mask;
      while (slots[index] != empty_slot) index = (index + 1) & mask;
      slots[index] = code;
    }
    slots_ = std::move(slots);
  }

  MemoryPool& memory_;
  const Cancellation& cancellation_;
  std::shared_mutex mutex_;
  Arena strings_;
  PodArray<Key> keys_;
  PodArray<KeyId> slots_;
  std::atomic<KeyId> size_ = first_code;
};

}  // namespace

std::unique_ptr<KeyInterner> KeyInterner::make(Layout layout, MemoryPool& memory,
                                               const Cancellation& cancellation) {
  if (layout == Layout::String)
    return std::make_unique<HashInterner<StringRef>>(memory, cancellation);
  if (layout == Layout::I128) return std::make_unique<HashInterner<Int128>>(memory, cancellation);
  return std::make_unique<HashInterner<int64_t>>(memory, cancellation);
}

}  // namespace asofdb
