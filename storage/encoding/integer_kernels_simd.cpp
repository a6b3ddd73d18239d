#include <bit>

#include "storage/encoding/integer_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "storage/encoding/integer_kernels_simd.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace asofdb::encoding::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Tag, typename In>
HWY_INLINE hn::Vec<Tag> load_widened(Tag tag, const In* from) {
  using Out = hn::TFromD<Tag>;
  if constexpr (sizeof(In) == sizeof(Out)) {
    return hn::LoadU(tag, from);
  } else if constexpr (sizeof(Out) == 8 && sizeof(In) < 4) {
    return hn::PromoteTo(tag, load_widened(hn::Rebind<uint32_t, Tag>(), from));
  } else {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<In, Tag>(), from));
  }
}

template <typename In, typename Out>
void widen_from(const In* offsets, size_t count, Out base, uint32_t step, Out* out) {
  size_t i = 0;
  if constexpr (sizeof(In) < 8) {
    const hn::ScalableTag<Out> tag;
    const size_t lanes = hn::Lanes(tag);
    const auto bases = hn::Set(tag, base);
    for (; step == 1 && i + lanes <= count; i += lanes) {
      __builtin_prefetch(reinterpret_cast<const char*>(offsets + i) + 4096);
      hn::StoreU(hn::Add(load_widened(tag, offsets + i), bases), tag, out + i);
    }
  }
  // The compiler vectorizes the multiplication, which Highway lacks for 64 bits.
  for (; i < count; ++i) out[i] = base + static_cast<Out>(offsets[i]) * step;
}

template <typename Out>
void widen_to(UnsignedArray offsets, uint32_t count, Out base, uint32_t step, Out* out) {
  const void* data = offsets.data;
  switch (offsets.width) {
    case 1: return widen_from(static_cast<const uint8_t*>(data), count, base, step, out);
    case 2: return widen_from(static_cast<const uint16_t*>(data), count, base, step, out);
    case 4: return widen_from(static_cast<const uint32_t*>(data), count, base, step, out);
    default: return widen_from(static_cast<const uint64_t*>(data), count, base, step, out);
  }
}

void widen_to_32(UnsignedArray offsets, uint32_t count, uint64_t base, uint32_t step,
                 uint32_t* out) {
  widen_to(offsets, count, static_cast<uint32_t>(base), step, out);
}

void widen_to_64(UnsignedArray offsets, uint32_t count, uint64_t base, uint32_t step,
                 uint64_t* out) {
  widen_to(offsets, count, base, step, out);
}

template <typename T>
void mark_values(const void* data, size_t count, uint64_t low, uint64_t extent, uint64_t* hits) {
  const T* values = static_cast<const T*>(data);
  const hn::CappedTag<T, 64> tag;
  const size_t lanes = hn::Lanes(tag);
  const auto lows = hn::Set(tag, static_cast<T>(low));
  const auto extents = hn::Set(tag, static_cast<T>(extent));
  size_t i = 0;
  for (; i + 64 <= count; i += 64) {
    uint64_t misses = 0;
    HWY_UNROLL(4)
    for (size_t lane = 0; lane < 64; lane += lanes) {
      const auto outside = hn::Gt(hn::Sub(hn::LoadU(tag, values + i + lane), lows), extents);
      uint64_t part = 0;
      hn::StoreMaskBits(tag, outside, reinterpret_cast<uint8_t*>(&part));
      misses |= part << lane;
    }
    hits[i / 64] |= ~misses;
  }
  for (; i < count; ++i) {
    const bool inside = static_cast<T>(values[i] - low) <= static_cast<T>(extent);
    hits[i / 64] |= uint64_t{inside} << i % 64;
  }
}

void mark_any_width(UnsignedArray values, uint32_t count, uint64_t low, uint64_t extent,
                    uint64_t* hits) {
  switch (values.width) {
    case 1: return mark_values<uint8_t>(values.data, count, low, extent, hits);
    case 2: return mark_values<uint16_t>(values.data, count, low, extent, hits);
    case 4: return mark_values<uint32_t>(values.data, count, low, extent, hits);
    default: return mark_values<uint64_t>(values.data, count, low, extent, hits);
  }
}

