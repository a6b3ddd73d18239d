#include "executor/formats/parquet/chunk_writer.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "common/types/bytes.h"
#include "common/vector/distinct_values.h"
#include "executor/formats/parquet/compression.h"
#include "executor/formats/parquet/integer_encodings.h"
#include "storage/encoding/vector_column.h"

namespace asofdb::parquet {
namespace {

constexpr uint32_t page_entries = 32768;
constexpr size_t page_bytes = size_t{1} << 20;

double float_of(const Value& value) {
  return value.type().is(TypeId::Float8) ? value.as<double>() : value.as<float>();
}

// Readers may take the two zeros as different.
Value with_signed_zero(const Value& bound, double zero) {
  if (!bound.type().is_float() || float_of(bound) != 0) return bound;
  return bound.type().is(TypeId::Float8) ? Value::float8(zero)
                                         : Value::of<float>(bound.type(), zero);
}

class ChunkWriter {
 public:
  ChunkWriter(const OutputColumn& column, const StoredEntries& entries, Codec::type codec)
      : entries_(entries), values_(entries.values), append_(column.appender()) {
    ChunkMetadata& metadata = chunk_.metadata;
    for (const SchemaElement& element : column.schema()) {
      metadata.path.push_back(element.name);
      metadata.type = element.type;
    }
    metadata.encodings = {ValueEncoding::Plain, ValueEncoding::Rle};
    metadata.codec = codec;
    metadata.value_count = values_.size();
  }

  WrittenChunk write() {
    if (values_.layout() == Layout::String) write_dictionary();
    chunk_.metadata.data_offset = static_cast<int64_t>(chunk_.pages.size());
    for (uint32_t entry = 0; entry < values_.size();) entry = write_page_from(entry);
    chunk_.metadata.compressed_size = static_cast<int64_t>(chunk_.pages.size());
    chunk_.metadata.__set_statistics(statistics());
    return std::move(chunk_);
  }

 private:
  void append_plain(Rows rows, std::string& out) const {
    if (values_.layout() != Layout::String) return append_(values_, rows, out);
    for (const uint32_t& row : rows) {
      unaligned::append(out, values_.at<StringRef>(row).size());
      append_(values_, {&row, 1}, out);
    }
  }

  size_t plain_string_bytes(uint32_t row) const {
    return sizeof(uint32_t) + values_.at<StringRef>(row).size();
  }

  // Leaves `codes_` empty unless the strings repeat enough.
  void write_dictionary() {
    DistinctValues<StringRef> known;
    std::vector<uint32_t> codes(values_.size());
    std::vector<uint32_t> first_rows;
    size_t bytes = 0;
    for (uint32_t row = 0; row < values_.size(); ++row) {
      if (values_.is_null(row)) continue;
      const uint32_t next_code = known.size();
      codes[row] = known.add(values_.at<StringRef>(row));
      if (codes[row] != next_code) continue;
      first_rows.push_back(row);
      bytes += plain_string_bytes(row);
      if (known.size() > values_.size() / 4 || bytes > page_bytes) return;
    }
    if (known.size() == 0) return;
    codes_ = std::move(codes);
    dictionary_ = values_.take(first_rows);
    std::string entries;
    append_plain(first_rows, entries);
    code_bits_ = std::bit_width(known.size());
    PageHeader header;
    header.kind = PageKind::Dictionary;
    header.__isset.dictionary = true;
    header.dictionary.value_count = static_cast<int32_t>(known.size());
    header.dictionary.encoding = ValueEncoding::Plain;
    write_page(header, entries);
    chunk_.metadata.__set_dictionary_offset(0);
    chunk_.metadata.encodings.push_back(ValueEncoding::RleDictionary);
  }

  bool is_list() const { return !entries_.repetitions.empty(); }

  // A page ends where a row does.
  uint32_t end_of_page(uint32_t begin) const {
    uint32_t end = std::min(begin + page_entries, values_.size());
    if (values_.layout() == Layout::String && codes_.empty()) {
      const uint32_t most = std::exchange(end, begin);
      for (size_t bytes = 0; end < most && bytes < page_bytes; ++end) {
        if (!values_.is_null(end)) bytes += plain_string_bytes(end);
      }
    }
    while (is_list() && end < values_.size() && entries_.repetitions[end] != 0) ++end;
    return end;
  }

