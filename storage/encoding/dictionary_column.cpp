#include "storage/encoding/dictionary_column.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "common/types/comparable.h"
#include "common/vector/distinct_values.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/vector_builder.h"
#include "storage/encoding/flat_column.h"
#include "storage/encoding/integer_stream.h"
#include "storage/encoding/raw_values.h"

namespace asofdb::encoding {
namespace {

// Numbers the distinct bit patterns as they first appear, and returns the first row of each. A
// NULL gets `null_row` for its code.
template <typename T>
std::optional<std::vector<uint32_t>> assign_codes(const Vector& column, uint32_t max_entries,
                                                  int64_t* codes) {
  // If nearly all of this many rows differ, the rest are not worth hashing.
  constexpr uint32_t trial_rows = 4096;
  const bool may_give_up = max_entries < column.size();
  const T* values = column.values<T>();
  std::vector<uint32_t> first_rows;
  DistinctValues<T> entries;
  entries.reserve(std::min(max_entries, trial_rows));
  for (uint32_t row = 0; row < column.size(); ++row) {
    if (column.is_null(row)) {
      codes[row] = null_row;
      continue;
    }
    const uint32_t known = entries.size();
    codes[row] = entries.add(values[row]);
    if (entries.size() == known) continue;
    const bool is_hopeless = row < trial_rows && known > trial_rows * 19 / 20;
    if (known == max_entries || (may_give_up && is_hopeless)) return std::nullopt;
    first_rows.push_back(row);
  }
  return first_rows;
}

std::vector<uint32_t> sql_order(const Vector& entries) {
  std::vector<uint32_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0);
  if (!entries.type().is_orderable()) return order;
  const Vector keys = to_comparable(entries);
  dispatch_comparable(keys.layout(), [&]<typename T>(T) {
    const T* slots = keys.values<T>();
    std::sort(order.begin(), order.end(),
              [slots](uint32_t a, uint32_t b) { return slots[a] < slots[b]; });
  });
  return order;
}

// A dictionary vector has its NULLs among its entries.
Vector with_null_entry(const Vector& entries, ByteReader& in) {
  struct Storage {
    PodArray<std::byte> slots;
    PodArray<uint64_t> validity;
    Vector original;
  };
  const uint32_t size = entries.size() + 1;
  const size_t width = entries.type().width();
  const auto storage =
      std::make_shared<Storage>(Storage{in.allocate<std::byte>(size * width),
                                        in.allocate<uint64_t>(bits::word_count(size)), entries});
  std::memcpy(storage->slots.data(), entries.values<std::byte>(), entries.size() * width);
  std::memset(storage->slots.end() - width, 0, width);
  std::ranges::fill(storage->validity, ~uint64_t{0});
  bits::clear(storage->validity.data(), entries.size());
  return Vector::flat(entries.type(), size, storage->slots.data(), storage->validity.data(),
                      storage);
}

class DictionaryColumn final : public ColumnData {
 public:
  DictionaryColumn(ByteReader& in, const ColumnHeader& header, const Vector& entries)
      : owner_(in.owner()),
        null_code_(entries.size()),
        entries_(
            std::make_shared<Vector>(header.has_nulls ? with_null_entry(entries, in) : entries)),
        codes_(open_integers(in, header.rows)) {
    const PodArray<uint32_t> codes(nullptr, header.rows);
    codes_->read(0, header.rows, codes.data());
    uint32_t greatest = 0;
    for (const uint32_t code : codes) greatest = std::max(greatest, code);
    expect_intact(greatest < entries_->size(), "a code is not in its dictionary");
  }

  Vector read(uint32_t begin, uint32_t count) const override {
    const auto codes = std::make_shared<Buffer>(count * sizeof(uint32_t));
    codes_->read(begin, count, codes->as<uint32_t>());
    return look_up(codes, count);
  }

  Vector gather(Rows rows) const override {
    const auto codes = std::make_shared<Buffer>(rows.size_bytes());
    codes_->gather(rows, codes->as<uint32_t>());
    return look_up(codes, rows.size());
  }

  void filter(const ColumnFilter& filter, uint32_t begin, uint32_t count,
              uint64_t* mask) const override {
    codes_->filter(matching(filter), begin, count, mask);
  }

  bool may_match(const ColumnFilter& filter) const override {
    if (filter.kind == ColumnFilter::Kind::IsNull) return entries_->may_have_nulls();
    return !matching(filter).empty();
  }

 private:
  Vector look_up(const std::shared_ptr<Buffer>& codes, uint32_t count) const {
    if (entries_->layout() != Layout::String) return entries_->take({codes->as<uint32_t>(), count});
    return Vector::dictionary(entries_, count, codes->as<uint32_t>(), codes);
  }

  IntegerSet matching(const ColumnFilter& filter) const {
    const IntegerRange domain{0, null_code_ - 1};
    if (filter.kind == ColumnFilter::Kind::IsNull) return IntegerSet({null_code_, null_code_});
    if (filter.kind == ColumnFilter::Kind::IsNotNull) return IntegerSet(domain);
    const bool is_plain_text =
        entries_->layout() == Layout::String && is_own_comparable(entries_->type());
    return {filter, domain, [&](const Value& value, bool after) {
              return first_not_before(domain, [&](int64_t code) {
                const std::weak_ordering order =
                    is_plain_text ? entries_->string_at(code) <=> std::string_view(value.bytes())
                                  : compare_values(entries_->value_at(code), value);
                return after ? order <= 0 : order < 0;
              });
            }};
  }

  std::shared_ptr<const void> owner_;
  int64_t null_code_;
  std::shared_ptr<const Vector> entries_;
  std::unique_ptr<IntegerStream> codes_;
};

}  // namespace

std::optional<Candidate> encode_dictionary(const ColumnInput& input, uint32_t max_entries) {
  const Vector& values = input.values;
  if (input.forced == Encoding::Dictionary) max_entries = values.size();
  const PodArray<int64_t> codes(nullptr, values.size());
  const auto first_rows = dispatch_raw(values.layout(), [&]<typename T>(T) {
    return assign_codes<T>(values, max_entries, codes.data());
  });
  if (!first_rows || first_rows->empty()) return std::nullopt;

  const Vector unsorted = without_validity(values).take(*first_rows);
  const std::vector<uint32_t> order = sql_order(unsorted);
  std::vector<uint32_t> ranks(order.size());
  for (uint32_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  for (int64_t& code : codes) code = code == null_row ? unsorted.size() : ranks[code];

  const Candidate entries = encode_flat({unsorted.take(order), input.pool, std::nullopt});
  Candidate column = Candidate::start(Encoding::Dictionary, input);
  column.bytes.put(unsorted.size());
  column.bytes.put_array(entries.bytes.data(), entries.bytes.size(), 16);
  write_integers(codes, input.forced, column.bytes);
  return column;
}

std::shared_ptr<const ColumnData> open_dictionary(ByteReader& in, const ColumnHeader& header) {
  const auto entry_count = in.get<uint32_t>();
  in.align(16);
  const ColumnHeader entries = ColumnHeader::read(in, header.type, entry_count);
  expect_intact(!entries.has_nulls && entries.encoding != Encoding::Constant,
                "its dictionary has a bad header");
  return std::make_shared<DictionaryColumn>(in, header, open_flat(in, entries));
}

}  // namespace asofdb::encoding
