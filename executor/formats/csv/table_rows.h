#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "executor/formats/csv/csv_layout.h"
#include "executor/formats/records/record_reader.h"

namespace asofdb {

// The records of a chunk that are rows of the file's table, and not its header, blank lines or
// comments. It refers to its arguments. Not thread-safe.
class TableRows {
 public:
  TableRows(const Chunk& chunk, const CsvLayout& layout, const CsvOptions& options,
            MemoryPool* pool);

  // Throws, naming the line, for a record that is broken or does not have the table's fields.
  bool next();
  uint64_t line() const { return records_.line(); }

  // These give nothing for a NULL. A value, unlike text, has no blanks around it, and is also NULL
  // if it is a word such as NA.
  std::optional<std::string_view> text(size_t field) const;
  std::optional<std::string_view> value(size_t field) const;

 private:
  bool read_record();
  bool is_blank_from(size_t field) const;
  bool is_skipped();
  void check_width() const;

  const CsvLayout& layout_;
  const CsvOptions& options_;
  RecordReader records_;
  bool is_past_header_;
};

}  // namespace asofdb
