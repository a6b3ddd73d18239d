#include "executor/formats/json/record_bounds.h"

#include <algorithm>

#include "common/types/ascii.h"
#include "common/types/nested/json_reader.h"
#include "executor/formats/records/text_file.h"

namespace asofdb {
namespace {

// Whether what comes after text[position] may follow a key or value, or has yet to be read.
bool is_well_followed(std::string_view text, size_t position) {
  while (++position < text.size()) {
    const char c = text[position];
    if (!ascii::is_space(c)) return c == ':' || c == ',' || c == '}' || c == ']';
  }
  return true;
}

// Sets each bit that has an odd number of set bits at or below it.
uint64_t running_parity(uint64_t bits) {
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

class JsonScanner final : public RecordScanner {
 public:
  JsonScanner(std::string path, MemoryPool* pool) : path_(std::move(path)), pool_(pool) {}

  Cut scan(std::string_view bytes, bool at_end) override {
    Cut cut;
    try {
      scan_records(bytes, at_end, cut);
    } catch (const SqlError& error) {
      const uint64_t line = line_ + std::ranges::count(bytes.substr(0, cut.end), '\n');
      throw error.with_context(place_in_file(path_, line));
    }
    cut.lines = ByteFinder(bytes.substr(0, cut.end), '\n', pool_).count();
    line_ += cut.lines;
    return cut;
  }

 private:
  void scan_records(std::string_view bytes, bool at_end, Cut& cut) {
    const RecordBounds bounds(bytes, pool_);
    while (cut.end < bytes.size()) {
      if (bytes[cut.end] != '{') {
        // Files that were joined each have their byte-order mark.
        if (bytes[cut.end] == utf8_byte_order_mark[0] && bytes.size() - cut.end < 3 && !at_end)
          return;
        cut.end += skip_separator(bytes.substr(cut.end));
      } else if (const std::optional<size_t> end = bounds.end_of(cut.end)) {
        cut.end = *end;
        ++cut.records;
      } else if (at_end) {
        throw invalid_json("The file ends inside this record.");
      } else {
        return;
      }
    }
    if (at_end && is_in_array_) throw invalid_json("The file ends inside its array.");
  }

  size_t skip_separator(std::string_view rest) {
    constexpr char record_separator = '\x1e';  // of RFC 7464
    const char c = rest[0];
    if (ascii::is_space(c) || c == ',' || c == record_separator) return 1;
    if (c == (is_in_array_ ? ']' : '[')) {
      is_in_array_ = !is_in_array_;
      return 1;
    }
    if (rest.starts_with(utf8_byte_order_mark)) return utf8_byte_order_mark.size();
    throw invalid_json("Each record must be an object.")
        .with_hint(c == '\0' ? hint_for_encoding(rest)
                             : "read_json reads objects, one after another or in one array.");
  }

  std::string path_;
  MemoryPool* pool_;
  uint64_t line_ = 1;
  bool is_in_array_ = false;
};

}  // namespace

RecordBounds::RecordBounds(std::string_view text, MemoryPool* pool)
    : text_(text),
      closing_quotes_(text, '"', pool),
      brackets_(text, {'{', '}', '[', ']', ']'}, pool) {
  const std::span<uint64_t> quotes = closing_quotes_.words();
  const std::span<uint64_t> brackets = brackets_.words();
  for (size_t at = text.find('\\'); at < text.size(); at = text.find('\\', at + 2)) {
    quotes[(at + 1) / 64] &= ~(uint64_t{1} << (at + 1) % 64);
  }
  uint64_t in_string = 0;
  for (size_t i = 0; i < quotes.size(); ++i) {
    in_string = running_parity(quotes[i]) ^ (in_string >> 63 != 0 ? ~uint64_t{0} : 0);
    quotes[i] &= ~in_string;
    brackets[i] &= ~in_string;
  }
  const uint64_t end = uint64_t{1} << text.size() % 64;
  quotes.back() |= end;
  brackets.back() |= end;
}

std::optional<size_t> RecordBounds::end_of(size_t begin) const {
  int depth = 0;
  for (size_t at = begin; at < text_.size(); at = brackets_.find(at + 1)) {
    if (text_[at] == '{' || text_[at] == '[') {
      if (++depth > max_json_depth) throw_json_too_deep();
      continue;
    }
    if (--depth == 0) return at + 1;
    check_what_follows(at);
  }
  // One quote too few would hide every later bracket.
  for (size_t at = closing_quotes_.find(begin); at < text_.size();
       at = closing_quotes_.find(at + 1)) {
    check_what_follows(at);
  }
  return std::nullopt;
}

void RecordBounds::check_what_follows(size_t position) const {
  if (is_well_followed(text_, position)) return;
  throw invalid_json("The record lacks a quote, a comma or its end.")
      .with_hint(text_[position + 1] == '\0' ? hint_for_encoding(text_) : "");
}

std::unique_ptr<RecordScanner> make_json_scanner(std::string path, MemoryPool* pool) {
  return std::make_unique<JsonScanner>(std::move(path), pool);
}

SqlError invalid_json(std::string detail) {
  return SqlError(SqlState::InvalidTextRepresentation, "invalid JSON record")
      .with_detail(std::move(detail));
}

}  // namespace asofdb
