#include "executor/rows/sort_fields.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "executor/rows/integer_range.h"

namespace asofdb {
namespace {

// A piece of a string ends with how many of its bytes are there, plus one if more follow.
constexpr uint32_t string_length_bits = 3;
constexpr uint32_t max_piece_bytes = 6;

uint32_t width_in_bits(UInt128 value) {
  const auto high = static_cast<uint64_t>(value >> 64);
  return high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<uint64_t>(value));
}

uint64_t low_bits_mask(uint32_t count) {
  return (uint64_t{1} << count) - 1;
}

// Whether rows [begin, end), none NULL, follow their predecessors in the key's order.
bool is_in_key_order(const SortColumn& key, size_t begin, size_t end) {
  return dispatch_integer(key.values.layout(), [&]<typename T>(T) {
    const T* first = key.values.values<T>() + std::max<size_t>(begin, 1) - 1;
    const T* last = key.values.values<T>() + end;
    return key.descending ? std::is_sorted(first, last, std::greater<>())
                          : std::is_sorted(first, last);
  });
}

// Equal entries share a rank.
PodArray<uint32_t> rank_entries(const Vector& entries, MemoryPool& pool) {
  const auto* texts = entries.values<StringRef>();
  std::vector<uint32_t> order;
  for (uint32_t entry = 0; entry < entries.size(); ++entry) {
    if (!entries.is_null(entry)) order.push_back(entry);
  }
  std::ranges::sort(order, [&](uint32_t a, uint32_t b) { return texts[a] < texts[b]; });
  PodArray<uint32_t> ranks(&pool);
  ranks.resize(entries.size(), 0);
  for (size_t i = 1; i < order.size(); ++i) {
    ranks[order[i]] = ranks[order[i - 1]] + (texts[order[i]] == texts[order[i - 1]] ? 0 : 1);
  }
  return ranks;
}

std::string_view sort_text_at(const Vector& values, uint32_t row) {
  return values.is_null(row) ? std::string_view() : values.values<StringRef>()[row].view();
}

uint64_t string_piece(std::string_view text, uint32_t offset, uint32_t length) {
  const size_t rest = text.size() - std::min<size_t>(offset, text.size());
  uint64_t bytes = 0;
  if (rest >= sizeof(bytes)) {
    std::memcpy(&bytes, text.data() + offset, sizeof(bytes));
    bytes = __builtin_bswap64(bytes);
  } else {
    for (size_t i = 0; i < rest; ++i) {
      bytes |= uint64_t{static_cast<uint8_t>(text[offset + i])} << (56 - 8 * i);
    }
  }
  return bytes >> (64 - 8 * length) << string_length_bits | std::min<size_t>(rest, length + 1);
}

}  // namespace

Task<SortFields> SortFields::make(std::vector<SortColumn> keys, uint32_t size,
                                  OperatorContext context) {
  SortFields made;
  made.row_bits_ = std::max<uint32_t>(std::bit_width(size), 1);
  for (size_t i = keys.size(); size > 1 && i-- > 0;) {
    co_await made.prepend(std::move(keys[i]), size, context);
  }
  co_return made;
}

Task<void> SortFields::prepend(SortColumn key, uint32_t size, OperatorContext context) {
  const Vector& values = key.values;
  Field field{Field::Kind::String, values, key.descending};
  if (values.layout() != Layout::String) {
    std::mutex mutex;
    IntegerRange range;
    bool is_ordered = fields_.empty() && !values.may_have_nulls();
    co_await context.for_ranges(
        size, context.task_rows(), [&, check = is_ordered](size_t begin, size_t end) {
          const bool is_part_ordered = check && is_in_key_order(key, begin, end);
          IntegerRange part = range_of(values, begin, is_part_ordered ? begin + 1 : end);
          part.add(range_of(values, end - 1, end));
          const std::lock_guard lock(mutex);
          range.add(part);
          is_ordered = is_ordered && is_part_ordered;
        });
    if (is_ordered) co_return;
    field.kind = Field::Kind::Integer;
    field.min = range.min;
    field.bits = range.is_empty() ? 0 : width_in_bits(range.spread());
  } else if (values.is_dictionary()) {
    field.kind = Field::Kind::Rank;
    field.ranks = rank_entries(*values.entries(), context.memory());
    field.bits = width_in_bits(*std::max_element(field.ranks.begin(), field.ranks.end()));
  }
  if (field.kind == Field::Kind::String || field.bits > 0) {
    fields_.insert(fields_.begin(), std::move(field));
  }
  if (values.may_have_nulls()) {
    fields_.insert(fields_.begin(), Field{Field::Kind::IsNull, values, key.nulls_first, 1});
  }
}

