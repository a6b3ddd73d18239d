#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "executor/formats/records/byte_finder.h"
#include "executor/formats/records/chunker.h"

namespace asofdb {

struct TextField {
  // With quotes and escapes resolved.
  std::string_view text;
  // As it stands in the file.
  std::string_view raw;

  bool is_verbatim() const { return text.size() == raw.size(); }
};

// Splits a chunk of text or CSV into records and fields, which last as long as the reader and the
// chunk do. Not thread-safe.
class RecordReader {
 public:
  // Further fields are dropped: no table has so many columns.
  static constexpr size_t max_fields = 20000;

  RecordReader(const InputChunk& chunk, Dialect dialect, MemoryPool* pool)
      : RecordReader(chunk.text(), chunk.first_line, chunk.line_end, dialect, pool) {}
  RecordReader(std::string_view text, uint64_t first_line, LineEnd line_end, Dialect dialect,
               MemoryPool* pool);

  // Moves to the next record, if there is one. An empty line has one empty field. Throws 22P04 for
  // broken quoting or line ends, and 22021 for bytes that are not UTF-8.
  bool next();

  std::span<const TextField> fields() const { return {fields_.data(), field_count_}; }
  // Without its line end.
  std::string_view record() const {
    return text_.substr(record_begin_, record_end_ - record_begin_);
  }
  // The line on which the record ends. It is counted only when asked for.
  uint64_t line() const;
  // In the style EverydayCsv, whether a quoted field of the record holds a line end.
  bool spans_lines() const { return spans_lines_; }

 private:
  // These return the end of the field at `begin`.
  size_t read_escaped(size_t begin, TextField& field);
  size_t read_quoted(size_t begin, size_t special, TextField& field);
  size_t read_everyday(size_t begin, size_t special, TextField& field);
  std::optional<size_t> find_closing_quote(size_t opening, bool& has_escapes);
  void join_aligned_fields();
  size_t copy_quoted_part(size_t position, char*& out);
  bool ends_field(size_t position) const {
    if (position == text_.size()) return true;
    const char c = text_[position];
    return c == dialect_.delimiter || c == '\n' || c == '\r';
  }
  [[noreturn]] void throw_unterminated();
  void skip_line_end();
  char* unescaped_at(size_t position);

  std::string_view text_;
  Dialect dialect_;
  LineEnd line_end_;
  mutable uint64_t line_;
  mutable size_t counted_bytes_ = 0;
  ByteFinder finder_;
  bool is_valid_utf8_;
  bool spans_lines_ = false;
  // A field's resolved text goes at the offset that the field has in the chunk.
  PodArray<char> unescaped_;
  std::vector<TextField> fields_;
  size_t field_count_ = 0;
  size_t record_begin_ = 0;
  size_t record_end_ = 0;
  size_t position_ = 0;
};

bool is_valid_utf8(std::string_view text);

// The start of a text that is valid UTF-8, for a message.
std::string excerpt(std::string_view text);

}  // namespace asofdb
