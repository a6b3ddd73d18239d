#include "executor/formats/csv/csv_layout.h"

#include <algorithm>
#include <set>
#include <utility>

#include "common/types/ascii.h"
#include "executor/formats/csv/dialect_detection.h"
#include "executor/formats/records/text_file.h"

namespace asofdb {
namespace {

bool is_bracketed(const Cell& cell) {
  return cell.kind == CellKind::Word && (cell.text.starts_with('(') || cell.text.starts_with('['));
}

// Whether the row stretches across the table: it is mostly filled, or reaches the last column, as a
// header with unnamed index columns does. A title has only a few cells at the left.
bool spans(const SampleRow& row, size_t width) {
  return row.filled * 2 > width || row.reach == width;
}

// Whether the row gives units: bracketed words above typed columns, or nothing but dashes.
bool holds_units(const SampleRow& row, const TableShape& shape) {
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (shape.is_typed(i) && is_bracketed(row.cells[i])) return true;
  }
  const auto is_dash = [](const Cell& cell) { return cell.text.empty() || cell.text == "-"; };
  return row.cells.size() > 1 && std::ranges::all_of(row.cells, is_dash);
}

// Whether the row is a sentence or a remark. Commas can split a sentence into as many cells as the
// table has, but unlike delimiters they are followed by a space.
bool is_prose(const SampleRow& row, const SampleRow& data) {
  return (row.cells.size() > 1 && row.cells[1].is_padded && !data.cells.back().is_padded) ||
         row.cells[0].text.ends_with(':') ||
         (row.text.starts_with('#') && row.cells[0].text != "#");
}

// Counts the row's different words. Column names are distinct, while units and group labels repeat.
size_t distinct_names(const SampleRow& row) {
  std::set<std::string_view> names;
  for (const Cell& cell : row.cells) {
    if (cell.kind == CellKind::Word && !is_bracketed(cell)) names.insert(cell.text);
  }
  return names.size() + (row.cells[0].text.empty() ? 1 : 0);
}

// The row's first number, if its numbers count up as 0,1,2 and 2020,2021 do.
std::optional<long> counts_from(const SampleRow& row) {
  std::optional<long> first;
  size_t count = 0;
  for (const Cell& cell : row.cells) {
    if (cell.kind != CellKind::Number) continue;
    std::string_view rest = cell.text;
    const long value = ascii::saturated_number(ascii::take_digits(rest));
    if (!first) first = value;
    if (!rest.empty() || std::abs(value - *first) != static_cast<long>(count++))
      return std::nullopt;
  }
  return count > 1 || row.cells[0].text.empty() ? first : std::nullopt;
}

class TableFinder {
 public:
  TableFinder(CsvLayout& layout, const SampleRows& rows, const CsvOptions& options)
      : layout_(layout), shape_(layout.shape), options_(options), rows_(rows) {}

  void find() {
    const std::span<const SampleRow> run = longest_run(rows_);
    layout_.shape = TableShape::of(run);
    data_ = shape_.lead ? find_typed_rows(run.data() - rows_.data()) : find_text_rows();
    if (options_.header != false) find_header();
    if (!header_) include_rows_above();
    if (!header_ && options_.header.value_or(!shape_.lead || names_positions())) header_ = data_++;
    if (!header_ && !options_.header) refuse_numbered_names();
    if (header_ && !options_.header) refuse_codes_as_names();
    if (header_) refuse_earlier_table();
    if (header_) find_end_of_header();
    fill_layout();
  }

 private:
  size_t width() const { return shape_.kinds.size(); }
  bool is_full(const SampleRow& row) const { return shape_.has_width(row) && spans(row, width()); }

  bool may_be_names(const SampleRow& row) const {
    const bool has_index = row.typed == 0 && row.cells[0].text.empty();
    return is_full(row) && !shape_.leads_alike(row) && (shape_.fit(row).conflicts > 0 || has_index);
  }

  SqlError doubt(const SampleRow& row, std::string_view what, std::string hint) const {
    return SqlError(SqlState::BadCopyFileFormat, "line {} {}", row.first_line, what)
        .with_hint(std::move(hint))
        .with_context(place_in_file(layout_.path, row.first_line));
  }

  SqlError names_or_data(const SampleRow& row) const {
    return doubt(row, "may hold column names or data", "Add header => true or header => false.");
  }

