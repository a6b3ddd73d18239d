#include "executor/formats/json/json_records.h"

#include <algorithm>
#include <new>
#include <utility>

#include "common/types/ascii.h"
#include "common/types/text_form.h"
#include "executor/formats/records/record_reader.h"
#include "executor/formats/records/text_file.h"

namespace asofdb {
namespace {

static_assert(simdjson::SIMDJSON_PADDING <= buffer_padding);

[[noreturn]] void throw_simdjson_error(simdjson::error_code error) {
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error != simdjson::UTF8_ERROR) throw invalid_json(simdjson::error_message(error));
  throw SqlError(SqlState::CharacterNotInRepertoire, "invalid byte sequence for encoding \"UTF8\"")
      .with_hint(hint_for_encoding(""));
}

template <typename T>
T checked(simdjson::simdjson_result<T>&& result) {
  T value;
  if (const simdjson::error_code error = std::move(result).get(value)) throw_simdjson_error(error);
  return value;
}

// simdjson lets \u0000 through.
std::string_view unescaped(simdjson::simdjson_result<std::string_view>&& result) {
  const std::string_view text = checked(std::move(result));
  check_utf8(text);
  return text;
}

// simdjson would convert it, and refuse one with too many digits. Python and DuckDB write the
// words.
bool is_json_number(std::string_view text) {
  ascii::take(text, '-');
  const std::string_view whole = ascii::take_digits(text);
  if (whole.empty()) return text == "NaN" || text == "Infinity";
  if (whole[0] == '0' && whole.size() > 1) return false;
  if (ascii::take(text, '.') && ascii::take_digits(text).empty()) return false;
  if (!ascii::take(text, 'e') && !ascii::take(text, 'E')) return text.empty();
  ascii::take_sign(text);
  return !ascii::take_digits(text).empty() && text.empty();
}

}  // namespace

size_t RecordKeys::add(std::string_view key) {
  positions_.emplace(key, names_.size());
  names_.emplace_back(key);
  is_plain_.push_back(key.find_first_of("\\\"") == std::string_view::npos ? 1 : 0);
  return names_.size() - 1;
}

std::optional<size_t> RecordKeys::find(std::string_view key) const {
  const auto found = positions_.find(std::string(key));
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

JsonRecords::JsonRecords(const InputChunk& chunk, const RecordKeys& keys, MemoryPool* pool)
    : chunk_(chunk), keys_(keys), bounds_(chunk.text(), pool), group_(pool) {}

void JsonRecords::copy_group() {
  const std::string_view text = chunk_.text();
  group_.clear();
  begins_.clear();
  for (size_t at = end_; at < text.size() && group_.size() <= group_bytes_;) {
    if (text[at] != '{') {
      end_ = ++at;
      continue;
    }
    end_ = bounds_.end_of(at).value();
    group_.push_back(begins_.empty() ? '[' : ',');
    group_.append(text.substr(at, end_ - at));
    begins_.push_back(std::exchange(at, end_));
  }
  group_.push_back(']');
}

bool JsonRecords::load_group() {
  copy_group();
  if (begins_.empty()) return false;
  begin_ = begins_[0];
  const simdjson::error_code error =
      parser_.iterate(group_.data(), group_.size(), group_.size() + buffer_padding).get(document_);
  if (error != simdjson::SUCCESS) {
    if (begins_.size() == 1) throw_simdjson_error(error);
    // simdjson does not say which record is broken, so from here on parse them one at a time.
    group_bytes_ = 0;
    end_ = begin_;
    return load_group();
  }
  records_ = checked(checked(document_.get_array()).begin());
  next_record_ = 0;
  has_escapes_ =
      std::string_view(group_.data(), group_.size()).find('\\') != std::string_view::npos;
  return true;
}

bool JsonRecords::next_record() {
  if (next_record_ < begins_.size()) {
    // Skipping the rest of a broken record can take simdjson past the next.
    if (++records_ == simdjson::ondemand::array_iterator())
      throw_simdjson_error(simdjson::TAPE_ERROR);
  } else if (!load_group()) {
    return false;
  }
  begin_ = begins_[next_record_++];
  members_ = checked(checked((*records_).get_object()).begin());
  is_first_member_ = true;
  position_.reset();
  return true;
}

bool JsonRecords::next_member() {
  if (!std::exchange(is_first_member_, false)) ++members_;
  // The iterator compares with any other by whether it has reached the end itself.
  if (members_ == simdjson::ondemand::object_iterator()) return false;
  member_ = checked(*members_);
  // Records mostly have their keys in the same order.
  position_ = position_ ? *position_ + 1 : 0;
  if (keys_.is_at(*position_, member_.key())) return true;
  key_ = unescaped(member_.unescaped_key());
  position_ = keys_.find(key_);
  return true;
}

RecordValue JsonRecords::value() {
  simdjson::ondemand::value& value = member_.value();
  std::string_view token = value.raw_json_token();
  while (!token.empty() && ascii::is_space(token.back())) token.remove_suffix(1);
  if (token == "{" || token == "[") {
    const std::string_view json = ascii::trimmed(checked(simdjson::to_json_string(value)));
    return {token == "{" ? JsonKind::Object : JsonKind::Array, json, json};
  }
  if (token.size() > 1 && token[0] == '"' && token.back() == '"') {
    const bool has_escapes = has_escapes_ && token.find('\\') != std::string_view::npos;
    return {JsonKind::String, token,
            has_escapes ? unescaped(value.get_string()) : token.substr(1, token.size() - 2)};
  }
  if (is_json_number(token)) return {JsonKind::Number, token, token};
  if (token == "null") return {JsonKind::Null, token, token};
  if (token == "true" || token == "false") return {JsonKind::Boolean, token, token};
  throw invalid_json(fmt::format("\"{}\" is not a JSON value.", excerpt(token)));
}

uint64_t JsonRecords::line() const {
  return chunk_.first_line + std::ranges::count(chunk_.text().substr(0, begin_), '\n');
}

}  // namespace asofdb
