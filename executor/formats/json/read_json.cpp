#include "executor/formats/json/read_json.h"

#include <utility>

#include "common/types/ascii.h"
#include "executor/formats/json/json_records.h"
#include "executor/formats/records/record_reader.h"
#include "executor/formats/records/text_file.h"
#include "executor/formats/typing/inferred_format.h"

namespace asofdb {
namespace {

struct JsonFile {
  std::string path;
  RecordKeys keys;
  // For each key, its column's name and its position among those of all files.
  std::vector<std::string> names;
  std::vector<size_t> positions;
};

// Calls `visit` at each record, and gives errors the record's place.
template <typename Visit>
void for_each_record(JsonRecords& records, const std::string& path, const Visit& visit) {
  try {
    while (records.next_record()) visit();
  } catch (const SqlError& error) {
    if (!error.context().empty()) throw;
    throw error.with_context(place_in_file(path, records.line()));
  }
}

class JsonFormat final : public InferredFormat {
 public:
  JsonFormat(TypingOptions typing, Charset encoding)
      : InferredFormat(std::move(typing)), encoding_(std::move(encoding)) {}

  FileTable describe(const DataFile& file, FileSurvey& survey) override {
    const auto json = std::make_shared<JsonFile>(JsonFile{file.path()});
    const Charset encoding = encoding_of(file, encoding_, survey.cancellation);
    const auto make_chunker = [json, encoding](size_t bytes, MemoryPool* pool) {
      return std::make_unique<Chunker>(make_json_scanner(json->path, pool), encoding, bytes, pool);
    };
    const FileProfiler profiler{
        json->positions,
        [&](const InputChunk& chunk, auto profiles) { return profile(chunk, *json, profiles); },
        [&](const InputChunk& chunk) { add_keys(chunk, *json, survey); }};
    const double rows = sample(file, survey, make_chunker, profiler);
    if (rows == 0) return {};
    return table_of(file, json->names, rows, make_chunker,
                    [this, json](const InputChunk& chunk, auto wanted, QueryContext& query) {
                      return parse(chunk, *json, wanted, query);
                    });
  }

 private:
  // All of a chunk's at once, since a key's column depends on the keys that differ only in case.
  static void add_keys(const InputChunk& chunk, JsonFile& file, FileSurvey& survey) {
    JsonRecords records(chunk, file.keys, nullptr);
    for_each_record(records, file.path, [&] {
      while (records.next_member()) {
        if (!records.position()) file.keys.add(records.key());
        check_column_count(file.path, file.keys.names().size());
      }
    });
    file.names = file.keys.names();
    mend_column_names(file.names);
    file.positions = survey.names.place(file.names);
  }

  std::optional<uint64_t> profile(const InputChunk& chunk, const JsonFile& file,
                                  std::span<ColumnProfile> profiles) const {
    JsonRecords records(chunk, file.keys, nullptr);
    const ColumnProfile::Place place = [&] { return place_in_file(file.path, records.line()); };
    uint64_t count = 0;
    bool has_new_key = false;
    for_each_record(records, file.path, [&] {
      for (++count; !has_new_key && records.next_member();) {
        has_new_key = !records.position();
        if (!has_new_key) profile_value(records.value(), profiles[*records.position()], place);
      }
    });
    return has_new_key ? std::nullopt : std::optional(count);
  }

  void profile_value(const RecordValue& value, ColumnProfile& profile,
                     const ColumnProfile::Place& place) const {
    profile.has_nested_json |= value.kind >= JsonKind::Array;
    const std::string_view text = ascii::trimmed(value.text);
    if (value.kind == JsonKind::Null || profile.has_nested_json || !profile.wants(text.size()) ||
        typing_.is_missing(text)) {
      return;
    }
    using enum ColumnProfile::Form;
    profile.add(text, value.kind == JsonKind::String ? JsonString : JsonLiteral, place);
  }

  std::vector<Batch> parse(const InputChunk& chunk, const JsonFile& file,
                           std::span<const FileScan::Column> wanted, QueryContext& query) const {
    ChunkRows out(*this, wanted, chunk, query);
    std::vector<std::optional<size_t>> columns(file.keys.names().size());
    for (size_t i = 0; i < wanted.size(); ++i) columns[wanted[i].index] = i;
    // The last record that had each column.
    std::vector<uint64_t> seen_in(wanted.size());
    uint64_t record = 0;
    JsonRecords records(chunk, file.keys, &query.memory);
    for_each_record(records, file.path, [&] {
      const uint32_t row = out.rows.add_row();
      for (++record; records.next_member();) {
        if (!records.position()) throw unknown_key(records.key());
        const std::optional<size_t> column = columns[*records.position()];
        if (!column) continue;
        if (std::exchange(seen_in[*column], record) == record) {
          throw SqlError(SqlState::DuplicateColumn, "a record has the key \"{}\" twice",
                         excerpt(file.keys.names()[*records.position()]));
        }
        parse_value(records, file, out.parsers[*column], out.rows.column(*column), row);
      }
      for (size_t i = 0; i < wanted.size(); ++i) {
        if (seen_in[i] != record) out.rows.column(i).set_null(row);
      }
    });
    return out.rows.finish();
  }

  static void parse_value(JsonRecords& records, const JsonFile& file, FieldParser& parser,
                          VectorBuilder& out, uint32_t row) {
    const RecordValue value = records.value();
    if (value.kind == JsonKind::Null) return out.set_null(row);
    const bool is_json = out.type().is(TypeId::Jsonb) || out.type().is(TypeId::Json);
    try {
      parser.parse(is_json ? value.json : value.text, out, row, value.kind == JsonKind::Number);
    } catch (const SqlError& error) {
      throw parser.explained(error, place_in_file(file.path, records.line()), value.text);
    }
  }

  static SqlError unknown_key(std::string_view key) {
    return SqlError(SqlState::BadCopyFileFormat,
                    "key \"{}\" is in none of the records that decide the columns", excerpt(key))
        .with_hint("Add detect_all => true to take the columns from every record.");
  }

  Charset encoding_;
};

}  // namespace

std::unique_ptr<FileFormat> make_json_format(FunctionArguments& arguments) {
  TypingOptions typing = parse_typing_options(arguments);
  typing.decimal = typing.decimal.value_or(DecimalMark::Point);
  return std::make_unique<JsonFormat>(std::move(typing), encoding_option(arguments));
}

}  // namespace asofdb