  // Returns the entry after the page's last.
  uint32_t write_page_from(uint32_t begin) {
    const uint32_t end = end_of_page(begin);
    std::vector<uint32_t> present(end - begin);
    std::iota(present.begin(), present.end(), begin);
    if (values_.may_have_nulls()) {
      null_count_ += std::erase_if(present, [&](uint32_t row) { return values_.is_null(row); });
    }
    std::string values;
    if (!codes_.empty()) {
      for (uint32_t& row : present) row = codes_[row];
      values += static_cast<char>(code_bits_);
      append_hybrid(present, code_bits_, values);
    } else {
      append_plain(present, values);
      if (values_.type().is(TypeId::Bool)) values = packed_booleans(values);
    }
    write_page(data_header(end - begin), levels_of(begin, end).append(values));
    return end;
  }

  std::string levels_of(uint32_t begin, uint32_t end) const {
    std::string bytes;
    std::vector<uint32_t> levels(end - begin);
    const auto append_levels = [&](uint32_t greatest, auto level_at) {
      for (uint32_t entry = begin; entry < end; ++entry) levels[entry - begin] = level_at(entry);
      std::string packed;
      append_hybrid(levels, std::bit_width(greatest), packed);
      unaligned::append<uint32_t>(bytes, packed.size());
      bytes += packed;
    };
    if (is_list()) {
      append_levels(1, [&](uint32_t entry) { return entries_.repetitions[entry]; });
      append_levels(list_level::element,
                    [&](uint32_t entry) { return entries_.definitions[entry]; });
    } else if (values_.may_have_nulls()) {
      append_levels(1, [&](uint32_t entry) { return values_.is_null(entry) ? 0 : 1; });
    } else {
      append_levels(1, [](uint32_t) { return 1; });
    }
    return bytes;
  }

  static std::string packed_booleans(std::string_view bytes) {
    std::string packed((bytes.size() + 7) / 8, '\0');
    for (size_t i = 0; i < bytes.size(); ++i) packed[i / 8] |= static_cast<char>(bytes[i] << i % 8);
    return packed;
  }

  PageHeader data_header(size_t entries) const {
    PageHeader header;
    header.kind = PageKind::Data;
    header.__isset.data = true;
    header.data.value_count = static_cast<int32_t>(entries);
    header.data.encoding = codes_.empty() ? ValueEncoding::Plain : ValueEncoding::RleDictionary;
    header.data.definition_encoding = header.data.repetition_encoding = ValueEncoding::Rle;
    return header;
  }

  void write_page(PageHeader header, std::string_view bytes) {
    const std::string compressed = compress_page(chunk_.metadata.codec, bytes);
    header.uncompressed_size = static_cast<int32_t>(bytes.size());
    header.compressed_size = static_cast<int32_t>(compressed.size());
    header.__set_crc(page_checksum(compressed));
    const size_t start = chunk_.pages.size();
    append_metadata(header, chunk_.pages);
    chunk_.metadata.uncompressed_size +=
        static_cast<int64_t>(chunk_.pages.size() - start + bytes.size());
    chunk_.pages += compressed;
  }

  Statistics statistics() const {
    const ColumnStats stats = compute_stats(codes_.empty() ? values_ : dictionary_);
    Statistics stored;
    stored.__set_null_count(null_count_);
    if (stats.max.is_null() || (stats.max.type().is_float() && std::isnan(float_of(stats.max)))) {
      return stored;
    }
    constexpr uint32_t only_row[] = {0};
    append_(Vector::constant(with_signed_zero(stats.min, -0.0), 1), only_row, stored.min_value);
    append_(Vector::constant(with_signed_zero(stats.max, 0.0), 1), only_row, stored.max_value);
    stored.__isset.min_value = stored.__isset.max_value = true;
    return stored;
  }

  const StoredEntries& entries_;
  const Vector& values_;
  OutputColumn::Appender append_;
  std::vector<uint32_t> codes_;
  Vector dictionary_;
  uint32_t code_bits_ = 0;
  uint32_t null_count_ = 0;
  WrittenChunk chunk_;
};

}  // namespace

WrittenChunk write_chunk(const OutputColumn& column, const StoredEntries& entries,
                         Codec::type codec) {
  return ChunkWriter(column, entries, codec).write();
}

}  // namespace asofdb::parquet
