#include "executor/formats/records/text_file.h"

namespace asofdb {

Charset encoding_option(FunctionArguments& arguments) {
  const auto encoding = Charset::named(arguments.text("encoding").value_or("UTF8"));
  if (encoding) return *encoding;
  throw arguments.bad_value("encoding", "a name that iconv knows, such as windows-1252");
}

Charset encoding_of(const DataFile& file, const Charset& stated, const Cancellation* cancellation) {
  struct Format {
    std::string_view signature;
    const char* name;
    const char* hint;
  };
  constexpr Format formats[] = {
      {"PAR1\x15", "a Parquet file", "Use read_parquet."},
      {"PK\x03\x04", "a workbook or zip archive", "Save or extract it as CSV."},
      {"\xd0\xcf\x11\xe0", "a workbook", "Save it as CSV."},
      {"PGCOPY\n\xff", "in COPY's binary format", "Use COPY with FORMAT binary."}};
  FileContents contents(file, cancellation);
  const std::string_view start = contents.next();
  for (const Format& format : formats) {
    if (!start.starts_with(format.signature)) continue;
    throw SqlError(SqlState::BadCopyFileFormat, "file \"{}\" is {}, not text", file.path(),
                   format.name)
        .with_hint(format.hint);
  }
  return Charset::marked_in(start).value_or(stated);
}

std::string hint_for_encoding(std::string_view record) {
  if (record.find('\0') != std::string_view::npos) {
    return "Text cannot hold a zero byte. If the file is UTF-16, add encoding => 'utf-16le'.";
  }
  return "If the file is not UTF-8, name its encoding, as in encoding => 'windows-1252'.";
}

std::string place_in_file(const std::string& path, uint64_t line) {
  return fmt::format("file \"{}\", line {}", path, line);
}

void check_column_count(const std::string& path, size_t count) {
  constexpr size_t max_file_columns = 1600;
  if (count <= max_file_columns) return;
  throw SqlError(SqlState::TooManyColumns, "file \"{}\" has more than {} columns", path,
                 max_file_columns);
}

}  // namespace asofdb
