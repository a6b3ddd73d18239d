#include "executor/temporal/key_space.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "common/types/comparable.h"
#include "common/types/value_list.h"
#include "common/vector/layout_dispatch.h"
#include "executor/temporal/key_interner.h"

namespace asofdb {
namespace {

// Beyond this many values, a list is no cheaper for a scan than the join's own look-up.
constexpr size_t max_listed_keys = 256;

constexpr size_t max_grid_cells = size_t{1} << 18;
constexpr KeyId unknown_pair = std::numeric_limits<KeyId>::max();

void encode_in_range(const Vector& values, std::pair<int64_t, int64_t> range, KeyId no_match,
                     KeyId* __restrict codes) {
  const auto low = static_cast<uint64_t>(range.first);
  const uint64_t span = static_cast<uint64_t>(range.second) - low;
  dispatch_integer(values.layout(), [&]<typename T>(T) {
    const T* keys = values.values<T>();
    for (uint32_t row = 0, size = values.size(); row < size; ++row) {
      const uint64_t offset = static_cast<uint64_t>(keys[row]) - low;
      codes[row] = offset <= span ? static_cast<KeyId>(offset) + KeyInterner::first_code : no_match;
    }
  });
}

}  // namespace

KeySpace::KeySpace(std::vector<KeyColumn> columns, MemoryPool& memory,
                   const Cancellation& cancellation)
    : columns_(std::move(columns)) {
  for (const KeyColumn& column : columns_) {
    pairs_.push_back(
        pairs_.empty() ? nullptr
                       : KeyInterner::make(Layout::I64, column.stripe_bits, memory, cancellation));
    values_.push_back(column.range ? nullptr
                                   : KeyInterner::make(comparable_type(column.type).layout(),
                                                       column.stripe_bits, memory, cancellation));
  }
}

KeySpace::~KeySpace() = default;

KeyId KeySpace::size() const {
  return columns_.empty() ? KeyInterner::first_code : prefix_count(columns_.size() - 1);
}

KeyId KeySpace::code_count(size_t column) const {
  const auto& range = columns_[column].range;
  if (!range) return values_[column]->size();
  return static_cast<KeyId>(range->second - range->first) + 1 + KeyInterner::first_code;
}

KeyId KeySpace::prefix_count(size_t column) const {
  return column == 0 ? code_count(0) : pairs_[column]->size();
}

std::optional<ColumnFilter> KeySpace::known_values(size_t column) const {
  // Stripes leave gaps between the codes.
  if (!values_[column] || columns_[column].matches_nulls || columns_[column].stripe_bits > 0) {
    return std::nullopt;
  }
  const size_t count = values_[column]->size() - KeyInterner::first_code;
  std::vector<KeyId> codes(std::min(count, max_listed_keys + 1));
  std::iota(codes.begin(), codes.end(), KeyInterner::first_code);
  return values_filter(column, codes);
}

std::optional<ColumnFilter> KeySpace::values_of(std::span<const KeyId> ids) const {
  return columns_.size() == 1 ? values_filter(0, ids) : std::nullopt;
}

std::optional<ColumnFilter> KeySpace::values_filter(size_t column,
                                                    std::span<const KeyId> codes) const {
  const Type type = columns_[column].type;
  if (!is_frozen_ || !values_[column] || !is_own_comparable(type) ||
      codes.size() > max_listed_keys) {
    return std::nullopt;
  }
  ColumnFilter filter{ColumnFilter::Kind::In};
  for (const KeyId code : codes) {
    if (code < KeyInterner::first_code) return std::nullopt;  // NULL, which a list cannot hold
    filter.values.push_back(values_[column]->value_of(code, type));
  }
  sort_distinct(filter.values);
  return filter;
}

KeyEncoder::KeyEncoder(KeySpace& space, KeyId no_match)
    : space_(space),
      no_match_(no_match),
      dictionaries_(space.column_count()),
      grids_(space.column_count()) {}

void KeyEncoder::encode(std::span<const Vector> keys, uint32_t size, KeyId* ids) {
  if (keys.empty()) {
    std::fill_n(ids, size, first_matching_key);
    return;
  }
  encode_column(0, keys[0], ids);
  for (size_t column = 1; column < keys.size(); ++column) {
    column_codes_.resize(size);
    encode_column(column, keys[column], column_codes_.data());
    pair_with(column, size, ids);
  }
}

void KeyEncoder::encode_column(size_t column, const Vector& values, KeyId* __restrict codes) {
  // A large dictionary that only a few rows use is cheaper to look up row by row.
  constexpr uint32_t max_entries_per_row = 8;
  Dictionary& known = dictionaries_[column];
  const uint32_t size = values.size();
  if (values.is_constant() && size > 1) {
    encode_flat(column, values.slice(0, 1).flattened(), codes);
    std::fill_n(codes + 1, size - 1, codes[0]);
    return;
  }
  if (!values.is_dictionary() || (values.entries() != known.entries &&
                                  values.entries()->size() / max_entries_per_row > size)) {
    return encode_flat(column, values.flattened(), codes);
  }
  if (values.entries() != known.entries) {
    known.codes.resize(values.entries()->size());
    encode_flat(column, *values.entries(), known.codes.data());
    known.entries = values.entries();
  }
  const KeyId* entry_codes = known.codes.data();
  const uint32_t* entries = values.codes();
#pragma clang loop vectorize(disable) unroll_count(8)
  for (uint32_t row = 0; row < size; ++row) codes[row] = entry_codes[entries[row]];
}

void KeyEncoder::encode_flat(size_t column, const Vector& values, KeyId* codes) const {
  const KeyColumn& key = space_.columns_[column];
  if (key.range) {
    encode_in_range(values, *key.range, no_match_, codes);
  } else {
    space_.values_[column]->find(to_comparable(values), !space_.is_frozen_, no_match_, codes);
  }
  if (!values.may_have_nulls()) return;
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) codes[row] = key.matches_nulls ? first_matching_key : no_match_;
  }
}

