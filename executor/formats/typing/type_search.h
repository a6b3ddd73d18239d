#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "executor/formats/file_format.h"
#include "executor/formats/records/chunker.h"
#include "executor/formats/typing/column_profile.h"

namespace asofdb {

// How a format shows the values in one file.
struct FileProfiler {
  // For each of the file's columns, its position among those of all files.
  const std::vector<size_t>& positions;
  // Adds a chunk's values to a profile for each of the file's columns, and counts its rows. Gives
  // nothing if the chunk has a further column. Thread-safe.
  std::function<std::optional<uint64_t>(const InputChunk&, std::span<ColumnProfile>)> profile;
  // Extends `positions` by the columns of such a chunk.
  std::function<void(const InputChunk&)> add_columns;
};

// Profiles the first rows of some files, on all workers. What it finds does not depend on their
// number.
class TypeSearch {
 public:
  static constexpr size_t chunk_bytes = size_t{128} << 10;

  explicit TypeSearch(const TypingOptions& options) : options_(options) {}

  // Blocks. Estimates the file's rows.
  double add_file(const DataFile& file, const FileSurvey& survey, Chunker& chunker,
                  const FileProfiler& profiler);

  bool has_seen_all() const { return has_seen_all_; }
  // For each column of the united files.
  std::vector<ColumnProfile> take_profiles(size_t columns);

 private:
  struct Findings;
  class FileSearch;

  const TypingOptions& options_;
  std::vector<ColumnProfile> profiles_;
  uint64_t searched_bytes_ = 0;
  bool has_seen_all_ = true;
};

}  // namespace asofdb