size_t SortFields::total_bits() const {
  size_t total = 0;
  for (const Field& field : fields_) total += field.kind == Field::Kind::String ? 65 : field.bits;
  return total;
}

// Returns the place that follows the piece, supposing that a string that ends it goes on.
template <typename Visitor>
SortFields::Place SortFields::for_each_slice(Place place, Visitor&& visit) const {
  for (uint32_t room = 64 - row_bits_; room > 0 && !is_end(place);) {
    const Field& field = fields_[place.field];
    if (field.kind == Field::Kind::String) {
      if (room < 8 + string_length_bits) break;
      const uint32_t length = std::min((room - string_length_bits) / 8, max_piece_bytes);
      visit(Slice{field, place.offset, length, row_bits_ + room - length * 8 - string_length_bits});
      return {place.field, place.offset + length};
    }
    const uint32_t length = std::min(room, field.bits - place.offset);
    room -= length;
    visit(Slice{field, place.offset, length, row_bits_ + room});
    place.offset += length;
    if (place.offset == field.bits) place = {place.field + 1, 0};
  }
  return place;
}

SortFields::Place SortFields::after(Place place, uint64_t word) const {
  bool has_string_ended = false;
  const Place next = for_each_slice(place, [&](const Slice& slice) {
    if (slice.field.kind != Field::Kind::String) return;
    const uint64_t piece = (slice.field.is_inverted ? ~word : word) >> slice.shift;
    has_string_ended = (piece & low_bits_mask(string_length_bits)) <= slice.length;
  });
  return has_string_ended ? Place{next.field + 1, 0} : next;
}

SortFields::Place SortFields::skip_shared_bytes(Place place,
                                                std::span<const uint64_t> words) const {
  const Field& field = fields_[place.field];
  if (field.kind != Field::Kind::String) return place;
  std::string_view shared = sort_text_at(field.values, row_of(words[0])).substr(place.offset);
  for (size_t i = 1; i < words.size() && !shared.empty(); ++i) {
    const auto text = sort_text_at(field.values, row_of(words[i])).substr(place.offset);
    shared = shared.substr(0, std::ranges::mismatch(shared, text).in1 - shared.begin());
  }
  return {place.field, place.offset + static_cast<uint32_t>(shared.size())};
}

void SortFields::load(Place place, std::span<uint64_t> words) const {
  constexpr size_t block_words = 2048;
  const uint64_t row_mask = low_bits_mask(row_bits_);
  for (size_t begin = 0; begin < words.size(); begin += block_words) {
    const auto block = words.subspan(begin, std::min(block_words, words.size() - begin));
    for (uint64_t& word : block) word &= row_mask;
    for_each_slice(place, [&](const Slice& slice) { load_slice(slice, block); });
  }
}

void SortFields::load_slice(const Slice& slice, std::span<uint64_t> words) const {
  const Field& field = slice.field;
  const Vector& values = field.values;
  const bool is_string = field.kind == Field::Kind::String;
  const uint64_t mask =
      low_bits_mask(is_string ? slice.length * 8 + string_length_bits : slice.length);
  const auto load_all = [&](auto bits_of) {
    const uint64_t row_mask = low_bits_mask(row_bits_);
    const uint64_t inversion = field.is_inverted ? mask : 0;
    const uint32_t shift = slice.shift;
    for (uint64_t& word : words) word |= ((bits_of(word & row_mask) & mask) ^ inversion) << shift;
  };
  const uint32_t bits_below = field.bits - slice.offset - slice.length;
  switch (field.kind) {
    case Field::Kind::IsNull:
      return load_all([&](uint32_t row) -> uint64_t { return values.is_null(row) ? 1 : 0; });
    case Field::Kind::String:
      return load_all([&](uint32_t row) {
        return string_piece(sort_text_at(values, row), slice.offset, slice.length);
      });
    case Field::Kind::Rank:
      return load_all([ranks = field.ranks.data(), codes = values.codes(), bits_below](
                          uint32_t row) -> uint64_t { return ranks[codes[row]] >> bits_below; });
    case Field::Kind::Integer:
      return dispatch_integer(values.layout(), [&]<typename T>(T) {
        using Unsigned = std::conditional_t<sizeof(T) == 16, UInt128, uint64_t>;
        load_all([flat = values.values<T>(), validity = values.validity(),
                  min = static_cast<Unsigned>(field.min), bits_below](uint32_t row) -> uint64_t {
          if (validity != nullptr && !bits::get(validity, row)) return 0;
          return (static_cast<Unsigned>(flat[row]) - min) >> bits_below;
        });
      });
  }
}

}  // namespace asofdb
