#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "executor/formats/csv/csv_options.h"
#include "executor/formats/records/record_reader.h"

// A table is a run of rows that agree in their number of fields and in the kinds of those. Titles,
// headers and footers are the rows around it that do not.
namespace asofdb {

// Blank includes the marks for a missing value. Time includes dates.
enum class CellKind : uint8_t { Blank, Word, Number, Time, Boolean };

// The text has no blanks around it.
CellKind kind_of(std::string_view text);

// Characters of a line.
struct Extent {
  size_t begin;
  size_t end;
};

struct Cell {
  // Trimmed.
  std::string text;
  CellKind kind;
  bool is_quoted;
  bool is_padded;
  std::string_view raw;

  bool is_typed() const { return kind > CellKind::Word; }
};

// A record that has values. It refers to the file's text.
struct SampleRow {
  std::string_view text;
  uint64_t first_line;
  uint64_t last_line;
  bool follows_gap;
  std::vector<Cell> cells;
  size_t filled = 0;
  size_t typed = 0;
  // Up to the last cell that is filled.
  size_t reach = 0;
};
using SampleRows = std::vector<SampleRow>;

struct TableShape {
  struct Fit {
    // Of the typed columns, those in which a row has a value of that kind, and of another.
    size_t matches = 0;
    size_t conflicts = 0;
  };

  // The kinds that most of the rows have.
  static TableShape of(std::span<const SampleRow> rows);

  Fit fit(const SampleRow& row) const;
  bool has_width(const SampleRow& row) const;
  // Whether the row's first typed column holds what the table's does.
  bool leads_alike(const SampleRow& row) const;
  bool is_typed(size_t column) const {
    return column < kinds.size() && kinds[column] > CellKind::Word;
  }

  std::vector<CellKind> kinds;
  // The first typed column.
  std::optional<size_t> lead;
  // With the empty fields that end every row.
  size_t fields = 0;
};

// As `next`, with the place and a hint in its errors.
bool next_record(RecordReader& records, const std::string& path);
// Leaves out the first `skip` lines, comments and ruled lines. Stops once `enough` rows agree.
SampleRows sample_rows(RecordReader& records, const std::string& path, const CsvOptions& options,
                       uint64_t skip, size_t enough);
// The run with the most values. Numbers and times count for more than words.
std::span<const SampleRow> longest_run(const SampleRows& rows);

// Such as "# note" and a code fence, but not "#ff0000".
bool is_remark(std::string_view record);
// Such as "-----+---".
bool is_ruled_line(std::string_view record);
Extent extent_in(std::string_view record, std::string_view field);

}  // namespace asofdb
