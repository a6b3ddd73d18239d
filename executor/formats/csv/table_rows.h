#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "executor/formats/csv/csv_layout.h"
#include "executor/formats/records/record_reader.h"

namespace asofdb {

// The records of a chunk that are rows of the file's table. It refers to its arguments. Not
// thread-safe.
class TableRows {
 public:
  TableRows(const InputChunk& chunk, const CsvLayout& layout, const CsvOptions& options,
            MemoryPool* pool);

  // Throws, naming the line, for a record that is broken or does not have the table's fields.
  bool next();
  // Nothing for a NULL.
  std::optional<std::string_view> text(size_t field) const;
  size_t raw_size(size_t field) const {
    return field < fields_.size() ? fields_[field].text.size() : 0;
  }
  // For the context of an error.
  std::string place() const;
  // About the lines so far that were left out without an option saying so.
  std::optional<SqlError> notice() const;

 private:
  enum class Role : uint8_t { Row, Ignored, Skipped };

  Role role();
  Role role_above_table() const;
  bool is_annotation() const;
  void refuse_other_names() const;
  bool is_in_footer();
  void find_footer();
  bool is_blank_from(size_t field) const;
  bool has_width() const;
  bool place_under_names();
  void check_width();
  void check_quotes() const;
  SqlError misfit(std::string_view what, std::string hint) const;

  const InputChunk& chunk_;
  const CsvLayout& layout_;
  const CsvOptions& options_;
  MemoryPool* pool_;
  RecordReader records_;
  std::span<const TextField> fields_;
  std::vector<TextField> placed_;
  bool is_past_header_;
  bool follows_gap_ = false;
  // Where the footer starts, once that has been looked for.
  const char* footer_ = nullptr;
  uint64_t skipped_ = 0;
  bool has_blank_rows_ = false;
  std::string skipped_lines_;
};

}  // namespace asofdb
