#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/error.h"
#include "executor/formats/charset.h"
#include "functions/set_function.h"

namespace asofdb {

struct FileCodec;

enum class CopyDirection : uint8_t { From, To };
enum class CopyFormat : uint8_t { Text, Csv, Binary, Parquet };
enum class CopyHeader : uint8_t { None, Present, Match };
enum class ParquetCompression : uint8_t { None, Snappy, Gzip, Zstd };
// What to do with a timestamp in a file that has digits below the microsecond.
enum class Nanoseconds : uint8_t { Refuse, Truncate, Bigint };

// One option as the grammar gives it, for either spelling of COPY.
struct CopyOption {
  std::string name;
  // Numbers and booleans as text. Nothing for a bare name, a list or a star.
  std::optional<std::string> value;
  std::optional<std::vector<std::string>> column_names;
  bool is_star = false;
  SourceOffset offset = no_offset;
};

// Which columns come from a file's path.
struct PathOptions {
  // Whether every key=value folder does, or none. By default, those that a listing has found.
  std::optional<bool> hive_partitioning;
  // The column for the path itself, or empty.
  std::string filename_column;
};

struct CopyOptions {
  CopyFormat format = CopyFormat::Text;
  char delimiter = '\t';
  char quote = '"';
  char escape = '"';
  std::string null_text = "\\N";
  CopyHeader header = CopyHeader::None;
  Charset encoding;
  ParquetCompression compression = ParquetCompression::Snappy;
  // For the other formats, if it is not left to the file's name. Null for none.
  std::optional<const FileCodec*> file_codec;
  Nanoseconds nanoseconds = Nanoseconds::Refuse;
  PathOptions paths;
  // ON_ERROR ignore, and LOG_VERBOSITY verbose.
  bool skips_bad_rows = false;
  bool logs_skipped_rows = false;
  // Positions among the copied columns, outermost folder first.
  std::vector<size_t> partition_by;
  bool overwrite = false;
  // For the server's own CSV files: a row that equals the header has its text quoted, or
  // read_csv would skip it. Clients get PostgreSQL's bytes.
  bool quotes_header_rows = false;
  // One flag for each copied column.
  std::vector<bool> force_quote;
  std::vector<bool> force_not_null;
  std::vector<bool> force_null;

  // The format code of CopyInResponse and CopyOutResponse.
  bool is_binary() const { return format == CopyFormat::Binary || format == CopyFormat::Parquet; }
};

// Fills in the format's defaults, and throws PostgreSQL's errors for options that are unknown,
// repeated or at odds. `columns` are those being copied.
CopyOptions parse_copy_options(std::span<const CopyOption> options, CopyDirection direction,
                               std::span<const NamedType> columns);

}  // namespace asofdb
