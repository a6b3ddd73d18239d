#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "executor/formats/file_format.h"
#include "executor/formats/records/chunker.h"
#include "executor/formats/records/parsed_rows.h"
#include "executor/formats/typing/field_parser.h"
#include "executor/formats/typing/type_search.h"

namespace asofdb {

// A text format whose column types are inferred from the first rows of all its files together.
class InferredFormat : public FileFormat {
 public:
  // Throws 22023 where the values leave the decimal mark or the order of a date in doubt.
  void settle_types(std::span<NamedType> columns) final;

 protected:
  // The parsers of a scan's columns, and the rows that they make of one chunk.
  struct ChunkRows {
    ChunkRows(const InferredFormat& format, std::span<const FileScan::Column> wanted,
              const InputChunk& chunk, QueryContext& query);

    Settings settings;
    std::vector<NamedType> columns;
    std::vector<FieldParser> parsers;
    ParsedRows rows;
  };
  using ChunkerMaker = std::function<std::unique_ptr<Chunker>(size_t bytes, MemoryPool*)>;
  using ChunkReader = std::function<std::vector<Batch>(
      const InputChunk&, std::span<const FileScan::Column> wanted, QueryContext&)>;

  explicit InferredFormat(TypingOptions options) : typing_(std::move(options)) {}

  // Blocks. Profiles the file's first chunks, and estimates its rows.
  double sample(const DataFile& file, const FileSurvey& survey, const ChunkerMaker& make_chunker,
                const FileProfiler& profiler);
  // A table whose types are left to settle_types.
  FileTable table_of(const DataFile& file, std::span<const std::string> names, double rows,
                     ChunkerMaker make_chunker, ChunkReader read) const;
  // Thread-safe.
  void report(const SqlError& notice) const;

  const TypingOptions typing_;
  // Between the fields of a row. It hints at the decimal mark.
  char separator_ = ',';

 private:
  TypeSearch search_{typing_};
  std::vector<ColumnReading> readings_;
  // For each column, what to tell a query that reads it.
  std::vector<std::optional<SqlError>> cautions_;
};

}  // namespace asofdb
