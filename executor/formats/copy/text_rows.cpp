#include "executor/formats/copy/text_rows.h"

#include "common/types/ascii.h"
#include "common/types/text_form.h"
#include "executor/formats/copy/hints.h"
#include "executor/formats/copy/nanosecond_rule.h"
#include "executor/formats/records/chunk_source.h"
#include "executor/formats/records/parsed_rows.h"
#include "executor/formats/records/record_reader.h"

namespace asofdb {
namespace {

class TextRowParser {
 public:
  TextRowParser(const Chunk& chunk, const CopyTarget& target, QueryContext& query)
      : chunk_(chunk),
        target_(target),
        options_(target.options),
        settings_(query.settings()),
        records_(chunk, dialect_of(options_), &query.memory),
        rows_(target.columns, chunk.max_records, query.batch_rows()) {
    for (size_t i = 0; i < target.columns.size(); ++i) {
      const Type type = target.columns[i].type;
      const bool is_csv = options_.format == CopyFormat::Csv;
      columns_.push_back({is_csv ? csv_field_parser(type, options_.nanoseconds) : text_parser(type),
                          options_.force_not_null[i], options_.force_null[i]});
    }
  }

  std::vector<Batch> parse() {
    try {
      if (chunk_.first_line == 1 && options_.header != CopyHeader::None) read_header();
      while (records_.next()) add_row();
    } catch (const SqlError& error) {
      throw explained(error);
    }
    return rows_.finish();
  }

 private:
  struct Column {
    TextParser parse;
    bool force_not_null;
    bool force_null;
  };

  void read_header() {
    if (!records_.next() || options_.header != CopyHeader::Match) return;
    const std::span<const TextField> fields = records_.fields();
    if (fields.size() != columns_.size()) {
      throw SqlError(SqlState::BadCopyFileFormat,
                     "wrong number of fields in header line: got {}, expected {}", fields.size(),
                     columns_.size());
    }
    for (size_t i = 0; i < fields.size(); ++i) {
      const bool is_null = fields[i].raw == options_.null_text;
      if (!is_null && fields[i].text == target_.columns[i].name) continue;
      throw SqlError(SqlState::BadCopyFileFormat,
                     "column name mismatch in header line field {}: got {}, expected \"{}\"", i + 1,
                     is_null ? fmt::format("null value (\"{}\")", options_.null_text)
                             : fmt::format("\"{}\"", fields[i].text),
                     target_.columns[i].name);
    }
  }

  void add_row() {
    const std::span<const TextField> fields = records_.fields();
    if (fields.size() > columns_.size() && !records_.record().empty()) {
      throw SqlError(SqlState::BadCopyFileFormat, "extra data after last expected column");
    }
    const uint32_t row = rows_.add_row();
    const std::string_view null_text = options_.null_text;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (i == fields.size()) {
        throw SqlError(SqlState::BadCopyFileFormat, "missing data for column \"{}\"",
                       target_.columns[i].name);
      }
      const Column& column = columns_[i];
      const TextField& field = fields[i];
      if (field.raw == null_text ? !column.force_not_null
                                 : column.force_null && field.text == null_text) {
        rows_.column(i).set_null(row);
        continue;
      }
      parsing_column_ = i;
      column.parse(field.text, settings_, rows_.column(i), row);
      parsing_column_.reset();
    }
  }

  SqlError explained(const SqlError& error) const {
    const uint64_t line = records_.line();
    const std::string_view record = records_.record();
    std::string context = fmt::format("COPY {}, line {}", target_.table_name, line);
    std::string hint;
    if (parsing_column_) {
      const NamedType& column = target_.columns[*parsing_column_];
      const std::string_view value = records_.fields()[*parsing_column_].text;
      context += fmt::format(", column {}: \"{}\"", column.name, excerpt(value));
      hint = hint_for_value(target_, {line, record}, column.type, value);
    } else if (error.state() == SqlState::CharacterNotInRepertoire) {
      if (!is_valid_utf8(record)) hint = hint_for_bytes(record);
    } else {
      if (is_valid_utf8(record)) context += fmt::format(": \"{}\"", excerpt(record));
      if (error.hint().empty()) hint = hint_for_record(target_, {line, record});
    }
    const SqlError located = error.with_context(std::move(context));
    return hint.empty() ? located : located.with_hint(std::move(hint));
  }

  const Chunk& chunk_;
  const CopyTarget& target_;
  const CopyOptions& options_;
  const Settings& settings_;
  RecordReader records_;
  ParsedRows rows_;
  std::vector<Column> columns_;
  std::optional<size_t> parsing_column_;
};

}  // namespace

Dialect dialect_of(const CopyOptions& options) {
  return {options.format == CopyFormat::Csv ? Dialect::Style::CopyCsv : Dialect::Style::CopyText,
          options.delimiter, options.quote, options.escape};
}

std::vector<std::string> read_header(const DataFile& file, const CopyOptions& options,
                                     const Cancellation* cancellation) {
  const Dialect dialect = dialect_of(options);
  FileContents contents(file, cancellation);
  Chunker chunker(make_line_scanner(dialect, nullptr), options.encoding, 1, nullptr);
  const std::optional<Chunk> chunk = read_chunk(contents, chunker);
  if (!chunk) return {};
  RecordReader records(*chunk, dialect, nullptr);
  if (!records.next()) return {};
  std::vector<std::string> names;
  for (const TextField& field : records.fields()) names.emplace_back(ascii::trimmed(field.text));
  return names;
}

std::vector<Batch> parse_text_rows(const Chunk& chunk, const CopyTarget& target,
                                   QueryContext& query) {
  return TextRowParser(chunk, target, query).parse();
}

}  // namespace asofdb
