#include <algorithm>

#include "executor/formats/records/byte_finder.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/formats/records/byte_finder_simd.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace asofdb::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void mark_wanted_bytes(const char* text, size_t words, ByteFinder::Bytes wanted, uint64_t* found) {
  const hn::CappedTag<uint8_t, 64> tag;
  for (size_t index = 0; index < words; ++index) {
    uint64_t word = 0;
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(tag)) {
      const auto bytes = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(text) + index * 64 + lane);
      auto matches = hn::Eq(bytes, hn::Set(tag, wanted[0]));
      for (size_t i = 1; i < wanted.size(); ++i) {
        matches = hn::Or(matches, hn::Eq(bytes, hn::Set(tag, wanted[i])));
      }
      uint64_t part = 0;
      hn::StoreMaskBits(tag, matches, reinterpret_cast<uint8_t*>(&part));
      word |= part << lane;
    }
    found[index] = word;
  }
}

}  // namespace asofdb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace asofdb {

HWY_EXPORT(mark_wanted_bytes);

ByteFinder::ByteFinder(std::string_view text, Bytes wanted, MemoryPool* pool)
    : found_(pool, text.size() / 64 + 1) {
  const size_t words = text.size() / 64;
  HWY_DYNAMIC_DISPATCH(mark_wanted_bytes)(text.data(), words, wanted, found_.data());
  std::array<char, 64> tail;
  tail.fill(wanted[0]);
  std::ranges::copy(text.substr(words * 64), tail.begin());
  HWY_DYNAMIC_DISPATCH(mark_wanted_bytes)(tail.data(), 1, wanted, &found_.back());
  found_.back() &= (uint64_t{2} << text.size() % 64) - 1;
}

size_t ByteFinder::count() const {
  size_t count = 0;
  for (const uint64_t word : found_) count += std::popcount(word);
  return count - 1;
}

}  // namespace asofdb
#endif