void unpack_lanes(const uint32_t* words, uint32_t bit_width, uint32_t slope, uint32_t begin,
                  uint32_t end, uint32_t* out) {
  const hn::CappedTag<uint32_t, frame_lanes> tag;
  const auto mask = hn::Set(tag, static_cast<uint32_t>((uint64_t{1} << bit_width) - 1));
  const auto rise = hn::Set(tag, slope * frame_lanes);
  const uint32_t first_turn = begin / frame_lanes;
  for (uint32_t lane = 0; lane < frame_lanes; lane += hn::Lanes(tag)) {
    auto line = hn::Mul(hn::Iota(tag, first_turn * frame_lanes + lane), hn::Set(tag, slope));
    for (uint32_t turn = first_turn; turn * frame_lanes < end; ++turn) {
      const uint32_t* word = words + turn * bit_width / 32 * frame_lanes + lane;
      const uint32_t shift = turn * bit_width % 32;
      __builtin_prefetch(word + 1024);
      auto value = hn::ShiftRightSame(hn::LoadU(tag, word), static_cast<int>(shift));
      if (shift + bit_width > 32) {
        const auto rest = hn::LoadU(tag, word + frame_lanes);
        value = hn::Or(value, hn::ShiftLeftSame(rest, static_cast<int>(32 - shift)));
      }
      hn::StoreU(hn::Add(hn::And(value, mask), line), tag, out + turn * frame_lanes + lane);
      line = hn::Add(line, rise);
    }
  }
}

// Exactly what a division gives, several times as fast. The first quotient is within two units in
// the last place, so its remainder is exact, and the correction is off by under 2^-51 of a unit. No
// true quotient is that near to a tie in rounding, as the divisor's odd part is below 2^35.
template <typename Doubles>
HWY_INLINE Doubles divide_by_power_of_ten(Doubles whole, Doubles divisor,
                                          [[maybe_unused]] Doubles reciprocal) {
#if HWY_NATIVE_FMA
  const Doubles rough = hn::Mul(whole, reciprocal);
  return hn::MulAdd(hn::NegMulAdd(rough, divisor, whole), reciprocal, rough);
#else
  return hn::Div(whole, divisor);
#endif
}

// Adding a small integer to the bits of 1.5 * 2^52 adds it to the value: a conversion that needs no
// AVX-512.
void divide_all(uint64_t* values, uint32_t count, double divisor) {
  constexpr double anchor = 0x1.8p52;
  constexpr auto anchor_bits = std::bit_cast<uint64_t>(anchor);
  const hn::ScalableTag<uint64_t> integers;
  const hn::ScalableTag<double> doubles;
  const size_t lanes = hn::Lanes(doubles);
  auto* out = reinterpret_cast<double*>(values);
  const auto reciprocal = hn::Set(doubles, 1 / divisor);
  size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto sum = hn::Add(hn::LoadU(integers, values + i), hn::Set(integers, anchor_bits));
    const auto whole = hn::Sub(hn::BitCast(doubles, sum), hn::Set(doubles, anchor));
    hn::StoreU(divide_by_power_of_ten(whole, hn::Set(doubles, divisor), reciprocal), doubles,
               out + i);
  }
  for (; i < count; ++i) out[i] = static_cast<double>(static_cast<int64_t>(values[i])) / divisor;
}

}  // namespace asofdb::encoding::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace asofdb::encoding {

HWY_EXPORT(widen_to_32);
HWY_EXPORT(widen_to_64);
HWY_EXPORT(mark_any_width);
HWY_EXPORT(unpack_lanes);
HWY_EXPORT(divide_all);

void widen(UnsignedArray offsets, uint32_t count, uint64_t base, uint32_t step, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(widen_to_32)(offsets, count, base, step, out);
}

void widen(UnsignedArray offsets, uint32_t count, uint64_t base, uint32_t step, uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(widen_to_64)(offsets, count, base, step, out);
}

void mark_within(UnsignedArray values, uint32_t count, uint64_t low, uint64_t extent,
                 uint64_t* hits) {
  HWY_DYNAMIC_DISPATCH(mark_any_width)(values, count, low, extent, hits);
}

void unpack_frame(const uint32_t* words, uint32_t bit_width, uint32_t slope, uint32_t begin,
                  uint32_t end, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(unpack_lanes)(words, bit_width, slope, begin, end, out);
}

void divide_in_place(uint64_t* values, uint32_t count, double divisor) {
  HWY_DYNAMIC_DISPATCH(divide_all)(values, count, divisor);
}

}  // namespace asofdb::encoding
#endif
