#include "storage/encoding/column_parts.h"

#include "storage/encoding/masks.h"

namespace asofdb::encoding {
namespace {

uint8_t stored_width(Type type) {
  return type.layout() == Layout::String ? 0 : static_cast<uint8_t>(type.width());
}

bool has_null_bitmap(Encoding encoding) {
  return encoding != Encoding::Constant && encoding != Encoding::Dictionary;
}

}  // namespace

Candidate Candidate::start(Encoding encoding, const ColumnInput& input) {
  const Vector& values = input.values;
  Candidate column{encoding, ByteWriter(input.pool)};
  column.bytes.put(encoding);
  column.bytes.put(stored_width(values.type()));
  column.bytes.put<uint16_t>(values.may_have_nulls() ? 1 : 0);
  column.bytes.put(values.size());
  if (values.may_have_nulls() && has_null_bitmap(encoding)) {
    const size_t words = bits::word_count(values.size());
    uint64_t* bitmap = column.bytes.add_array<uint64_t>(words);
    std::copy_n(values.validity(), words, bitmap);
    bitmap[words - 1] &= ~uint64_t{0} >> (words * 64 - values.size());
  }
  return column;
}

ColumnHeader ColumnHeader::read(ByteReader& in, Type type, uint32_t rows) {
  const auto encoding = in.get<uint8_t>();
  const auto width = in.get<uint8_t>();
  const auto flags = in.get<uint16_t>();
  expect_intact(encoding < encoding_count && flags <= 1, "its encoding is unknown");
  expect_intact(width == stored_width(type), "its values have the wrong width");
  expect_intact(in.get<uint32_t>() == rows && rows > 0 && rows <= max_block_rows,
                "it has the wrong number of rows");
  ColumnHeader header{static_cast<Encoding>(encoding), type, rows, flags == 1, nullptr};
  if (header.has_nulls && has_null_bitmap(header.encoding)) {
    header.validity = in.array<uint64_t>(bits::word_count(rows));
  }
  return header;
}

bool filter_nulls(const ColumnFilter& filter, const uint64_t* validity, uint32_t begin,
                  uint32_t count, uint64_t* mask) {
  const bool wants_nulls = filter.kind == ColumnFilter::Kind::IsNull;
  if (validity) {
    keep_bits(validity, begin, count, !wants_nulls, mask);
  } else if (wants_nulls) {
    clear_mask(mask, count);
  }
  return !wants_nulls && filter.kind != ColumnFilter::Kind::IsNotNull;
}

}  // namespace asofdb::encoding
