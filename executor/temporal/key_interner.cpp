#include "executor/temporal/key_interner.h"

#include <mutex>
#include <shared_mutex>

#include "common/memory/arena.h"
#include "common/vector/distinct_values.h"
#include "common/vector/layout_dispatch.h"

namespace asofdb {
namespace {

// Look-ups share the lock, and only a batch that holds a new value takes it alone.
template <typename Key>
class HashInterner final : public KeyInterner {
 public:
  HashInterner(MemoryPool& memory, const Cancellation& cancellation)
      : strings_(&memory), keys_(&memory, &cancellation) {}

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
    const Key& key = keys_[code - first_code];
    if constexpr (std::is_same_v<Key, StringRef>) {
      return Value::of_bytes(type, std::string(key.view()));
    } else {
      return Value::of_integer(type, key);
    }
  }

 private:
  // What a value that is not found comes to, since the sum wraps around.
  static constexpr KeyId no_code = null_row + first_code;

  template <typename T>
  void find_all(const Vector& values, bool may_add, KeyId absent, KeyId* codes) {
    const T* keys = values.values<T>();
    const uint32_t size = values.size();
    {
      const std::shared_lock lock(mutex_);
      keys_.find(keys, size, codes);
    }
    KeyId missing = 0;
    for (uint32_t row = 0; row < size; ++row) {
      codes[row] += first_code;
      missing += codes[row] == no_code ? 1 : 0;
    }
    if (missing == 0 && !values.may_have_nulls()) return;
    std::unique_lock lock(mutex_, std::defer_lock);
    for (uint32_t row = 0; row < size; ++row) {
      if (values.is_null(row) || (codes[row] == no_code && !may_add)) {
        codes[row] = absent;
      } else if (codes[row] == no_code) {
        if (!lock) lock.lock();
        codes[row] = add(keys[row]);
      }
    }
  }

  KeyId add(const Key& key) {
    const KeyId code = first_code + keys_.add(key, [this](const Key& added) { return own(added); });
    size_.store(first_code + keys_.size(), std::memory_order_release);
    return code;
  }

  Key own(const Key& key) {
    if (first_code + keys_.size() >= KeyId{std::numeric_limits<int32_t>::max()}) {
      throw SqlError(SqlState::ProgramLimitExceeded, "ASOF join has more than 2^31 distinct keys");
    }
    if constexpr (std::is_same_v<Key, StringRef>) return strings_.copy(key.view());
    return key;
  }

  std::shared_mutex mutex_;
  Arena strings_;
  DistinctValues<Key> keys_;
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
