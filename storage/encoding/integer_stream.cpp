#include "storage/encoding/integer_stream.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "storage/encoding/bit_packed.h"
#include "storage/encoding/masks.h"
#include "storage/encoding/run_length.h"
#include "storage/encoding/truncated.h"

namespace asofdb::encoding {
namespace {

// What separates any two values, such as a second in times that have no fraction.
uint32_t common_step(std::span<const int64_t> values, uint64_t base) {
  uint64_t step = 0;
  for (size_t i = 0; i < values.size() && step != 1; ++i) {
    const uint64_t offset = static_cast<uint64_t>(values[i]) - base;
    if (step == 0 || offset % step != 0) step = std::gcd(step, offset);
  }
  constexpr uint64_t max_step = std::numeric_limits<uint32_t>::max();
  for (const uint64_t factor : {2, 3, 5}) {
    while (step > max_step && step % factor == 0) step /= factor;
  }
  return step == 0 || step > max_step ? 1 : static_cast<uint32_t>(step);
}

IntegerScale to_offsets(std::span<const int64_t> values, PodArray<uint64_t>& offsets) {
  IntegerRange domain{values[0], values[0]};
  for (const int64_t value : values) {
    domain.low = std::min(domain.low, value);
    domain.high = std::max(domain.high, value);
  }
  const auto base = static_cast<uint64_t>(domain.low);
  const uint32_t step = common_step(values, base);
  uint64_t* out = offsets.extend(values.size());
  for (size_t i = 0; i < values.size(); ++i) out[i] = static_cast<uint64_t>(values[i]) - base;
  if (step != 1) {
    for (uint64_t& offset : offsets) offset /= step;
  }
  return {base, domain.extent() / step, step};
}

// Truncation is the fastest to read and filter, so the others must save enough to displace it.
Encoding choose_stream(size_t count, const IntegerScale& scale, size_t packed_bytes, size_t runs) {
  constexpr size_t least_bits_saved = 5;
  constexpr size_t least_mean_run = 16;
  const size_t width = truncated_width(scale.last_offset);
  const bool packs = packed_bytes + count * least_bits_saved / 8 < count * width;
  const size_t run_bytes = 64 + runs * (width + 2);
  if (runs * least_mean_run <= count && 2 * run_bytes < (packs ? packed_bytes : count * width)) {
    return Encoding::RunLength;
  }
  return packs ? Encoding::BitPacked : Encoding::Truncated;
}

void write_scale(const IntegerScale& scale, ByteWriter& out) {
  out.put(scale.base);
  out.put(scale.last_offset);
  out.put(scale.step);
}

IntegerScale read_scale(ByteReader& in) {
  const IntegerScale scale{in.get<uint64_t>(), in.get<uint64_t>(), in.get<uint32_t>()};
  const Int128 last = static_cast<int64_t>(scale.base) + Int128{scale.last_offset} * scale.step;
  expect_intact(scale.step > 0 && last <= std::numeric_limits<int64_t>::max(),
                "its integers are out of range");
  return scale;
}

}  // namespace

Encoding write_integers(std::span<const int64_t> values, std::optional<Encoding> forced,
                        ByteWriter& out) {
  PodArray<uint64_t> offsets;
  const IntegerScale scale = to_offsets(values, offsets);
  const FramePacker packer(offsets);
  const bool is_forced = forced == Encoding::Truncated || forced == Encoding::BitPacked ||
                         forced == Encoding::RunLength;
  const Encoding encoding =
      is_forced ? *forced
                : choose_stream(values.size(), scale, packer.byte_size(), count_runs(offsets));
  out.put(encoding);
  write_scale(scale, out);
  switch (encoding) {
    case Encoding::BitPacked: packer.write(out); break;
    case Encoding::RunLength: write_runs(offsets, out); break;
    default: write_truncated(offsets, scale, out);
  }
  return encoding;
}

std::unique_ptr<IntegerStream> open_integers(ByteReader& in, uint32_t count) {
  const auto encoding = in.get<Encoding>();
  const IntegerScale scale = read_scale(in);
  if (encoding == Encoding::BitPacked) return open_bit_packed(in, scale, count);
  if (encoding == Encoding::RunLength) return open_runs(in, scale, count);
  expect_intact(encoding == Encoding::Truncated, "its integers have an unknown encoding");
  return open_truncated(in, scale, count);
}

PodArray<uint64_t> read_integers(ByteReader& in, uint32_t count) {
  PodArray<uint64_t> values(nullptr, count);
  open_integers(in, count)->read(0, count, values.data());
  return values;
}

void write_table(std::span<const uint64_t> values, ByteWriter& out) {
  PodArray<uint64_t> offsets;
  const IntegerScale scale =
      to_offsets({reinterpret_cast<const int64_t*>(values.data()), values.size()}, offsets);
  write_scale(scale, out);
  write_truncated(offsets, scale, out);
}

void read_table(ByteReader& in, uint32_t count, uint64_t* out) {
  const IntegerScale scale = read_scale(in);
  open_truncated(in, scale, count)->read(0, count, out);
}

void IntegerStream::mark_range(IntegerRange range, uint32_t begin, uint32_t count,
                               uint64_t* hits) const {
  const IntegerRange all = domain();
  if (range.high < all.low || range.low > all.high) return;
  const uint64_t from = IntegerRange{all.low, std::max(range.low, all.low)}.extent();
  const uint64_t low = from / scale_.step + (from % scale_.step != 0 ? 1 : 0);
  const uint64_t high =
      IntegerRange{all.low, std::min(range.high, all.high)}.extent() / scale_.step;
  if (low == 0 && high == scale_.last_offset) {
    set_bits(hits, 0, count);
  } else if (low <= high) {
    mark_offsets(low, high, begin, count, hits);
  }
}

void IntegerStream::filter(const IntegerSet& set, uint32_t begin, uint32_t count,
                           uint64_t* mask) const {
  const uint32_t lead = begin % 64;
  const uint32_t size = lead + count;
  uint64_t hits[max_block_rows / 64];
  clear_mask(hits, size);
  if (set.has_few_ranges()) {
    for (const IntegerRange& range : set.ranges()) mark_range(range, begin - lead, size, hits);
  } else {
    const PodArray<int64_t> values(nullptr, size);
    read(begin - lead, size, reinterpret_cast<uint64_t*>(values.data()));
    set.mark_members(values, hits);
  }
  keep_bits(hits, lead, count, true, mask);
}

}  // namespace asofdb::encoding
