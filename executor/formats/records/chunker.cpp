#include "executor/formats/records/chunker.h"

#include <algorithm>

#include "common/string_ref.h"
#include "executor/formats/records/byte_finder.h"

namespace asofdb {
namespace {

class LineScanner final : public RecordScanner {
 public:
  LineScanner(Dialect dialect, MemoryPool* pool) : dialect_(dialect), pool_(pool) {}

  Cut scan(std::string_view bytes, bool at_end) override {
    if (dialect_.style == Dialect::Style::EverydayCsv && !at_end) {
      bytes.remove_suffix(std::min(bytes.size(), max_footer_bytes));
    }
    const size_t skipped = is_start_ && bytes.starts_with(utf8_byte_order_mark) ? 3 : 0;
    Cut cut = scan_text(bytes.substr(skipped), at_end);
    cut.begin += skipped;
    cut.end += skipped;
    cut.line_end = line_end_;
    is_start_ = is_start_ && cut.end == 0;
    return cut;
  }

 private:
  Cut scan_text(std::string_view text, bool at_end) {
    const ByteFinder finder(text, {'\n', '\r', '\\', dialect_.quote, dialect_.escape}, pool_);
    Cut cut;
    uint64_t lines = 0;
    bool in_quotes = false;
    size_t opening = 0;
    uint64_t opening_line = 0;
    for (size_t at = finder.find(0); at < text.size(); at = finder.find(at + 1)) {
      const bool is_final_byte = at + 1 == text.size();
      if (text[at] == '\n' || text[at] == '\r') {
        if (text[at] == '\r' && is_final_byte) break;  // a line feed may yet follow
        const LineEnd found = line_end_at(text, at);
        if (found == LineEnd::CrLf) ++at;
        ++lines;
        if (in_quotes) continue;
        if (line_end_ == LineEnd::Any && dialect_.style != Dialect::Style::EverydayCsv)
          line_end_ = found;
        cut.end = at + 1;
        cut.lines = lines;
      } else if (in_quotes) {
        if (dialect_.escapes_next(text, at)) {
          ++at;
        } else if (text[at] == dialect_.quote) {
          in_quotes = false;
          if (lines > opening_line && dialect_.style == Dialect::Style::EverydayCsv &&
              !dialect_.ends_field_after(text, at)) {
            at = opening;
            lines = opening_line;
          }
        }
      } else if (is_end_marker(text, at, cut.end)) {
        return {.end = at, .lines = lines + 1, .is_last = true};
      } else if (dialect_.style == Dialect::Style::CopyText) {
        if (text[at] == '\\' && !is_final_byte) ++at;
      } else {
        in_quotes = dialect_.opens_quotes(text, at);
        opening = at;
        opening_line = lines;
      }
    }
    return at_end ? Cut{.end = text.size(), .lines = lines + 1} : cut;
  }

  bool is_end_marker(std::string_view text, size_t at, size_t line_start) const {
    const bool may_be_here = dialect_.style == Dialect::Style::CopyText ||
                             (dialect_.style == Dialect::Style::CopyCsv && at == line_start);
    if (!may_be_here || (text.substr(at, 3) != "\\.\n" && text.substr(at, 3) != "\\.\r"))
      return false;
    return line_end_ == LineEnd::Any || line_end_ == line_end_at(text, at + 2);
  }

  Dialect dialect_;
  MemoryPool* pool_;
  LineEnd line_end_ = LineEnd::Any;
  bool is_start_ = true;
};

}  // namespace

std::unique_ptr<RecordScanner> make_line_scanner(Dialect dialect, MemoryPool* pool) {
  return std::make_unique<LineScanner>(dialect, pool);
}

Chunker::Chunker(std::unique_ptr<RecordScanner> scanner, const Charset& encoding,
                 size_t chunk_bytes, MemoryPool* pool)
    : scanner_(std::move(scanner)),
      chunk_bytes_(chunk_bytes),
      wanted_bytes_(chunk_bytes),
      pool_(pool),
      pending_(pool) {
  if (!encoding.is_utf8()) transcoder_.emplace(encoding, Charset());
}

void Chunker::append(std::string_view bytes) {
  at_end_ = bytes.empty();
  if (is_past_data_) return;
  if (!transcoder_) return pending_.append(bytes);
  try {
    transcoder_->convert(bytes);
  } catch (const SqlError& error) {
    bad_text_ = error;
  }
  pending_.append(transcoder_->converted());
}

std::optional<InputChunk> Chunker::take() {
  if (is_past_data_ || (pending_.size() < wanted_bytes_ && !at_end_ && !bad_text_))
    return std::nullopt;
  const std::string_view bytes(pending_.data(), pending_.size());
  const RecordScanner::Cut cut = scanner_->scan(bytes, at_end_);
  if (bad_text_ && !cut.is_last) {
    throw bad_text_
        ->with_context(fmt::format("line {}", next_line_ + std::ranges::count(bytes, '\n')))
        .with_hint("Name the right encoding in the option encoding.");
  }
  is_past_data_ = at_end_ || cut.is_last;
  if (cut.end == 0 && !is_past_data_) {
    if (bytes.size() > max_value_bytes) {
      throw SqlError(SqlState::ProgramLimitExceeded, "line {} is longer than 1 GB", next_line_)
          .with_hint("A quote may have been left open.");
    }
    // Doubling keeps the rescans of a long record linear.
    wanted_bytes_ = bytes.size() * 2;
    return std::nullopt;
  }
  wanted_bytes_ = chunk_bytes_;
  PodArray<char> rest(pool_);
  if (!is_past_data_) {
    rest.reserve(chunk_bytes_ + chunk_bytes_ / 4 + max_footer_bytes);
    rest.append(bytes.substr(cut.end));
  }
  InputChunk chunk{std::exchange(pending_, std::move(rest)), next_line_,
                   std::max(cut.lines, cut.records), cut.line_end};
  chunk.is_last = is_past_data_;
  next_line_ += cut.lines;
  if (cut.begin == cut.end) return std::nullopt;
  if (cut.begin > 0) std::copy(&bytes[cut.begin], bytes.data() + cut.end, chunk.bytes.data());
  chunk.bytes.resize(cut.end - cut.begin);
  return chunk;
}

}  // namespace asofdb
