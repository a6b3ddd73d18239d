#include "executor/formats/copy/text_rows.h"

#include <algorithm>
#include <utility>

#include "common/types/ascii.h"
#include "common/types/text_form.h"
#include "executor/formats/copy/hints.h"
#include "executor/formats/nanosecond_rule.h"
#include "executor/formats/records/chunk_source.h"
#include "executor/formats/records/parsed_rows.h"
#include "executor/formats/records/record_reader.h"

namespace asofdb {
namespace {

// Class 22 is that of data exceptions.
bool is_bad_value(const SqlError& error) {
  return sql_state_code(error.state()).starts_with("22");
}

class TextRowParser {
 public:
  TextRowParser(const InputChunk& chunk, const CopyTarget& target, const std::string& file,
                QueryContext& query)
      : chunk_(chunk),
        target_(target),
        file_(file),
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
      while (records_.next()) options_.skips_bad_rows ? add_or_skip_row() : add_row();
    } catch (const SqlError& error) {
      throw explained(error);
    }
    return without_skipped(rows_.finish());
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
    const uint32_t row = last_row_ = rows_.add_row();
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

  // As in PostgreSQL, only a value that its type refuses is forgiven.
  void add_or_skip_row() {
    is_skipped_.push_back(false);
    try {
      add_row();
    } catch (const SqlError& error) {
      if (!parsing_column_ || !is_bad_value(error)) throw;
      const size_t bad = *std::exchange(parsing_column_, std::nullopt);
      for (size_t i = bad; i < columns_.size(); ++i) rows_.column(i).set_null(last_row_);
      is_skipped_.back() = true;
      if (options_.logs_skipped_rows) {
        target_.skipped->add(file_, records_.line(), target_.columns[bad].name,
                             excerpt(records_.fields()[bad].text));
      }
    }
  }

  std::vector<Batch> without_skipped(std::vector<Batch> batches) const {
    const int64_t count = std::ranges::count(is_skipped_, true);
    if (count == 0) return batches;
    target_.progress->skipped_rows += count;
    auto is_skipped = is_skipped_.begin();
    for (Batch& batch : batches) {
      std::vector<uint32_t> kept;
      for (uint32_t row = 0; row < batch.size; ++row) {
        if (!*is_skipped++) kept.push_back(row);
      }
      batch = kept.empty() ? Batch{} : batch.take(kept);
    }
    std::erase_if(batches, [](const Batch& batch) { return batch.size == 0; });
    return batches;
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

  const InputChunk& chunk_;
  const CopyTarget& target_;
  const std::string& file_;
  const CopyOptions& options_;
  const Settings& settings_;
  RecordReader records_;
  ParsedRows rows_;
  std::vector<Column> columns_;
  std::optional<size_t> parsing_column_;
  uint32_t last_row_ = 0;
  // For each row, under ON_ERROR ignore.
  std::vector<bool> is_skipped_;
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
  const std::optional<InputChunk> chunk = read_chunk(contents, chunker);
  if (!chunk) return {};
  RecordReader records(*chunk, dialect, nullptr);
  if (!records.next()) return {};
  std::vector<std::string> names;
  for (const TextField& field : records.fields()) names.emplace_back(ascii::trimmed(field.text));
  return names;
}

std::vector<Batch> parse_text_rows(const InputChunk& chunk, const CopyTarget& target,
                                   const std::string& file, QueryContext& query) {
  return TextRowParser(chunk, target, file, query).parse();
}

}  // namespace asofdb
