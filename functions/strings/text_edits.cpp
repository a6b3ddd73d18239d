#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "common/types/ascii.h"
#include "functions/registry/function_registry.h"
#include "functions/resolve/expr_collation.h"
#include "functions/strings/character_classes.h"
#include "functions/strings/characters.h"
#include "functions/strings/string_groups.h"

// Functions that make new text from old.
namespace asofdb {
namespace {

using std::string_view;

template <string_view (*Convert)(string_view, Ctype, std::string&)>
string_view change_case(const ScalarCall& call, string_view text) {
  return Convert(text, call.context.ctype, result_buffer());
}

void append_repeated(std::string& out, string_view text, size_t count) {
  const size_t start = out.size();
  const size_t bytes = text.size() * count;
  if (bytes == 0) return;
  check_result_size(start + bytes);
  out.reserve(start + bytes);
  out += text;
  for (size_t done = text.size(); done < bytes; done *= 2) {
    out.append(out, start, std::min(done, bytes - done));
  }
}

string_view repeat_text(string_view text, int32_t count) {
  std::string& result = result_buffer();
  append_repeated(result, text, std::max(count, 0));
  return result;
}

template <bool OnLeft>
string_view pad_text(string_view text, int32_t length, string_view fill) {
  const int64_t missing = length - static_cast<int64_t>(count_characters(text));
  if (missing <= 0 || fill.empty()) return text.substr(0, bytes_of_characters(text, length));
  const size_t fill_length = count_characters(fill);
  std::string& result = result_buffer();
  if (!OnLeft) result += text;
  append_repeated(result, fill, missing / fill_length);
  result += fill.substr(0, bytes_of_characters(fill, missing % fill_length));
  if (OnLeft) result += text;
  return result;
}

string_view replace_text(string_view text, string_view from, string_view to) {
  if (from.empty()) return text;
  std::string& result = result_buffer();
  for (size_t at; (at = find_bytes(text, from)) != string_view::npos;) {
    result += text.substr(0, at);
    append_checked(result, to);
    text.remove_prefix(at + from.size());
  }
  return result += text;
}

string_view translate_text(string_view text, string_view from, string_view to) {
  std::string& result = result_buffer();
  while (!text.empty()) {
    string_view character = take_character(text);
    if (const size_t at = from.find(character); at != string_view::npos) {
      string_view rest = to.substr(bytes_of_characters(to, count_characters(from.substr(0, at))));
      character = rest.empty() ? rest : take_character(rest);
    }
    result += character;
  }
  return result;
}

string_view reverse_text(string_view text) {
  std::string& result = result_buffer().assign(text);
  while (!text.empty()) {
    const string_view character = take_character(text);
    std::ranges::copy(character, result.begin() + text.size());
  }
  return result;
}

const utf8proc_uint8_t* utf8_bytes(string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

int32_t first_code_point(string_view text) {
  return text.empty() ? 0 : static_cast<int32_t>(take_code_point(text));
}

std::string character_of(int32_t code_point) {
  if (code_point < 0) {
    throw SqlError(SqlState::InvalidParameterValue, "character number must be positive");
  }
  if (code_point == 0)
    throw SqlError(SqlState::ProgramLimitExceeded, "null character not permitted");
  if (!utf8proc_codepoint_valid(code_point)) {
    throw SqlError(SqlState::ProgramLimitExceeded, "requested character {} for encoding: {}",
                   code_point > 0x10ffff ? "too large" : "not valid", code_point);
  }
  std::string character;
  append_code_point(character, code_point);
  return character;
}

string_view normalize_text(string_view text, string_view form) {
  const std::string name = ascii::uppered(form);
  if (name != "NFC" && name != "NFD" && name != "NFKC" && name != "NFKD") {
    throw SqlError(SqlState::InvalidParameterValue, "invalid normalization form: {}", form);
  }
  const int options = UTF8PROC_STABLE |
                      (name.back() == 'C' ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE) |
                      (name[2] == 'K' ? UTF8PROC_COMPAT : 0);
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(utf8_bytes(text), std::ssize(text), &mapped,
                                             static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(mapped, std::free);
  if (size < 0) throw SqlError(SqlState::DataException, utf8proc_errmsg(size));
  return result_buffer().assign(mapped, mapped + size);
}

}  // namespace

void register_text_edits(FunctionRegistry& registry) {
  registry.add_scalar("lower", change_case<in_lower_case>).never_fails().on_bind(use_collation);
  registry.add_scalar("upper", change_case<in_upper_case>).never_fails().on_bind(use_collation);
  registry.add_scalar("initcap", change_case<with_capitalized_words>)
      .never_fails()
      .on_bind(use_collation);
  registry.add_scalar("repeat", repeat_text);
  registry.add_scalar("lpad", pad_text<true>).with_defaults({Value::text(" ")});
  registry.add_scalar("rpad", pad_text<false>).with_defaults({Value::text(" ")});
  registry.add_scalar("replace", replace_text);
  registry.add_scalar("translate", translate_text);
  registry.add_scalar("reverse", reverse_text).never_fails();
  registry.add_scalar("ascii", first_code_point).never_fails();
  registry.add_scalar("chr", character_of);
  registry.add_scalar("normalize", normalize_text).with_defaults({Value::text("NFC")});
  registry
      .add_scalar(
          "is_normalized",
          [](string_view text, string_view form) { return normalize_text(text, form) == text; })
      .with_defaults({Value::text("NFC")});
}

}  // namespace asofdb
