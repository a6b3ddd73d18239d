#pragma once

#include <memory>

#include "executor/temporal/key_space.h"

namespace asofdb {

// Numbers the distinct values of one comparable type as they come. Thread-safe.
class KeyInterner {
 public:
  static constexpr KeyId first_code = first_matching_key + 1;

  // With several stripes, as many workers can add values at once, and some codes stay unused.
  static std::unique_ptr<KeyInterner> make(Layout layout, int stripe_bits, MemoryPool& memory,
                                           const Cancellation& cancellation);
  virtual ~KeyInterner() = default;

  // Sets the code of each row of a flat vector. A NULL gets `absent`, as does a new value unless
  // `may_add`.
  virtual void find(const Vector& values, bool may_add, KeyId absent, KeyId* codes) = 0;
  // Above every code given out.
  virtual KeyId size() const = 0;
  // Not while values are being added.
  virtual Value value_of(KeyId code, Type type) const = 0;
};

}  // namespace asofdb
