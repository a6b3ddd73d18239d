#include "executor/formats/csv/table_rows.h"

#include <algorithm>

#include "common/types/ascii.h"
#include "executor/formats/records/text_file.h"
#include "executor/formats/typing/typing_options.h"

namespace asofdb {
namespace {

constexpr uint64_t max_quoted_lines = 5;

bool is_total(std::string_view label) {
  if (label.ends_with(':')) label.remove_suffix(1);
  return is_one_of(label, {"total", "totals", "subtotal", "grand total", "summe", "gesamt"});
}

// In a column of numbers, a word such as "max" may be a code.
bool labels_summary(std::string_view text, CellKind column) {
  const std::string_view word = text.substr(0, text.find_first_of(" :"));
  if (is_total(text) || is_total(word)) return true;
  return column == CellKind::Time &&
         is_one_of(word, {"sum", "mean", "average", "avg", "min", "max", "count"});
}

// Whether a row at the end of a file is a note on the table, and not a row with odd values.
bool is_note(const SampleRow& row, const TableShape& shape, bool may_be_short) {
  const Cell& first = row.cells[0];
  if (first.kind != CellKind::Word || shape.kinds.size() == 1) return false;
  // A file may have been cut short in the middle of a time.
  if (ascii::is_digit(first.text[0]) && first.text.find(" row") == std::string::npos) return false;
  const bool has_width = shape.has_width(row);
  const bool is_sentence = first.text.find_first_of(" :") != std::string::npos;
  if (shape.is_typed(0)) return row.follows_gap || !has_width || (row.filled == 1 && is_sentence);
  if (row.follows_gap) return row.filled == 1 || (!has_width && !may_be_short);
  return !has_width && !may_be_short && is_sentence && row.filled == 1;
}

}  // namespace

TableRows::TableRows(const InputChunk& chunk, const CsvLayout& layout, const CsvOptions& options,
                     MemoryPool* pool)
    : chunk_(chunk),
      layout_(layout),
      options_(options),
      pool_(pool),
      records_(chunk, layout.dialect, pool),
      is_past_header_(chunk.first_line >= layout.first_data_line) {}

bool TableRows::next() {
  while (next_record(records_, layout_.path)) {
    fields_ = records_.fields();
    const Role found = role();
    follows_gap_ = found != Role::Row && is_blank_from(0);
    if (found == Role::Row) {
      if (fields_.size() != layout_.names.size()) check_width();
      if (records_.spans_lines() && !options_.quote) check_quotes();
      return true;
    }
    if (found == Role::Skipped && ++skipped_ <= max_quoted_lines) {
      skipped_lines_ += fmt::format("{}Line {}: {}", skipped_ > 1 ? "\n" : "", records_.line(),
                                    excerpt(records_.record()));
    }
  }
  return false;
}

TableRows::Role TableRows::role() {
  if (!is_past_header_ && records_.line() < layout_.first_data_line) return role_above_table();
  is_past_header_ = true;
  const std::string_view record = records_.record();
  if (options_.is_comment(record)) return Role::Ignored;
  const std::optional<size_t> lead = layout_.shape.lead;
  const bool leads_with_digit = lead && *lead < fields_.size() && !fields_[*lead].text.empty() &&
                                ascii::is_digit(fields_[*lead].text[0]);
  const bool is_usual = leads_with_digit && fields_.size() == layout_.shape.fields;
  const bool may_be_footer = !is_usual || footer_ || options_.footer_rows ||
                             (chunk_.is_last && *lead > 0 && is_total(fields_[0].text));
  if (chunk_.is_last && may_be_footer && is_in_footer()) {
    return options_.footer_rows || is_blank_from(0) ? Role::Ignored : Role::Skipped;
  }
  if (is_usual) return Role::Row;
  if (is_blank_from(0)) {
    if (options_.keep_blank_rows || layout_.names.size() == 1) return Role::Row;
    has_blank_rows_ |= fields_.size() == layout_.names.size();
    return fields_.size() > 1 ? Role::Skipped : Role::Ignored;
  }
  if (is_annotation()) return Role::Skipped;
  refuse_other_names();
  return Role::Row;
}

// Throws if the record is the header of a second table. If its names were read as missing values,
// the rows below would go into the wrong columns.
void TableRows::refuse_other_names() const {
  const std::optional<size_t> lead = layout_.shape.lead;
  if (!lead || *lead >= fields_.size() || fields_[0].text != layout_.names[0]) return;
  if (kind_of(ascii::trimmed(fields_[*lead].text)) != CellKind::Word) return;
  throw misfit("starts a table with another header",
               fmt::format("Split the file. If only that table is wanted, add skip => {}.",
                           records_.line() - 1));
}

TableRows::Role TableRows::role_above_table() const {
  const uint64_t line = records_.line();
  const bool is_stated = line <= options_.skip.value_or(0) ||
                         options_.is_comment(records_.record()) ||
                         (options_.header_rows && line > layout_.header_line);
  return is_stated || line == layout_.header_line || is_blank_from(0) ? Role::Ignored
                                                                      : Role::Skipped;
}

bool TableRows::is_annotation() const {
  std::string_view record = records_.record();
  if (record.starts_with(utf8_byte_order_mark)) record.remove_prefix(utf8_byte_order_mark.size());
  const TableShape& shape = layout_.shape;
  if (std::ranges::binary_search(layout_.heading, record, std::less())) return true;
  if (layout_.names.size() > 1 && is_ruled_line(record)) return true;
  if (!options_.comment && (record.starts_with('#') || is_remark(record))) {
    return !has_width() || (is_remark(record) && shape.is_typed(0));
  }
  return shape.is_typed(0) && options_.footer_rows != 0 &&
         labels_summary(ascii::trimmed(fields_[0].text), shape.kinds[0]);
}

bool TableRows::is_in_footer() {
  const char* start = records_.record().data();
  if (!footer_ && static_cast<size_t>(chunk_.bytes.end() - start) <= max_footer_bytes)
    find_footer();
  return footer_ && start >= footer_;
}

void TableRows::find_footer() {
  const std::string_view record = records_.record();
  footer_ = chunk_.bytes.end();
  RecordReader rest({record.begin(), footer_}, records_.line() - std::ranges::count(record, '\n'),
                    LineEnd::Any, layout_.dialect, pool_);
  SampleRows rows = sample_rows(rest, layout_.path, options_, 0, SIZE_MAX);
  if (rows.empty()) return;
  rows[0].follows_gap |= follows_gap_;
  size_t end = rows.size();
  if (options_.footer_rows) {
    if (*options_.footer_rows > end && chunk_.first_line > layout_.first_data_line) {
      throw unsupported(fmt::format("a footer of more than {} kB", max_footer_bytes >> 10));
    }
    end -= std::min<size_t>(end, *options_.footer_rows);
  } else {
    // A blank line separates from the table not only the next note but all that follow that.
    for (size_t i = 1; i < end; ++i) {
      rows[i].follows_gap |= rows[i - 1].follows_gap && is_note(rows[i - 1], layout_.shape, false);
    }
    while (end > 0 && is_note(rows[end - 1], layout_.shape, options_.null_padding)) --end;
  }
  if (end < rows.size()) footer_ = rows[end].text.data();
  if (end == 0 || options_.footer_rows || options_.comment || !layout_.shape.lead) return;
  // Refuse a last row labelled as a total: loading it would double every sum, but dropping it is
  // unsafe, as the label may be real data. A label that recurs is a category, and stays.
  const auto has_total = [this](const SampleRow& row) {
    const auto label =
        std::ranges::find_if(row.cells, [](const Cell& it) { return it.kind != CellKind::Blank; });
    return label != row.cells.end() && is_total(label->text) &&
           !layout_.shape.is_typed(label - row.cells.begin());
  };
  const SampleRow& last = rows[end - 1];
  if (!has_total(last) || std::ranges::count_if(rows, has_total) > 1) return;
  throw SqlError(SqlState::BadCopyFileFormat, "line {} looks like a row of totals", last.first_line)
      .with_hint(
          fmt::format("Add footer_rows => {} to leave it out, or footer_rows => {} to keep it.",
                      rows.size() - end + 1, rows.size() - end))
      .with_context(place_in_file(layout_.path, last.first_line));
}

bool TableRows::is_blank_from(size_t field) const {
  return std::ranges::all_of(fields_.subspan(field), [this](const TextField& it) {
    return ascii::trimmed(it.text).empty() && (it.is_verbatim() || layout_.quotes_all);
  });
}

bool TableRows::has_width() const {
  return fields_.size() >= layout_.names.size() && is_blank_from(layout_.names.size());
}

// Where spaces align the columns, only its position shows which one a value belongs to.
bool TableRows::place_under_names() {
  const std::vector<Extent>& names = layout_.extents;
  const std::string_view record = records_.record();
  if (names.size() != layout_.names.size() || fields_.size() > names.size()) return false;
  if (names.size() < 2 ||
      (record.find("  ") == std::string_view::npos && names[1].begin == names[0].end + 1)) {
    return false;
  }
  placed_.assign(names.size(), {});
  for (const TextField& field : fields_) {
    const Extent extent = extent_in(record, field.raw);
    const auto overlaps = [&](Extent name) {
      return name.begin < extent.end && extent.begin < name.end;
    };
    if (std::ranges::count_if(names, overlaps) != 1) return false;
    TextField& place = placed_[std::ranges::find_if(names, overlaps) - names.begin()];
    if (!place.raw.empty()) return false;
    place = field;
  }
  fields_ = placed_;
  return true;
}

void TableRows::check_width() {
  if (has_width() || is_blank_from(0) || place_under_names()) return;
  const bool is_short = fields_.size() < layout_.names.size();
  if (is_short && options_.null_padding) return;
  const std::string_view word = fields_[0].raw.substr(0, fields_[0].raw.find_first_of(" :"));
  std::string hint;
  if (layout_.shape.is_typed(0) && !word.empty() && std::ranges::all_of(word, ascii::is_letter)) {
    hint = fmt::format("If it is a note, add {}.", option_text("comment", word));
  } else if (layout_.dialect.alignment != Dialect::Alignment::None) {
    hint = "Where spaces separate the columns, quote values that hold one, and mark missing ones.";
  } else if (is_short) {
    hint =
        "To fill short rows with NULL, add null_padding => true. To leave out the last lines of "
        "the file, give their number as footer_rows.";
  } else {
    hint = fmt::format(
        "A value that holds \"{}\" must be in quotes. If that is not the separator, "
        "add delimiter => 'character'.",
        layout_.dialect.delimiter);
  }
  throw misfit(fmt::format("has {} field{}, but the table has {}", fields_.size(),
                           fields_.size() == 1 ? "" : "s", layout_.names.size()),
               hint);
}

// Two stray quotes can enclose whole rows, each of which starts and is divided like the first.
void TableRows::check_quotes() const {
  std::string_view rest = records_.record();
  if (layout_.names.size() == 1) return;
  const bool starts_with_digit = ascii::is_digit(rest[0]);
  size_t lines = 0;
  for (; !rest.empty(); ++lines) {
    const std::string_view line =
        ascii::take_while(rest, [](char c) { return c != '\n' && c != '\r'; });
    const auto delimiters =
        static_cast<size_t>(std::ranges::count(line, layout_.dialect.delimiter));
    if (line.empty() || delimiters + 1 != fields_.size() ||
        ascii::is_digit(line[0]) != starts_with_digit)
      return;
    ascii::take(rest, '\r');
    ascii::take(rest, '\n');
  }
  throw misfit(fmt::format("closes a quote that holds {} lines like the table's rows", lines),
               fmt::format("If they are rows, add quote => ''. If they are one value, add {}.",
                           option_text("quote", {&layout_.dialect.quote, 1})));
}

SqlError TableRows::misfit(std::string_view what, std::string hint) const {
  return SqlError(SqlState::BadCopyFileFormat, "line {} {}", records_.line(), what)
      .with_hint(std::move(hint))
      .with_context(fmt::format("{}: \"{}\"", place(), excerpt(records_.record())));
}

std::optional<std::string_view> TableRows::text(size_t field) const {
  if (field >= fields_.size()) return std::nullopt;
  const TextField& found = fields_[field];
  const bool is_bare = found.is_verbatim();
  const std::string_view text = layout_.trims && is_bare ? ascii::trimmed(found.text) : found.text;
  const bool is_null = options_.null_text ? is_bare && text == *options_.null_text
                                          : text.empty() && (is_bare || layout_.quotes_all);
  return is_null ? std::nullopt : std::optional(text);
}

std::string TableRows::place() const {
  return place_in_file(layout_.path, records_.line());
}

std::optional<SqlError> TableRows::notice() const {
  if (skipped_ == 0) return std::nullopt;
  return SqlError(SqlState::SuccessfulCompletion, "skipped {} of file \"{}\" that {} no data",
                  skipped_ == 1 ? "1 line" : fmt::format("{} lines", skipped_), layout_.path,
                  skipped_ == 1 ? "holds" : "hold")
      .with_detail(skipped_lines_ + (skipped_ > max_quoted_lines ? "\n..." : ""))
      .with_hint(has_blank_rows_
                     ? "To read rows with no values as NULLs, add keep_blank_rows => true."
                     : "");
}

}  // namespace asofdb
