#include <bit>

#include "common/vector/bits.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/vector/bits_simd.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace asofdb::bits::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using IndexTag = hn::CappedTag<uint32_t, 16>;

// Has no branch to mispredict, but may write up to 64 indexes however few bits are set.
HWY_INLINE uint32_t* compress_word(uint64_t word, uint32_t base, uint32_t* next) {
  const IndexTag tag;
  auto indexes = hn::Iota(tag, base);
  for (size_t bit = 0; bit < 64; bit += hn::Lanes(tag), word >>= hn::Lanes(tag)) {
    const uint64_t part = word & ((uint64_t{1} << hn::Lanes(tag)) - 1);
    const auto mask = hn::LoadMaskBits(tag, reinterpret_cast<const uint8_t*>(&part));
    hn::StoreU(hn::Compress(indexes, mask), tag, next);
    next += std::popcount(part);
    indexes = hn::Add(indexes, hn::Set(tag, hn::Lanes(tag)));
  }
  return next;
}

uint32_t list_set_bits(const uint64_t* words, uint32_t bit_count, uint32_t base, uint32_t* next) {
  const auto total = static_cast<uint32_t>(count(words, bit_count));
  const uint32_t* const end = next + total;
  const bool is_dense = total * hn::Lanes(IndexTag()) >= 8 * word_count(bit_count);
  for (; is_dense && end - next >= 64; base += 64) next = compress_word(*words++, base, next);
  for (; next != end; base += 64) {
    for (uint64_t word = *words++; word != 0 && next != end; word &= word - 1) {
      *next++ = base + std::countr_zero(word);
    }
  }
  return total;
}

}  // namespace asofdb::bits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace asofdb::bits {

HWY_EXPORT(list_set_bits);

uint32_t to_indexes(const uint64_t* words, uint32_t bit_count, uint32_t base, uint32_t* indexes) {
  return HWY_DYNAMIC_DISPATCH(list_set_bits)(words, bit_count, base, indexes);
}

}  // namespace asofdb::bits
#endif