  // Finds the table's first typed row, passing over a preamble (such as a logger's site details)
  // whose rows resemble the table's. A new line of names ends the preamble, if it follows a gap or
  // the preamble's only row. Rows that start with a time are never taken for a preamble.
  size_t find_typed_rows(size_t run) const {
    size_t top = 0;
    for (size_t i = 1; i <= run && shape_.kinds[*shape_.lead] != CellKind::Time; ++i) {
      const SampleRow& row = rows_[i];
      const bool follows_one_row = i > 1 && rows_[i - 2].typed == 0 &&
                                   shape_.fit(row).conflicts > 2 && distinct_names(row) == width();
      const bool is_apart = row.follows_gap || follows_one_row || !shape_.has_width(rows_[i - 1]) ||
                            is_prose(rows_[i - 1], rows_.back());
      if (!is_apart || row.typed > 0 || !may_be_names(row)) continue;
      const bool is_new = &*std::ranges::find(rows_, row.text, &SampleRow::text) == &row;
      if (is_new) top = i;
    }
    size_t first = options_.skip ? 0 : top;
    for (; first + 1 < rows_.size(); ++first) {
      const SampleRow& row = rows_[first];
      const TableShape::Fit fit = shape_.fit(row);
      const bool is_like = is_full(row) && fit.matches > 0 && fit.conflicts == 0;
      if (first >= run ? shape_.leads_alike(row) || is_like : is_like && !is_remark(row.text))
        break;
    }
    while (first > top && shape_.leads_alike(rows_[first - 1]) &&
           !is_remark(rows_[first - 1].text)) {
      --first;
    }
    return first;
  }

  size_t find_text_rows() const {
    const auto found = std::ranges::find_if(rows_, [this](const SampleRow& row) {
      return is_full(row) && !is_remark(row.text) && !row.cells[0].text.ends_with(':');
    });
    return found == rows_.end() || options_.skip ? 0 : found - rows_.begin();
  }

  // Of the stacked lines above the rows, the one that is most like names.
  void find_header() {
    std::vector<size_t> stack;
    bool ends_in_values = false;
    for (size_t i = data_; shape_.lead && i-- > 0;) {
      if (!stack.empty() && (rows_[i + 1].follows_gap || !shape_.has_width(rows_[i]))) break;
      if (may_be_names(rows_[i])) stack.insert(stack.begin(), i);
      ends_in_values |= !stack.empty() && rows_[i].typed > 0;
      if (ends_in_values && stack[0] != i) break;
      if (stack.empty() && is_uneven_header(i)) {
        header_ = i;
        return;
      }
    }
    if (stack.empty()) return;
    // Above a table of two columns, a block of keys and values has its width too.
    const bool has_keys = width() == 2 && (stack.size() > 2 || ends_in_values) &&
                          shape_.fit(rows_[stack.back()]).conflicts == 2;
    if (has_keys) std::ranges::reverse(stack);
    header_ = std::ranges::max(stack, {}, [this](size_t i) {
      // Of several remarks, the last has the names.
      return std::pair(is_prose(rows_[i], rows_[data_]) ? 0 : distinct_names(rows_[i]),
                       is_remark(rows_[i].text) ? i : 0);
    });
    if (options_.skip && (options_.header || stack[0] == 0) && !has_keys) header_ = 0;
  }

  // Whether row i is a header although its width is not the table's. It is wider if the data rows
  // omit their last fields, and one narrower if R or pandas left the row labels unnamed.
  bool is_uneven_header(size_t i) const {
    const SampleRow& row = rows_[i];
    if (row.typed > 0 || row.filled < row.reach || is_remark(row.text) || i + 1 != data_)
      return false;
    if (i > 0 && may_be_names(rows_[i - 1])) return false;
    const bool is_labelled = row.cells[0].is_quoted || row.text.starts_with(' ');
    return !rows_[data_].follows_gap &&
           (row.reach > shape_.fields ||
            (row.cells.size() + 1 == width() && is_labelled && width() > 2));
  }

