#include "server/session/seeded_random.h"

#include <bit>

#include "functions/math/split_mix.h"

namespace asofdb {

void SeededRandom::seed(double fraction) {
  auto source = static_cast<uint64_t>(static_cast<int64_t>(fraction * (0x1p52 - 1)));
  const std::lock_guard lock(mutex_);
  for (uint64_t& word : state_) word = split_mix(source);
  is_seeded_ = true;
}

void SeededRandom::fill(std::span<double> fractions) {
  const std::lock_guard lock(mutex_);
  for (double& fraction : fractions) {
    fraction = static_cast<double>(std::rotl(state_[0] * 5, 7) * 9 >> 12) * 0x1p-52;
    const uint64_t mixed = state_[0] ^ state_[1];
    state_[0] = std::rotl(state_[0], 24) ^ mixed ^ mixed << 16;
    state_[1] = std::rotl(mixed, 37);
  }
}

}  // namespace asofdb
