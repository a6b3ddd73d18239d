#include "storage/encoding/column_codec.h"

#include <algorithm>
#include <array>

#include "storage/encoding/dictionary_column.h"
#include "storage/encoding/flat_column.h"
#include "storage/encoding/number_column.h"
#include "storage/encoding/raw_values.h"
#include "storage/encoding/vector_column.h"

namespace asofdb {
namespace {

using encoding::Candidate;
using encoding::ColumnInput;

constexpr std::array<std::string_view, encoding_count> encoding_names = {
    "plain",      "constant", "truncated", "run_length", "bit_packed",
    "dictionary", "decimal",  "lz4",       "zstd"};

// A dictionary makes queries on strings faster as well as smaller, so it wins wherever values
// repeat.
Candidate choose_for_strings(const ColumnInput& input) {
  const bool is_flat_forced = input.forced == Encoding::Plain || input.forced == Encoding::Lz4 ||
                              input.forced == Encoding::Zstd;
  if (!is_flat_forced) {
    if (auto dictionary = encode_dictionary(input, input.values.size() / 3)) {
      return std::move(*dictionary);
    }
  }
  return encode_flat(input);
}

// Plain values are read with no work and a dictionary's with the most, so each step away from
// plain must save enough.
Candidate choose_for_fixed_width(const ColumnInput& input) {
  constexpr uint32_t max_entries = 4096;
  if (input.forced == Encoding::Plain) return encode_flat(input);
  const size_t rows = input.values.size();
  std::optional<Candidate> best = encode_numbers(input);
  if (best && best->encoding == input.forced) return std::move(*best);
  const size_t plain_size = rows * input.values.type().width();
  if (!best || best->bytes.size() > plain_size * 7 / 8) best = encode_flat(input);
  const bool is_forced = input.forced == Encoding::Dictionary;
  if (is_forced || best->bytes.size() > rows * 9 / 4) {
    auto dictionary = encode_dictionary(input, std::min<uint32_t>(max_entries, rows / 4));
    if (dictionary && (is_forced || dictionary->bytes.size() < best->bytes.size() * 3 / 5)) {
      return std::move(*dictionary);
    }
  }
  return std::move(*best);
}

Candidate choose_encoding(const ColumnInput& input) {
  if (!input.forced || input.forced == Encoding::Constant) {
    if (auto constant = encode_constant(input)) return std::move(*constant);
  }
  return input.values.layout() == Layout::String ? choose_for_strings(input)
                                                 : choose_for_fixed_width(input);
}

std::shared_ptr<const ColumnData> open_data(encoding::ByteReader& in,
                                            const encoding::ColumnHeader& header) {
  switch (header.encoding) {
    case Encoding::Dictionary: return open_dictionary(in, header);
    case Encoding::Truncated:
    case Encoding::RunLength:
    case Encoding::BitPacked:
    case Encoding::Decimal: return open_numbers(in, header);
    default: return wrap_vector(open_flat(in, header));
  }
}

}  // namespace

std::string_view encoding_name(Encoding encoding) {
  return encoding_names.at(static_cast<size_t>(encoding));
}

std::optional<Encoding> encoding_from_name(std::string_view name) {
  const auto found = std::ranges::find(encoding_names, name);
  if (found == encoding_names.end()) return std::nullopt;
  return static_cast<Encoding>(found - encoding_names.begin());
}

EncodedColumn encode_column(const Vector& values, MemoryPool* pool,
                            std::optional<Encoding> forced) {
  ASOFDB_CHECK(values.size() > 0 && values.size() <= max_block_rows);
  Vector flat = values.flattened();
  ColumnStats stats = compute_stats(flat);
  if (stats.null_count == 0) flat = encoding::without_validity(flat);
  const Candidate chosen = choose_encoding({std::move(flat), pool, forced});
  Buffer bytes(chosen.bytes.size(), pool);
  std::memcpy(bytes.data(), chosen.bytes.data(), bytes.size());
  return {std::move(bytes), std::move(stats), chosen.encoding};
}

OpenedColumn open_column(Buffer bytes, Type type, uint32_t row_count, MemoryPool* pool) {
  // For the objects that describe the column.
  constexpr size_t overhead_bytes = 256;
  encoding::ByteReader in(std::move(bytes), pool);
  auto data = open_data(in, encoding::ColumnHeader::read(in, type, row_count));
  encoding::expect_intact(in.at_end(), "it has bytes left over");
  return {std::move(data), overhead_bytes + in.retained_bytes()};
}

}  // namespace asofdb