  // With no header, a row of the table's width is data. A narrower one may be the names after all.
  void include_rows_above() {
    for (; data_ > 0 && !is_remark(rows_[data_ - 1].text); --data_) {
      const SampleRow& above = rows_[data_ - 1];
      if (rows_[data_].follows_gap && !options_.skip && options_.header != false) return;
      if (shape_.has_width(above)) {
        const bool is_title = !shape_.lead || shape_.fit(above).conflicts > 0;
        if (is_title && options_.header != false && !options_.skip) return;
        continue;
      }
      if (rows_[data_].follows_gap || (!shape_.lead && !spans(above, width()))) return;
      throw doubt(
          above,
          fmt::format("has {} field{}, but the lines below it have {}", above.cells.size(),
                      above.cells.size() == 1 ? "" : "s", width()),
          fmt::format("If it is not part of the table, add skip => {}. If \"{}\" is not the "
                      "separator, give the right one as delimiter => ';'.",
                      above.last_line, layout_.dialect.delimiter));
    }
  }

  // As pandas heads a series, or a frame with no names: ",0" and ",0,1".
  bool names_positions() const {
    const SampleRow& row = rows_[data_];
    return row.cells[0].text.empty() && row.typed + 1 == row.cells.size() &&
           counts_from(row) == 0 && shape_.is_typed(0);
  }

  // As in "country,2020,2021" and "0,1,2". A wrong guess would lose a row, or add one.
  void refuse_numbered_names() const {
    const SampleRow& row = rows_[data_];
    const std::optional<long> first = counts_from(row);
    if (!first || data_ + 1 == rows_.size()) return;
    const std::string& below = rows_[data_ + 1].cells.back().text;
    const bool has_year_below = below.size() == 4 && below >= "1900" && below < "2100";
    const bool has_years = *first >= 1900 && *first < 2100 && !has_year_below;
    const bool has_positions =
        *first == 0 && row.cells.size() > 2 && !counts_from(rows_[data_ + 1]);
    if (!has_years && !has_positions) return;
    throw names_or_data(row);
  }

  // "A12,1.5" above "13,2.5" differs from the rows only by a code.
  void refuse_codes_as_names() const {
    const SampleRow& row = rows_[*header_];
    const auto [matches, conflicts] = shape_.fit(row);
    if (matches == 0 || conflicts == 0) return;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      if (shape_.is_typed(i) && std::ranges::none_of(row.cells[i].text, ascii::is_digit)) return;
    }
    throw names_or_data(row);
  }

  // A logger that gains a column starts a new table, and the old one is no title.
  void refuse_earlier_table() const {
    const SampleRow& header = rows_[*header_];
    bool is_table = shape_.lead && shape_.kinds[*shape_.lead] == CellKind::Time;
    for (const SampleRow& row : std::span(rows_).first(*header_)) {
      is_table |= row.typed == 0 && row.filled > 1 && row.cells[0].text == header.cells[0].text;
      if (!is_table || row.typed < 2 || !shape_.leads_alike(row)) continue;
      throw doubt(
          row,
          fmt::format("is like the rows of the table that starts on line {}", header.first_line),
          fmt::format("Split the file. If only that table is wanted, add skip => {}.",
                      header.first_line - 1));
    }
  }

  // Below stacked names, pandas gives the name of its index a line of its own.
  bool names_index(size_t i) const {
    if (i <= *header_ || i < 2 || rows_[i].reach != 1 || !shape_.has_width(rows_[i])) return false;
    const bool is_unnamed = rows_[*header_].cells[0].text.empty();
    return is_full(rows_[i - 2]) && (is_unnamed || shape_.fit(rows_[i]).conflicts > 0);
  }

  // Whether some data row fits the table's shape as badly as `row` does, not counting repeated
  // header lines.
  bool has_like_below(const SampleRow& row) const {
    const auto above = std::span(rows_).first(data_);
    return std::ranges::any_of(std::span(rows_).subspan(data_), [&](const SampleRow& it) {
      return shape_.has_width(it) && it.filled == row.filled && !is_remark(it.text) &&
             shape_.fit(it).conflicts >= shape_.fit(row).conflicts &&
             std::ranges::count(above, it.text, &SampleRow::text) == 0;
    });
  }

