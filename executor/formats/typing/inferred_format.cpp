#include "executor/formats/typing/inferred_format.h"

#include <algorithm>

#include "executor/formats/records/chunk_source.h"
#include "executor/formats/typing/type_choice.h"

namespace asofdb {
namespace {

// Whether a column that is read as text is largely numbers, amounts with units or oddly spelled
// times, and so was probably not meant as text.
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
                              const ChunkerMaker& make_chunker, const FileProfiler& profiler) {
  return search_.add_file(file, survey, *make_chunker(TypeSearch::chunk_bytes, nullptr), profiler);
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
  const std::vector<ColumnProfile> profiles = search_.take_profiles(columns.size());
  cautions_.resize(columns.size());
  const TypeChooser chooser(profiles, typing_, separator_);
  for (size_t i = 0; i < columns.size(); ++i) {
    const ColumnProfile& profile = profiles[i];
    ColumnReading& reading = readings_.emplace_back(chooser.choose(profile, columns[i].name));
    reading.is_from_all_rows = search_.has_seen_all();
    columns[i].type = reading.type;
    if (!reading.type.is(TypeId::Text) || reading.is_declared || typing_.all_text) continue;
    if (!passes_for_numbers(profile)) continue;
    cautions_[i] =
        SqlError(SqlState::SuccessfulCompletion, "column \"{}\" is text, since it holds \"{}\"",
                 reading.name, profile.stray->value)
            .with_context(profile.stray->place);
  }
}

void InferredFormat::report(const SqlError& notice) const {
  if (notify) notify(notice);
}

}  // namespace asofdb
