#include "executor/temporal/key_interner.h"

#include <algorithm>
#include <mutex>
#include <shared_mutex>

#include "common/memory/arena.h"
#include "common/vector/distinct_values.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/value_hash.h"

namespace asofdb {
namespace {

[[noreturn]] void throw_too_many_keys() {
  throw SqlError(SqlState::ProgramLimitExceeded, "ASOF join has more than 2^31 distinct keys");
}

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
    if (first_code + keys_.size() >= KeyId{std::numeric_limits<int32_t>::max()})
      throw_too_many_keys();
    if constexpr (std::is_same_v<Key, StringRef>) return strings_.copy(key.view());
    return key;
  }

  std::shared_mutex mutex_;
  Arena strings_;
  DistinctValues<Key> keys_;
  std::atomic<KeyId> size_ = first_code;
};

// A value's hash chooses its stripe, which is also the low bits of its code.
class StripedInterner final : public KeyInterner {
 public:
  StripedInterner(Layout layout, int bits, MemoryPool& memory, const Cancellation& cancellation)
      : bits_(bits), stripes_(size_t{1} << bits) {
    for (auto& stripe : stripes_) stripe = make(layout, 0, memory, cancellation);
  }

  void find(const Vector& values, bool may_add, KeyId absent, KeyId* codes) override {
    const std::vector<std::vector<uint32_t>> rows = rows_by_stripe(values);
    std::vector<KeyId> found;
    for (uint32_t stripe = 0; stripe < stripes_.size(); ++stripe) {
      if (rows[stripe].empty()) continue;
      found.resize(rows[stripe].size());
      stripes_[stripe]->find(values.take(rows[stripe]), may_add, 0, found.data());
      if (std::ranges::max(found) >> (31 - bits_) != 0) throw_too_many_keys();
      for (size_t i = 0; i < found.size(); ++i) {
        codes[rows[stripe][i]] = found[i] == 0 ? absent : found[i] << bits_ | stripe;
      }
    }
  }

  KeyId size() const override {
    KeyId most = 0;
    for (const auto& stripe : stripes_) most = std::max(most, stripe->size());
    return most << bits_;
  }

  Value value_of(KeyId code, Type type) const override {
    return stripes_[code % stripes_.size()]->value_of(code >> bits_, type);
  }

 private:
  std::vector<std::vector<uint32_t>> rows_by_stripe(const Vector& values) const {
    std::vector<std::vector<uint32_t>> rows(stripes_.size());
    dispatch_comparable(values.layout(), [&]<typename T>(T) {
      for (uint32_t row = 0; row < values.size(); ++row) {
        rows[hash_value(values.values<T>()[row]) >> (64 - bits_)].push_back(row);
      }
    });
    return rows;
  }

  int bits_;
  std::vector<std::unique_ptr<KeyInterner>> stripes_;
};

}  // namespace

std::unique_ptr<KeyInterner> KeyInterner::make(Layout layout, int stripe_bits, MemoryPool& memory,
                                               const Cancellation& cancellation) {
  if (stripe_bits > 0) {
    return std::make_unique<StripedInterner>(layout, stripe_bits, memory, cancellation);
  }
  if (layout == Layout::String)
    return std::make_unique<HashInterner<StringRef>>(memory, cancellation);
  if (layout == Layout::I128) return std::make_unique<HashInterner<Int128>>(memory, cancellation);
  return std::make_unique<HashInterner<int64_t>>(memory, cancellation);
}

}  // namespace asofdb
