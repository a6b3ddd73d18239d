#include "executor/formats/copy/binary_rows.h"

#include "common/types/binary_form.h"
#include "executor/formats/records/parsed_rows.h"

namespace asofdb {
namespace {

SqlError bad_binary_copy(std::string message) {
  return {SqlState::BadCopyFileFormat, std::move(message)};
}

// Removes a big-endian integer from the start of `bytes`, if they hold one.
template <typename T>
std::optional<T> take_big_endian(std::string_view& bytes) {
  if (bytes.size() < sizeof(T)) return std::nullopt;
  uint32_t value = 0;
  for (size_t i = 0; i < sizeof(T); ++i) value = value << 8 | static_cast<uint8_t>(bytes[i]);
  bytes.remove_prefix(sizeof(T));
  return static_cast<T>(value);
}

class BinaryScanner final : public RecordScanner {
 public:
  explicit BinaryScanner(size_t column_count) : column_count_(column_count) {}

  Cut scan(std::string_view bytes, bool at_end) override {
    std::string_view rest = bytes;
    if (!is_past_header_ && !skip_header(rest, at_end)) return {};
    is_past_header_ = true;
    Cut cut;
    cut.begin = cut.end = bytes.size() - rest.size();
    while (const std::optional<int16_t> fields = take_big_endian<int16_t>(rest)) {
      if (*fields == -1) {
        if (!rest.empty()) throw bad_binary_copy("received copy data after EOF marker");
        return cut;
      }
      const Row row = static_cast<size_t>(*fields) == column_count_ ? skip_row(rest) : Row::Broken;
      if (row == Row::Broken) return {cut.begin, bytes.size(), cut.lines + 1, LineEnd::Any, true};
      if (row == Row::Partial) break;
      cut.end = bytes.size() - rest.size();
      ++cut.lines;
    }
    if (at_end) cut.end = bytes.size();
    return cut;
  }

 private:
  enum class Row : uint8_t { Whole, Partial, Broken };

  static bool skip_header(std::string_view& bytes, bool at_end) {
    const auto incomplete = [at_end](const char* message) {
      return at_end ? throw bad_binary_copy(message) : false;
    };
    constexpr const char* bad_signature = "COPY file signature not recognized";
    if (bytes.size() < binary_copy_signature.size()) return incomplete(bad_signature);
    if (!bytes.starts_with(binary_copy_signature)) throw bad_binary_copy(bad_signature);
    bytes.remove_prefix(binary_copy_signature.size());
    const std::optional<uint32_t> flags = take_big_endian<uint32_t>(bytes);
    if (!flags) return incomplete("invalid COPY file header (missing flags)");
    if (*flags >> 16 != 0) throw bad_binary_copy("unrecognized critical flags in COPY file header");
    const std::optional<uint32_t> extension = take_big_endian<uint32_t>(bytes);
    if (!extension) return incomplete("invalid COPY file header (missing length)");
    if (bytes.size() < *extension) return incomplete("invalid COPY file header (wrong length)");
    bytes.remove_prefix(*extension);
    return true;
  }

  Row skip_row(std::string_view& bytes) const {
    for (size_t i = 0; i < column_count_; ++i) {
      const std::optional<int32_t> size = take_big_endian<int32_t>(bytes);
      if (!size) return Row::Partial;
      if (*size == -1) continue;
      if (*size < 0) return Row::Broken;
      if (bytes.size() < static_cast<size_t>(*size)) return Row::Partial;
      bytes.remove_prefix(*size);
    }
    return Row::Whole;
  }

  size_t column_count_;
  bool is_past_header_ = false;
};

SqlError truncated_binary_copy() {
  return bad_binary_copy("unexpected EOF in COPY data");
}

void parse_binary_field(std::string_view& bytes, BinaryParser parse, const Settings& settings,
                        VectorBuilder& out, uint32_t row) {
  const std::optional<int32_t> size = take_big_endian<int32_t>(bytes);
  if (!size) throw truncated_binary_copy();
  if (*size == -1) return out.set_null(row);
  if (*size < 0) throw bad_binary_copy("invalid field size");
  if (bytes.size() < static_cast<size_t>(*size)) throw truncated_binary_copy();
  parse(bytes.substr(0, *size), settings, out, row);
  bytes.remove_prefix(*size);
}

}  // namespace

std::unique_ptr<RecordScanner> make_binary_scanner(size_t column_count) {
  return std::make_unique<BinaryScanner>(column_count);
}

std::vector<Batch> parse_binary_rows(const InputChunk& chunk, const CopyTarget& target,
                                     QueryContext& query) {
  std::vector<BinaryParser> parsers;
  parsers.reserve(target.columns.size());
  for (const NamedType& column : target.columns) parsers.push_back(binary_parser(column.type));
  ParsedRows rows(target.columns, chunk.max_records, query.batch_rows());
  std::string_view rest = chunk.text();
  for (uint64_t line = chunk.first_line; !rest.empty(); ++line) {
    const NamedType* column = nullptr;
    try {
      const std::optional<int16_t> fields = take_big_endian<int16_t>(rest);
      if (!fields) throw truncated_binary_copy();
      if (static_cast<size_t>(*fields) != parsers.size()) {
        throw SqlError(SqlState::BadCopyFileFormat, "row field count is {}, expected {}", *fields,
                       parsers.size());
      }
      const uint32_t row = rows.add_row();
      for (size_t i = 0; i < parsers.size(); ++i) {
        column = &target.columns[i];
        parse_binary_field(rest, parsers[i], query.settings(), rows.column(i), row);
      }
    } catch (const SqlError& error) {
      throw error.with_context(fmt::format("COPY {}, line {}{}", target.table_name, line,
                                           column ? ", column " + column->name : ""));
    }
  }
  return rows.finish();
}

}  // namespace asofdb
