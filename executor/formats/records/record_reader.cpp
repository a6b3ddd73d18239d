#include "executor/formats/records/record_reader.h"

#include <algorithm>
#include <charconv>

#include "common/types/ascii.h"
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

RecordReader::RecordReader(std::string_view text, uint64_t first_line, LineEnd line_end,
                           Dialect dialect, MemoryPool* pool)
    : text_(text),
      dialect_(dialect),
      line_end_(line_end),
      line_(first_line),
      finder_(text_, special_bytes(dialect), pool),
      is_valid_utf8_(is_valid_utf8(text_)),
      unescaped_(pool) {}

bool RecordReader::next() {
  if (position_ == text_.size()) return false;
  record_begin_ = record_end_ = position_;
  spans_lines_ = false;
  size_t count = 0;
  size_t end = position_;
  ByteFinder::Cursor specials = finder_.from(position_);
  const std::string_view text = text_;
  const char delimiter = dialect_.delimiter;
  for (size_t begin = position_;; begin = end + 1) {
    if (count == fields_.size()) fields_.emplace_back();
    TextField& field = fields_[count];
    if (count < max_fields) ++count;
    end = specials.next();
    const std::string_view plain(text.data() + begin, end - begin);
    field = {plain, plain};
    if (end < text.size() && text[end] == delimiter) continue;
    if (ends_field(end)) break;
    end = dialect_.style == Dialect::Style::CopyText ? read_escaped(begin, field)
                                                     : read_quoted(begin, end, field);
    field.raw = {text.data() + begin, end - begin};
    if (end == text.size() || text[end] != delimiter) break;
    specials = finder_.from(end + 1);
  }
  field_count_ = count;
  if (dialect_.alignment != Dialect::Alignment::None) join_aligned_fields();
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

void RecordReader::throw_unterminated() {
  record_end_ = text_.size();
  if (!is_valid_utf8_) check_utf8(record());
  throw SqlError(SqlState::BadCopyFileFormat, "unterminated CSV quoted field");
}

// From just after an opening quote to just after the closing one.
size_t RecordReader::copy_quoted_part(size_t position, char*& out) {
  while (true) {
    size_t special = finder_.find(position);
    if (special == text_.size()) throw_unterminated();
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

// Nothing if the opening quote is ordinary text.
std::optional<size_t> RecordReader::find_closing_quote(size_t opening, bool& has_escapes) {
  bool spans_lines = false;
  for (size_t at = finder_.find(opening + 1); at < text_.size(); at = finder_.find(at + 1)) {
    if (dialect_.escapes_next(text_, at)) {
      has_escapes = true;
      ++at;
    } else if (text_[at] == dialect_.quote) {
      if (spans_lines && !dialect_.ends_field_after(text_, at)) return std::nullopt;
      spans_lines_ |= spans_lines;
      return at;
    } else {
      spans_lines |= text_[at] == '\n' || text_[at] == '\r';
    }
  }
  // On a last line with no end, the file has probably been cut short.
  if (!spans_lines) throw_unterminated();
  return std::nullopt;
}

// Quotes that do not enclose the whole field, as in 5" disk or "Weird" Al, are part of it.
size_t RecordReader::read_everyday(size_t begin, size_t special, TextField& field) {
  bool has_escapes = false;
  const std::optional<size_t> closing = dialect_.opens_quotes(text_, special)
                                            ? find_closing_quote(special, has_escapes)
                                            : std::nullopt;
  size_t end = finder_.find(closing.value_or(special) + 1);
  while (!ends_field(end)) end = finder_.find(end + 1);
  if (!closing || !dialect_.ends_field_after(text_, *closing)) {
    field.text = text_.substr(begin, end - begin);
  } else if (has_escapes) {
    char* const start = unescaped_at(begin);
    char* out = start;
    copy_quoted_part(special + 1, out);
    field.text = {start, out};
  } else {
    field.text = text_.substr(special + 1, *closing - special - 1);
  }
  return end;
}

void RecordReader::join_aligned_fields() {
  size_t count = 0;
  for (const TextField field : fields()) {
    if (field.raw.empty()) continue;
    TextField& last = fields_[count == 0 ? 0 : count - 1];
    const bool is_time = field.raw.find(':') <= 2 && ascii::is_digit(field.raw[0]);
    const bool may_join = dialect_.alignment == Dialect::Alignment::Always ||
                          (dialect_.alignment == Dialect::Alignment::BeforeTimes && is_time);
    if (count > 0 && may_join && last.raw.end() + 1 == field.raw.begin() && last.is_verbatim() &&
        field.is_verbatim()) {
      last.text = last.raw = {last.raw.begin(), field.raw.end()};
    } else {
      fields_[count++] = field;
    }
  }
  field_count_ = std::max<size_t>(count, 1);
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
