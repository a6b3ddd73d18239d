#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>

namespace asofdb {

// The numbers that random() gives a session after setseed(). They are PostgreSQL 15's, from the
// generator xoroshiro128**. Thread-safe.
class SeededRandom {
 public:
  bool is_seeded() const { return is_seeded_; }
  // `fraction` is between -1 and 1.
  void seed(double fraction);
  // With numbers in [0, 1).
  void fill(std::span<double> fractions);

 private:
  std::atomic<bool> is_seeded_ = false;
  std::mutex mutex_;
  uint64_t state_[2] = {};
};

}  // namespace asofdb
