#include "common/types/nested/json_reader.h"

// RapidJSON 1.1 tests for room on its empty stack by adding to a null pointer.
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#pragma clang attribute pop

#include "common/error.h"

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

// The names of these functions are RapidJSON's.
class JsonEvents : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonEvents> {
 public:
  explicit JsonEvents(JsonVisitor* visitor) : visitor_(visitor) {}

  bool Null() { return scalar(JsonKind::Null, "null"); }
  bool Bool(bool value) { return scalar(JsonKind::Boolean, value ? "true" : "false"); }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool) {
    return scalar(JsonKind::Number, {text, size});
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
  rapidjson::MemoryStream stream(text.data(), text.size());
  JsonEvents events(visitor);
  if (const rapidjson::ParseResult result = reader.Parse<flags>(stream, events); result.IsError()) {
    throw_invalid_json(fmt::format("{} (At byte {}.)", rapidjson::GetParseError_En(result.Code()),
                                   result.Offset() + 1));
  }
}

}  // namespace asofdb
