#include "executor/formats/records/record_reader.h"

#include <algorithm>
#include <charconv>

#include "common/types/text_form.h"

namespace asofdb {
namespace {

ByteFinder::Bytes special_bytes(const Dialect& dialect) {
  const bool is_text = dialect.style == Dialect::Style::CopyText;
  return {dialect.delimiter, '\n', '\r', is_text ? '\\' : dialect.quote,
          is_text ? '\\' : dialect.escape};
}

// Reads what follows a backslash in text format, and removes it from `rest`, which is not empty.
char take_escape(std::string_view& rest) {
  const auto take_number = [&](size_t skipped, size_t max_digits, int base, unsigned& value) {
    const std::string_view digits = rest.substr(skipped, max_digits);
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
    if (error == std::errc()) rest.remove_prefix(end - rest.data());
    return error == std::errc();
  };
  unsigned value = 0;
  if (take_number(0, 3, 8, value) || (rest[0] == 'x' && take_number(1, 2, 16, value))) {
    return static_cast<char>(value);
  }
  const char letter = rest[0];
  rest.remove_prefix(1);
  if (letter == '.') throw SqlError(SqlState::BadCopyFileFormat, "end-of-copy marker corrupt");
  const size_t control = std::string_view("bfnrtv").find(letter);
  return control == std::string_view::npos ? letter : "\b\f\n\r\t\v"[control];
}

SqlError stray_line_end(char byte, Dialect::Style style) {
  const char* name = byte == '\r' ? "carriage return" : "newline";
  const bool is_text = style == Dialect::Style::CopyText;
  const char* remedy = !is_text ? "quoted CSV field" : byte == '\r' ? "\"\\r\"" : "\"\\n\"";
  return SqlError(SqlState::BadCopyFileFormat, "{} {} found in data",
                  is_text ? "literal" : "unquoted", name)
      .with_hint(fmt::format("Use {} to represent {}. All lines must end as the first does.",
                             remedy, name));
}

}  // namespace

RecordReader::RecordReader(const Chunk& chunk, Dialect dialect, MemoryPool* pool)
    : text_(chunk.text()),
      dialect_(dialect),
      line_end_(chunk.line_end),
      line_(chunk.first_line),
      finder_(text_, special_bytes(dialect), pool),
      is_valid_utf8_(is_valid_utf8(text_)),
      unescaped_(pool) {}

bool RecordReader::next() {
  if (position_ == text_.size()) return false;
  record_begin_ = record_end_ = position_;
  size_t count = 0;
  size_t end = position_;
  for (size_t begin = position_;; begin = end + 1) {
    if (count == fields_.size()) fields_.emplace_back();
    TextField& field = fields_[count];
    if (count < max_fields) ++count;
    end = finder_.find(begin);
    if (ends_field(end)) {
      field.raw = field.text = {text_.data() + begin, end - begin};
    } else {
      end = dialect_.style == Dialect::Style::CopyText ? read_escaped(begin, field)
                                                       : read_quoted(begin, end, field);
      field.raw = {text_.data() + begin, end - begin};
    }
    if (end == text_.size() || text_[end] != dialect_.delimiter) break;
  }
  field_count_ = count;
  position_ = record_end_ = end;
  if (!is_valid_utf8_) check_utf8(record());
  skip_line_end();
  return true;
}

void RecordReader::skip_line_end() {
  if (position_ == text_.size()) return;
  const char byte = text_[position_];
  const LineEnd found = line_end_at(text_, position_);
  position_ += found == LineEnd::CrLf ? 2 : 1;
  if (found != line_end_ && line_end_ != LineEnd::Any) {
    throw stray_line_end(line_end_ == LineEnd::Cr ? '\n' : byte, dialect_.style);
  }
}

char* RecordReader::unescaped_at(size_t position) {
  unescaped_.resize(text_.size());
  return unescaped_.data() + position;
}

size_t RecordReader::read_escaped(size_t begin, TextField& field) {
  char* const start = unescaped_at(begin);
  char* out = start;
  bool needs_check = false;
  size_t position = begin;
  while (true) {
    const size_t special = finder_.find(position);
    out = std::copy(text_.data() + position, text_.data() + special, out);
    position = special;
    if (ends_field(position)) break;
    std::string_view rest = text_.substr(position + 1);
    if (!rest.empty()) {
      *out = take_escape(rest);
      needs_check |= static_cast<signed char>(*out++) <= 0;
    }
    position = text_.size() - rest.size();
  }
  field.text = {start, out};
  if (needs_check) check_utf8(field.text);
  return position;
}

// From just after an opening quote to just after the closing one.
size_t RecordReader::copy_quoted_part(size_t position, char*& out) {
  while (true) {
    size_t special = finder_.find(position);
    if (special == text_.size()) {
      // Everyday files are better served by the line on which the quote opens.
      record_end_ = dialect_.style == Dialect::Style::CopyCsv
                        ? text_.size()
                        : std::min(text_.find_first_of("\r\n", record_begin_), text_.size());
      if (!is_valid_utf8_) check_utf8(record());
      throw SqlError(SqlState::BadCopyFileFormat, "unterminated CSV quoted field");
    }
    out = std::copy(text_.data() + position, text_.data() + special, out);
    if (dialect_.escapes_next(text_, special)) {
      ++special;
    } else if (text_[special] == dialect_.quote) {
      return special + 1;
    }
    *out++ = text_[special];
    position = special + 1;
  }
}

// Quotes that do not enclose the whole field, as in 5" disk or "Weird" Al, are part of it.
size_t RecordReader::read_everyday(size_t begin, size_t special, TextField& field) {
  char* const start = unescaped_at(begin);
  char* out = start;
  const bool opens = dialect_.opens_quotes(text_, special);
  const size_t after = opens ? copy_quoted_part(special + 1, out) : special;
  size_t end = finder_.find(after);
  while (!ends_field(end)) end = finder_.find(end + 1);
  const bool is_enclosed = opens && text_.find_first_not_of(' ', after) >= end;
  field.text = is_enclosed ? std::string_view(start, out) : text_.substr(begin, end - begin);
  return end;
}

size_t RecordReader::read_quoted(size_t begin, size_t special, TextField& field) {
  if (dialect_.style == Dialect::Style::EverydayCsv) return read_everyday(begin, special, field);
  char* const start = unescaped_at(begin);
  char* out = start;
  size_t position = begin;
  while (true) {
    out = std::copy(text_.data() + position, text_.data() + special, out);
    if (ends_field(special)) break;
    if (dialect_.opens_quotes(text_, special)) {
      position = copy_quoted_part(special + 1, out);
    } else {
      *out++ = text_[special];
      position = special + 1;
    }
    special = finder_.find(position);
  }
  field.text = {start, out};
  return special;
}

uint64_t RecordReader::line() const {
  for (size_t& i = counted_bytes_; i < record_end_; ++i) {
    const bool is_lone_cr = text_[i] == '\r' && text_.substr(i + 1, 1) != "\n";
    if (text_[i] == '\n' || is_lone_cr) ++line_;
  }
  return line_;
}

bool is_valid_utf8(std::string_view text) {
  try {
    check_utf8(text);
    return true;
  } catch (const SqlError&) {
    return false;
  }
}

std::string excerpt(std::string_view text) {
  size_t size = 100;
  if (text.size() <= size) return std::string(text);
  while (size > 0 && (text[size] & 0xc0) == 0x80) --size;
  return std::string(text.substr(0, size)) + "...";
}

}  // namespace asofdb
