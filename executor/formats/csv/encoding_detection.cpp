#include "executor/formats/csv/encoding_detection.h"

#include <algorithm>

#include "executor/formats/input_file.h"
#include "executor/formats/records/record_reader.h"

namespace asofdb {
namespace {

void refuse_other_formats(const std::string& path, std::string_view start) {
  struct Format {
    std::string_view signature;
    const char* name;
    const char* hint;
  };
  constexpr Format formats[] = {
      {"PAR1\x15", "a Parquet file", "Use read_parquet."},
      {"PK\x03\x04", "a workbook or zip archive", "Save or extract it as CSV."},
      {"\xd0\xcf\x11\xe0", "a workbook", "Save it as CSV."},
      {"\x28\xb5\x2f\xfd", "compressed with zstd", "Decompress it, or use gzip."},
      {"\xfd\x37zXZ", "compressed with xz", "Decompress it, or use gzip."},
      {"PGCOPY\n\xff", "in COPY's binary format", "Use COPY with FORMAT binary."}};
  for (const Format& format : formats) {
    if (!start.starts_with(format.signature)) continue;
    throw SqlError(SqlState::BadCopyFileFormat, "file \"{}\" is {}, not CSV", path, format.name)
        .with_hint(format.hint);
  }
}

// In UTF-16, every other byte of separators, digits and Latin letters is zero.
std::optional<TextEncoding> unmarked_utf16(std::string_view start) {
  start = start.substr(0, 1024);
  size_t zeros[2] = {};
  for (size_t i = 0; i < start.size(); ++i) zeros[i % 2] += start[i] == 0 ? 1 : 0;
  const auto [fewer, more] = std::minmax(zeros[0], zeros[1]);
  if (more * 8 <= start.size() || fewer * 8 > more) return std::nullopt;
  return zeros[0] > zeros[1] ? TextEncoding::Utf16Be : TextEncoding::Utf16Le;
}

bool is_ascii_byte(char c) {
  return static_cast<signed char>(c) >= 0;
}

bool is_all_ascii(std::string_view bytes) {
  char all = 0;
  for (const char c : bytes) all = static_cast<char>(all | c);
  return is_ascii_byte(all);
}

}  // namespace

TextEncoding detect_encoding(const DataFile& file, std::optional<TextEncoding> stated,
                             uint64_t sample_bytes, const Cancellation* cancellation) {
  FileContents contents(file, cancellation);
  std::string_view bytes = contents.next();
  refuse_other_formats(file.path(), bytes);
  if (bytes.starts_with("\xff\xfe")) return TextEncoding::Utf16Le;
  if (bytes.starts_with("\xfe\xff")) return TextEncoding::Utf16Be;
  if (stated) return *stated;
  if (const std::optional<TextEncoding> utf16 = unmarked_utf16(bytes)) return *utf16;
  for (uint64_t seen = 0; is_all_ascii(bytes); bytes = contents.next()) {
    seen += bytes.size();
    if (bytes.empty() || seen / 2 > sample_bytes) return TextEncoding::Utf8;
  }
  // Accented letters in Windows-1252 hardly ever spell a character of UTF-8.
  std::string first(std::ranges::find_if_not(bytes, is_ascii_byte), bytes.end());
  if (first.size() < 4) first += contents.next();
  for (size_t size = 2; size <= 4; ++size) {
    if (is_valid_utf8(first.substr(0, size))) return TextEncoding::Utf8;
  }
  return TextEncoding::Windows1252;
}

}  // namespace asofdb
