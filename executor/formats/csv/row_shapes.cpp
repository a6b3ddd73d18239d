#include "executor/formats/csv/row_shapes.h"

#include <algorithm>
#include <array>

#include "common/types/ascii.h"
#include "executor/formats/records/text_file.h"
#include "executor/formats/typing/value_spellings.h"

namespace asofdb {

CellKind kind_of(std::string_view text) {
  if (std::ranges::none_of(text, ascii::is_digit)) {
    if (text.empty() || is_missing_mark(text) || is_non_finite(text)) return CellKind::Blank;
    // A column may well be named t or f.
    return is_one_of(text, {"true", "false"}) ? CellKind::Boolean : CellKind::Word;
  }
  std::string plain;
  if (read_number(text, DecimalMark::Point, plain) ||
      read_number(text, DecimalMark::Comma, plain)) {
    return CellKind::Number;
  }
  const bool is_time = read_date_time(text, DateOrder::Dmy) || read_time_of_day(text) ||
                       read_date_time(text, DateOrder::Mdy) ||
                       read_date_time(text, DateOrder::Ymd) || is_duration(text);
  return is_time ? CellKind::Time : CellKind::Word;
}

namespace {

SampleRow sample_row(const RecordReader& records, uint64_t first_line, bool follows_gap) {
  SampleRow row{records.record(), first_line, records.line(), follows_gap};
  for (const TextField& field : records.fields()) {
    // Where spaces separate the fields, the mark before a line of names is no name.
    if (field.raw == "#" && field.raw.data() == row.text.data() && row.text.starts_with("# "))
      continue;
    const std::string_view text = ascii::trimmed(field.text);
    const bool is_padded = ascii::trimmed(field.raw).size() < field.raw.size();
    row.cells.push_back(
        {std::string(text), kind_of(text), !field.is_verbatim(), is_padded, field.raw});
    row.typed += row.cells.back().is_typed() ? 1 : 0;
    if (text.empty()) continue;
    ++row.filled;
    row.reach = row.cells.size();
  }
  return row;
}

bool agree(const SampleRow& a, const SampleRow& b) {
  if (a.cells.size() != b.cells.size() || is_remark(a.text) || is_remark(b.text)) return false;
  int balance = 0;
  for (size_t i = 0; i < a.cells.size(); ++i) {
    const auto [low, high] = std::minmax(a.cells[i].kind, b.cells[i].kind);
    if (low != CellKind::Blank && high != CellKind::Word) balance += low == high ? 1 : -1;
  }
  return balance >= 0;
}

size_t weight_of(const SampleRow& row) {
  if (row.text.starts_with('#') && !row.text.starts_with("#,")) return is_remark(row.text) ? 0 : 1;
  return row.filled * (1 + 4 * row.typed);
}

}  // namespace

TableShape TableShape::of(std::span<const SampleRow> rows) {
  // Skip leading rows with no typed cell: a nearly empty line agrees with any row, and so can have
  // pulled the header into the run.
  const auto first_typed = std::ranges::find_if(rows, &SampleRow::typed);
  if (first_typed != rows.end()) rows = {first_typed, rows.end()};
  TableShape shape{.fields = rows[0].cells.size()};
  for (size_t i = 0; i < std::ranges::max_element(rows, {}, &SampleRow::reach)->reach; ++i) {
    std::array<size_t, 5> counts = {};
    for (const SampleRow& row : rows) ++counts.at(static_cast<size_t>(row.cells[i].kind));
    auto* const typed = std::max_element(counts.begin() + 2, counts.end());
    const bool is_typed = *typed > 0 && *typed >= counts[1];
    shape.kinds.push_back(is_typed ? static_cast<CellKind>(typed - counts.begin())
                                   : CellKind::Word);
    if (is_typed && !shape.lead) shape.lead = i;
  }
  return shape;
}

TableShape::Fit TableShape::fit(const SampleRow& row) const {
  Fit fit;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (!is_typed(i) || row.cells[i].kind == CellKind::Blank) continue;
    ++(row.cells[i].kind == kinds[i] ? fit.matches : fit.conflicts);
  }
  return fit;
}

bool TableShape::has_width(const SampleRow& row) const {
  return row.cells.size() >= kinds.size() && row.reach <= std::max(fields, kinds.size());
}

bool TableShape::leads_alike(const SampleRow& row) const {
  return lead && *lead < row.cells.size() && row.cells[*lead].kind == kinds[*lead];
}

bool next_record(RecordReader& records, const std::string& path) {
  try {
    return records.next();
  } catch (const SqlError& error) {
    throw error.with_context(place_in_file(path, records.line()))
        .with_hint(error.state() == SqlState::CharacterNotInRepertoire
                       ? hint_for_encoding(records.record())
                       : "Close the quote, or add quote => '' if quotes are ordinary text.");
  }
}

SampleRows sample_rows(RecordReader& records, const std::string& path, const CsvOptions& options,
                       uint64_t skip, size_t enough) {
  constexpr size_t max_lead_in = 30;  // times the rows that are enough
  SampleRows rows;
  bool follows_gap = false;
  size_t streak = 0;
  for (uint64_t line = records.line();
       streak < enough && rows.size() / max_lead_in < enough && next_record(records, path);
       line = records.line() + 1) {
    if (line <= skip || options.is_comment(records.record()) || is_ruled_line(records.record())) {
      continue;
    }
    SampleRow row = sample_row(records, line, follows_gap);
    follows_gap = row.filled == 0;
    if (follows_gap) continue;
    // Lines of prose agree too, and there may be many.
    const bool is_tabular = row.typed > 0 || row.filled > 1;
    streak = is_tabular && !rows.empty() && agree(rows.back(), row) ? streak + 1 : 0;
    rows.push_back(std::move(row));
  }
  return rows;
}

std::span<const SampleRow> longest_run(const SampleRows& rows) {
  std::span<const SampleRow> best;
  size_t best_weight = 0;
  for (size_t begin = 0, end = 0, weight = 0; end < rows.size(); ++end) {
    if (end > 0 && !agree(rows[end - 1], rows[end])) {
      begin = end;
      weight = 0;
    }
    // A row directly below a full line of names is likelier to be data, and weighs more.
    const bool has_names = end > 0 && rows[end - 1].typed == 0 && rows[end].typed > 0 &&
                           rows[end - 1].filled == rows[end].cells.size();
    weight += weight_of(rows[end]) * (has_names ? 3 : 1);
    // A lone row, however wide, is only metadata if a header and further rows follow it.
    const bool displaces = best.size() == 1 && has_names && rows[end].filled > 1 &&
                           end + 1 < rows.size() && agree(rows[end], rows[end + 1]);
    if (weight < best_weight && !displaces) continue;
    best = std::span(rows).subspan(begin, end + 1 - begin);
    best_weight = weight;
  }
  return best;
}

bool is_remark(std::string_view record) {
  return record == "#" || record.starts_with("# ") || record.starts_with("##") ||
         record.starts_with("```");
}

bool is_ruled_line(std::string_view record) {
  return record.find_first_not_of("-=_*+|:,; \t") == std::string_view::npos &&
         (record.find("---") != std::string_view::npos ||
          record.find("===") != std::string_view::npos);
}

Extent extent_in(std::string_view record, std::string_view field) {
  const auto characters = [](std::string_view text) {
    return static_cast<size_t>(
        std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }));
  };
  const size_t begin = characters({record.begin(), field.begin()});
  return {begin, begin + characters(field)};
}

}  // namespace asofdb
