#include "executor/formats/typing/inferred_format.h"

#include <algorithm>

#include "executor/formats/records/chunk_source.h"
#include "executor/formats/typing/type_choice.h"

namespace asofdb {
namespace {

// Every value in these is profiled. They are shared among the files, but each gives a chunk.
constexpr uint64_t type_sample_bytes = uint64_t{2} << 20;
// Up to here, in all files together, rows are still searched for what would change a type.
constexpr uint64_t type_search_bytes = uint64_t{64} << 20;
constexpr size_t type_sample_chunk_bytes = size_t{128} << 10;

// Whole numbers among words, numbers with units and oddly spelled times may not be meant as text.
bool passes_for_numbers(const ColumnProfile& profile) {
  const uint64_t count = profile.numbers[0].count + profile.measures;
  const uint64_t weight = profile.numbers[0].has_decimals ? 10 : 2;
  return profile.stray && !profile.has_only_json_strings && count * weight > profile.values;
}

}  // namespace

InferredFormat::ChunkRows::ChunkRows(const InferredFormat& format,
                                     std::span<const FileScan::Column> wanted,
                                     const InputChunk& chunk, QueryContext& query)
    : settings(query.settings()),
      columns(wanted.size()),
      rows(columns, chunk.max_records, query.batch_rows()) {
  settings.date_order = format.typing_.date_order.value_or(settings.date_order);
  for (size_t i = 0; i < wanted.size(); ++i) {
    columns[i].type = wanted[i].type;
    parsers.emplace_back(format.readings_[wanted[i].position], format.typing_, settings);
  }
}

double InferredFormat::sample(const DataFile& file, const FileSurvey& survey,
                              const ChunkerMaker& make_chunker,
                              const std::function<uint64_t(const InputChunk&)>& count_rows) {
  FileContents contents(file, survey.cancellation);
  const std::unique_ptr<Chunker> chunker = make_chunker(type_sample_chunk_bytes, nullptr);
  const uint64_t share = type_sample_bytes / survey.file_count;
  double rows = 0;
  uint64_t bytes = 0;
  while (const std::optional<InputChunk> chunk = read_chunk(contents, *chunker)) {
    for (ColumnProfile& profile : profiles_) {
      profile.review(typing_, bytes > share);
    }
    rows += static_cast<double>(count_rows(*chunk));
    bytes += chunk->bytes.size();
    searched_bytes_ += chunk->bytes.size();
    const bool has_enough = rows > 0 && bytes > share && searched_bytes_ > type_search_bytes;
    if (has_enough && !typing_.detect_all && !chunk->is_last) {
      has_seen_all_ = false;
      return rows / contents.progress();
    }
  }
  return rows;
}

FileTable InferredFormat::table_of(const DataFile& file, std::span<const std::string> names,
                                   double rows, ChunkerMaker make_chunker, ChunkReader read) const {
  FileTable table{.estimated_rows = rows};
  for (const std::string& name : names) table.columns.push_back({name, TypeId::Unknown});
  table.read = [this, file, make_chunker = std::move(make_chunker), read = std::move(read)](
                   const FileScan& scan, QueryContext& query) {
    for (const FileScan::Column& column : scan.columns) {
      if (const std::optional<SqlError>& caution = cautions_[column.position]) report(*caution);
    }
    return feed_from_file(
        file, make_chunker(chunk_bytes_for(query), &query.memory),
        [read, wanted = scan.columns, &query](const InputChunk& chunk) {
          return read(chunk, wanted, query);
        },
        query);
  };
  return table;
}

void InferredFormat::settle_types(std::span<NamedType> columns) {
  for (const NamedType& declared : typing_.types) {
    if (std::ranges::count(columns, declared.name, &NamedType::name) > 0) continue;
    throw SqlError(SqlState::UndefinedColumn, "the file has no column \"{}\"", declared.name);
  }
  profiles_.resize(columns.size());
  cautions_.resize(columns.size());
  const TypeChooser chooser(profiles_, typing_, separator_);
  for (size_t i = 0; i < columns.size(); ++i) {
    const ColumnProfile& profile = profiles_[i];
    ColumnReading& reading = readings_.emplace_back(chooser.choose(profile, columns[i].name));
    reading.is_from_all_rows = has_seen_all_;
    columns[i].type = reading.type;
    if (!reading.type.is(TypeId::Text) || reading.is_declared || typing_.all_text) continue;
    if (!passes_for_numbers(profile)) continue;
    cautions_[i] =
        SqlError(SqlState::SuccessfulCompletion, "column \"{}\" is text, since it holds \"{}\"",
                 reading.name, profile.stray->value)
            .with_context(profile.stray->place);
  }
  profiles_ = {};
}

void InferredFormat::report(const SqlError& notice) const {
  if (notify) notify(notice);
}

}  // namespace asofdb
