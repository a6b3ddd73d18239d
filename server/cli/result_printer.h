#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "common/types/text_form.h"
#include "executor/query.h"
#include "protocol/fields.h"
#include "server/settings/session_settings.h"

namespace asofdb {

// Throws 58030 if standard output refuses the bytes.
void write_output(std::string_view bytes);
void flush_output();

// Prints one result on standard output.
class ResultPrinter {
 public:
  virtual ~ResultPrinter() = default;
  virtual std::shared_ptr<const RowEncoder> encoder(SessionValuesPtr settings) const = 0;
  // Whole rows from that encoder.
  virtual void print(std::string_view rows) = 0;
  virtual void finish() = 0;
};

// Spells a row as `open`, the cells with `separator` between them, and `close`.
class CellEncoder : public RowEncoder {
 public:
  CellEncoder(std::span<const Field> fields, SessionValuesPtr settings, std::string open,
              std::string separator, std::string close);

  void encode(const Batch& batch, ResultChunk& chunk) const final;

 private:
  // `text` is the value's text form, or null for NULL.
  virtual void append_cell(size_t column, const std::string* text, std::string& out) const = 0;

  std::vector<TextPrinter> printers_;
  SessionValuesPtr settings_;
  std::string open_;
  std::string separator_;
  std::string close_;
};

// As psql prints by default. It holds the rows, charged to `memory`, until it knows their widths.
std::unique_ptr<ResultPrinter> make_table_printer(std::span<const Field> fields,
                                                  MemoryPool& memory);
// As psql --csv prints.
std::unique_ptr<ResultPrinter> make_csv_printer(std::span<const Field> fields);
// An array with an object for each row.
std::unique_ptr<ResultPrinter> make_json_printer(std::span<const Field> fields);

}  // namespace asofdb