  // Below the names come units and further levels of names, or a first row with odd values.
  void find_end_of_header() {
    for (size_t i = *header_ + 1; i < data_ && !options_.header_rows; ++i) {
      const SampleRow& row = rows_[i];
      if (is_remark(row.text) || names_index(i) || holds_units(row, shape_)) continue;
      bool replaces_time = false;
      bool has_text = false;
      for (size_t j = 0; j < std::min(row.cells.size(), width()); ++j) {
        if (row.cells[j].kind != CellKind::Word) continue;
        replaces_time |= shape_.kinds[j] == CellKind::Time;
        has_text |= !shape_.is_typed(j);
      }
      const auto [matches, conflicts] = shape_.fit(row);
      const bool is_sure =
          replaces_time || (!has_text && (conflicts > 1 || row.cells[0].kind == CellKind::Blank));
      if (conflicts <= matches || width() == 1 || (!is_sure && conflicts == 1) ||
          (!replaces_time && has_like_below(row))) {
        data_ = i;
      } else if (!is_sure) {
        throw doubt(row, "has words where the lines below it have numbers",
                    fmt::format("If it holds units, add header_rows => {}; if it holds the column "
                                "names, skip => {}; if it is data, header_rows => 1.",
                                row.last_line - rows_[*header_].last_line + 1, row.first_line - 1));
      }
    }
  }

  void read_names() {
    const SampleRow& header = rows_[*header_];
    std::vector<std::string>& names = layout_.names;
    if (header.cells.size() < width()) names.emplace_back();
    for (const Cell& cell : header.cells) {
      names.push_back(cell.text);
      if (layout_.dialect.alignment == Dialect::Alignment::None) continue;
      layout_.extents.push_back(extent_in(header.text, cell.raw));
    }
    if (names[0].starts_with("# ") && names.size() > 1) names[0].erase(0, 2);
    if (names_index(data_ - 1)) names[0] = rows_[data_ - 1].cells[0].text;
    layout_.header_line = header.last_line;
    // Blank lines below the header are rows if the table has one column.
    layout_.first_data_line = options_.header_rows ? header.last_line + *options_.header_rows
                                                   : rows_[data_ - 1].last_line + 1;
  }

  void fill_layout() {
    // A separator at the end of each line makes no column.
    size_t columns = header_ ? std::max(width(), rows_[*header_].reach) : width();
    for (const SampleRow& row : std::span(rows_).subspan(data_)) {
      const bool counts = shape_.has_width(row) || (options_.null_padding && !header_);
      if (counts) columns = std::max(columns, row.reach);
      layout_.quotes_all = (layout_.quotes_all || &row == &rows_[data_]) &&
                           (!counts || std::ranges::all_of(row.cells, &Cell::is_quoted));
    }
    if (header_) {
      read_names();
      columns = std::min(columns, layout_.names.size());
      layout_.quotes_all &= rows_[*header_].cells[0].is_quoted;
    } else {
      layout_.first_data_line = rows_[data_].first_line;
    }
    check_column_count(layout_.path, columns);
    layout_.names.resize(columns);
    mend_column_names(layout_.names);
    // Text may have blanks of its own, but names, numbers and times have none.
    for (size_t i = header_.value_or(data_); i < std::min(data_ + 1, rows_.size()); ++i) {
      for (const Cell& cell : rows_[i].cells) {
        layout_.trims |= cell.is_padded && (i == header_ || cell.is_typed());
      }
    }
    layout_.trims = options_.trim.value_or(layout_.trims);
    for (size_t i = 0; i < data_ && (shape_.lead || columns > 1); ++i) {
      const SampleRow& row = rows_[i];
      const bool is_unlike = !shape_.has_width(row) || shape_.fit(row).conflicts > 0;
      if (row.last_line < layout_.first_data_line && (is_unlike || i == header_)) {
        layout_.heading.emplace_back(row.text);
      }
    }
    std::ranges::sort(layout_.heading);
  }

  CsvLayout& layout_;
  const TableShape& shape_;
  const CsvOptions& options_;
  const SampleRows& rows_;
  // Positions in rows_.
  std::optional<size_t> header_;
  size_t data_ = 0;
};

}  // namespace

CsvLayout detect_layout(std::string path, std::string_view start, uint64_t first_line,
                        const CsvOptions& options) {
  const DialectSample sample = detect_dialect(path, start, first_line, options);
  CsvLayout layout{std::move(path), sample.dialect};
  if (!sample.rows.empty()) TableFinder(layout, sample.rows, options).find();
  return layout;
}

}  // namespace asofdb
