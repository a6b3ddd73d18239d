#include "common/types/nested/json_reader.h"

// RapidJSON 1.1 tests for room on its empty stack by adding to a null pointer.
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#pragma clang attribute pop

#include "common/error.h"
#include "common/types/ascii.h"

namespace asofdb {
namespace {

[[noreturn]] void throw_invalid_json(std::string detail) {
  throw SqlError(SqlState::InvalidTextRepresentation, "invalid input syntax for type json")
      .with_detail(std::move(detail));
}

// RapidJSON lets these two through.
void check_json_string(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw SqlError(SqlState::UntranslatableCharacter, "unsupported Unicode escape sequence")
        .with_detail("\\u0000 cannot be converted to text.");
  }
  for (size_t at = 0; (at = text.find('\xed', at)) != std::string_view::npos;) {
    if (static_cast<uint8_t>(text[++at]) >= 0xa0) {
      throw_invalid_json("Unicode low surrogate must follow a high surrogate.");
    }
  }
}

// RapidJSON refuses a number that a double cannot hold, even when asked only for its text. So this
// stream shows it no more of a number than the first digit, and keeps the text itself.
class JsonStream : public rapidjson::MemoryStream {
 public:
  explicit JsonStream(std::string_view text) : MemoryStream(text.data(), text.size()) {}

  std::string_view last_number() const { return last_number_; }

  char Take() {
    const char c = MemoryStream::Take();
    if (in_string_) {
      in_string_ = is_escaped_ || c != '"';
      is_escaped_ = !is_escaped_ && c == '\\';
    } else if (ascii::is_digit(c)) {
      skip_rest_of_number();
    } else {
      in_string_ = c == '"';
    }
    return c;
  }

 private:
  void skip_rest_of_number() {
    const char* const first = src_ - 1;
    std::string_view rest(src_, end_);
    if (*first != '0') ascii::take_digits(rest);
    bool is_valid = !ascii::take(rest, '.') || !ascii::take_digits(rest).empty();
    if (ascii::take(rest, 'e') || ascii::take(rest, 'E')) {
      ascii::take_sign(rest);
      is_valid &= !ascii::take_digits(rest).empty();
    }
    if (!is_valid || rest.substr(0, 1).find_first_of(".eE") == 0) {
      throw_invalid_json(fmt::format("Invalid number. (At byte {}.)", Tell()));
    }
    src_ = end_ - rest.size();
    last_number_ = {first != begin_ && first[-1] == '-' ? first - 1 : first, src_};
  }

  std::string_view last_number_;
  bool in_string_ = false;
  bool is_escaped_ = false;
};

// The names of these functions are RapidJSON's.
class JsonEvents : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonEvents> {
 public:
  JsonEvents(const JsonStream& stream, JsonVisitor* visitor) : stream_(stream), visitor_(visitor) {}

  bool Null() { return scalar(JsonKind::Null, "null"); }
  bool Bool(bool value) { return scalar(JsonKind::Boolean, value ? "true" : "false"); }
  bool RawNumber(const char*, rapidjson::SizeType, bool) {
    return scalar(JsonKind::Number, stream_.last_number());
  }
  bool String(const char* text, rapidjson::SizeType size, bool) {
    if (visitor_) check_json_string({text, size});
    return scalar(JsonKind::String, {text, size});
  }
  bool StartObject() { return StartArray(); }
  bool StartArray() {
    if (++depth_ > max_json_depth) throw_json_too_deep();
    if (visitor_) visitor_->begin_container();
    return true;
  }
  bool EndObject(rapidjson::SizeType) { return end(JsonKind::Object); }
  bool EndArray(rapidjson::SizeType) { return end(JsonKind::Array); }

 private:
  bool scalar(JsonKind kind, std::string_view text) {
    if (visitor_) visitor_->scalar(kind, text);
    return true;
  }
  bool end(JsonKind kind) {
    --depth_;
    if (visitor_) visitor_->end_container(kind);
    return true;
  }

  const JsonStream& stream_;
  JsonVisitor* visitor_;
  int depth_ = 0;
};

}  // namespace

void throw_json_too_deep() {
  throw SqlError(SqlState::StatementTooComplex, "JSON is nested more than {} deep", max_json_depth);
}

void read_json(std::string_view text, JsonVisitor* visitor) {
  constexpr unsigned flags = rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag;
  rapidjson::Reader reader;
  JsonStream stream(text);
  JsonEvents events(stream, visitor);
  if (const rapidjson::ParseResult result = reader.Parse<flags>(stream, events); result.IsError()) {
    throw_invalid_json(fmt::format("{} (At byte {}.)", rapidjson::GetParseError_En(result.Code()),
                                   result.Offset() + 1));
  }
}

}  // namespace asofdb
