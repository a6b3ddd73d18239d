#include "protocol/data_rows.h"

#include "common/error.h"
#include "protocol/frame_buffer.h"
#include "protocol/message_writer.h"

namespace asofdb {

namespace {

constexpr size_t long_row_bytes = size_t{1} << 20;

// Counts the text that is still to come, so that a row is refused before it has been built.
size_t checked_row_size(size_t bytes, std::span<const Vector> unwritten, uint32_t row) {
  for (const Vector& column : unwritten) {
    bytes += sizeof(int32_t);
    if (column.type().is_text_like() && !column.is_null(row)) bytes += column.string_at(row).size();
  }
  if (bytes > max_message_bytes) {
    throw SqlError(SqlState::ProgramLimitExceeded, "result row is larger than 1 GB");
  }
  return bytes;
}

}  // namespace

DataRowWriter::DataRowWriter(std::span<const Field> fields, std::span<const ValueFormat> formats,
                             const Settings& settings)
    : printers_(fields.size()), settings_(settings) {
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!formats.empty() && formats[i] == ValueFormat::Binary) {
      printers_[i].binary = binary_printer(fields[i].type);
    } else {
      printers_[i].text = text_printer(fields[i].type);
    }
  }
}

void DataRowWriter::append(const Batch& batch, std::string& out,
                           std::vector<size_t>& row_ends) const {
  row_ends.reserve(row_ends.size() + batch.size);
  for (uint32_t row = 0; row < batch.size; ++row) {
    const size_t row_start = out.size();
    MessageWriter message(out, 'D');
    message.int16(static_cast<int>(printers_.size()));
    for (size_t i = 0; i < printers_.size(); ++i) {
      const Vector& column = batch.columns[i];
      message.int32(-1);
      if (column.is_null(row)) continue;
      const size_t start = out.size();
      if (printers_[i].text != nullptr) {
        printers_[i].text(column, row, settings_, out);
      } else {
        printers_[i].binary(column, row, settings_, out);
      }
      store_big_endian(out.data() + start - 4, static_cast<uint32_t>(out.size() - start));
      if (const size_t written = out.size() - row_start; written > long_row_bytes) {
        // Reserve the whole of a long row now. Growth by doubling could take three times its size.
        out.reserve(row_start +
                    checked_row_size(written, std::span(batch.columns).subspan(i + 1), row));
      }
    }
    row_ends.push_back(out.size());
  }
}

Value decode_parameter(const EncodedParameter& parameter, Type type, const Settings& settings) {
  if (!parameter.bytes) return Value::null(type);
  if (parameter.format == ValueFormat::Text) {
    check_utf8(*parameter.bytes);
    return parse_value(*parameter.bytes, type, settings);
  }
  return parse_binary_value(*parameter.bytes, type, settings);
}

}  // namespace asofdb