void KeyEncoder::pair_with(size_t column, uint32_t size, KeyId* ids) {
  PairGrid* grid = fitting_grid(column);
  if (grid == nullptr) return intern_pairs(column, size, ids);
  cells_.resize(size);
  grid_ids_.resize(size);
  uint32_t* __restrict cells = cells_.data();
  KeyId* __restrict found = grid_ids_.data();
  KeyId* known = grid->ids.data();
  const KeyId* codes = column_codes_.data();
  const int code_bits = grid->code_bits;
  for (uint32_t row = 0; row < size; ++row) cells[row] = ids[row] << code_bits | codes[row];
  KeyId greatest = 0;
  for (uint32_t row = 0; row < size; ++row) {
    found[row] = known[cells[row]];
    greatest = std::max(greatest, found[row]);
  }
  if (greatest != unknown_pair) {
    std::copy_n(found, size, ids);
    return;
  }
  intern_pairs(column, size, ids);
  for (uint32_t row = 0; row < size; ++row) known[cells[row]] = ids[row];
}

// Null if there could be too many pairs. A grid that has to grow starts afresh.
KeyEncoder::PairGrid* KeyEncoder::fitting_grid(size_t column) {
  PairGrid& grid = grids_[column];
  const int code_bits = std::bit_width(space_.code_count(column) - 1);
  const size_t cells = std::bit_ceil(size_t{space_.prefix_count(column - 1)}) << code_bits;
  if (cells > max_grid_cells) return nullptr;
  if (cells != grid.ids.size()) grid = {code_bits, std::vector<KeyId>(cells, unknown_pair)};
  return &grid;
}

void KeyEncoder::intern_pairs(size_t column, uint32_t size, KeyId* ids) {
  pairs_.resize(size);
  bool all_can_match = true;
  for (uint32_t row = 0; row < size; ++row) {
    const bool can_match = std::min(ids[row], column_codes_[row]) >= first_matching_key;
    pairs_[row] = can_match ? int64_t{ids[row]} << 32 | column_codes_[row] : 0;
    all_can_match &= can_match;
  }
  const Vector pairs = Vector::flat(TypeId::Int8, size, pairs_.data(), nullptr, nullptr);
  space_.pairs_[column]->find(pairs, !space_.is_frozen_, no_match_, ids);
  if (all_can_match) return;
  for (uint32_t row = 0; row < size; ++row) {
    if (pairs_[row] == 0) ids[row] = no_match_;
  }
}

}  // namespace asofdb
