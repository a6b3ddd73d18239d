#include "executor/formats/csv/read_csv.h"

#include "common/types/ascii.h"
#include "executor/formats/csv/table_rows.h"
#include "executor/formats/records/chunk_source.h"
#include "executor/formats/records/text_file.h"
#include "executor/formats/typing/inferred_format.h"

namespace asofdb {
namespace {

constexpr size_t layout_sample_bytes = size_t{128} << 10;

void refuse_json(const std::string& path, std::string_view text) {
  for (const char expected : {'[', '{', '"'}) {
    ascii::take_while(text, ascii::is_space);
    if (!ascii::take(text, expected) && expected != '[') return;
  }
  throw SqlError(SqlState::BadCopyFileFormat, "file \"{}\" is JSON, not CSV", path)
      .with_hint("Use read_json.");
}

class CsvFormat final : public InferredFormat {
 public:
  CsvFormat(CsvOptions options, TypingOptions typing, Charset encoding)
      : InferredFormat(std::move(typing)),
        options_(std::move(options)),
        encoding_(std::move(encoding)) {}

  FileTable describe(const DataFile& file, FileSurvey& survey) override {
    const Charset encoding = encoding_of(file, encoding_, survey.cancellation);
    const auto layout = std::make_shared<CsvLayout>(find_layout(file, encoding, survey));
    if (layout->names.empty()) return {};
    // Of the pieces that a file was split into, only the first has the header.
    if (layout->header_line == 0 && layout->names.size() == last_names_.size())
      layout->names = last_names_;
    if (last_names_.empty()) separator_ = layout->dialect.delimiter;
    last_names_ = layout->names;
    const std::vector<size_t> positions = survey.names.place(layout->names);
    const auto make_chunker = [dialect = layout->dialect, encoding](size_t bytes,
                                                                    MemoryPool* pool) {
      return std::make_unique<Chunker>(make_line_scanner(dialect, pool), encoding, bytes, pool);
    };
    const auto profile_chunk = [&](const InputChunk& chunk, std::span<ColumnProfile> profiles) {
      return profile(chunk, *layout, profiles);
    };
    const double rows = sample(file, survey, make_chunker, {positions, profile_chunk, {}});
    return table_of(file, layout->names, rows, make_chunker,
                    [this, layout](const InputChunk& chunk, auto wanted, QueryContext& query) {
                      return parse(chunk, *layout, wanted, query);
                    });
  }

 private:
  // From the chunk in which the table starts and the next, as the first may hold little of it.
  CsvLayout find_layout(const DataFile& file, const Charset& encoding,
                        const FileSurvey& survey) const {
    FileContents contents(file, survey.cancellation);
    const char quote = options_.quote.value_or('"');
    const Dialect dialect{.delimiter = options_.delimiter.value_or(','),
                          .quote = quote,
                          .escape = options_.escape.value_or(quote)};
    Chunker chunker(make_line_scanner(dialect, nullptr), encoding, layout_sample_bytes, nullptr);
    InputChunk start;
    while (std::optional<InputChunk> chunk = read_chunk(contents, chunker)) {
      const bool has_begun = !ascii::trimmed(start.text()).empty();
      if (has_begun && chunk->first_line > options_.skip.value_or(0) + 1) {
        start.bytes.append(chunk->bytes);
        break;
      }
      start = std::move(*chunk);
      if (!options_.delimiter && start.first_line == 1) refuse_json(file.path(), start.text());
    }
    // End the sample with a newline. Otherwise a quote left open by a wrong candidate delimiter
    // would be reported as a truncated file.
    start.bytes.push_back('\n');
    return detect_layout(file.path(), start.text(), start.first_line, options_);
  }

  uint64_t profile(const InputChunk& chunk, const CsvLayout& layout,
                   std::span<ColumnProfile> profiles) const {
    TableRows rows(chunk, layout, options_, nullptr);
    const ColumnProfile::Place place = [&rows] { return rows.place(); };
    uint64_t count = 0;
    for (; rows.next(); ++count) {
      for (size_t field = 0; field < profiles.size(); ++field) {
        ColumnProfile& profile = profiles[field];
        if (!profile.wants(rows.raw_size(field))) continue;
        const std::string_view value = ascii::trimmed(rows.text(field).value_or(""));
        if (!typing_.is_missing(value)) profile.add(value, ColumnProfile::Form::Field, place);
      }
    }
    return count;
  }

  std::vector<Batch> parse(const InputChunk& chunk, const CsvLayout& layout,
                           std::span<const FileScan::Column> wanted, QueryContext& query) const {
    ChunkRows out(*this, wanted, chunk, query);
    TableRows rows(chunk, layout, options_, &query.memory);
    while (rows.next()) {
      const uint32_t row = out.rows.add_row();
      for (size_t i = 0; i < wanted.size(); ++i) {
        const std::optional<std::string_view> text = rows.text(wanted[i].index);
        if (!text) {
          out.rows.column(i).set_null(row);
          continue;
        }
        try {
          out.parsers[i].parse(*text, out.rows.column(i), row);
        } catch (const SqlError& error) {
          throw out.parsers[i].explained(error, rows.place(), *text);
        }
      }
    }
    if (const std::optional<SqlError> notice = rows.notice()) report(*notice);
    return out.rows.finish();
  }

  CsvOptions options_;
  Charset encoding_;
  std::vector<std::string> last_names_;
};

}  // namespace

std::unique_ptr<FileFormat> make_csv_format(FunctionArguments& arguments) {
  CsvOptions options = parse_csv_options(arguments);
  TypingOptions typing = parse_typing_options(arguments);
  typing.knows_missing_marks = !options.null_text;
  return std::make_unique<CsvFormat>(std::move(options), std::move(typing),
                                     encoding_option(arguments));
}

}  // namespace asofdb
