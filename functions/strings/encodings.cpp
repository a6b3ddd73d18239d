#include <openssl/evp.h>

#include <algorithm>
#include <memory>

#include "common/types/ascii.h"
#include "common/types/scalars/byte_text.h"
#include "common/types/text_form.h"
#include "functions/check_cancellation.h"
#include "functions/registry/function_registry.h"
#include "functions/strings/characters.h"
#include "functions/strings/string_groups.h"

// Between bytes and text: encode, decode, convert_to, convert_from, and digests.
namespace asofdb {
namespace {

using std::string_view;

unsigned char* as_unsigned(char* bytes) {
  return reinterpret_cast<unsigned char*>(bytes);
}
const unsigned char* as_unsigned(const char* bytes) {
  return reinterpret_cast<const unsigned char*>(bytes);
}

string_view encode_hex(string_view bytes) {
  std::string& text = result_buffer();
  check_result_size(bytes.size() * 2);
  append_bytea(bytes, false, text);
  return string_view(text).substr(string_view("\\x").size());
}

string_view encode_base64(string_view bytes) {
  constexpr size_t bytes_per_line = 57;
  std::string& text = result_buffer();
  for (size_t start = 0; start < bytes.size(); start += bytes_per_line) {
    const string_view part = bytes.substr(start, bytes_per_line);
    char line[80];
    const size_t size = EVP_EncodeBlock(as_unsigned(line), as_unsigned(&part[0]), part.size());
    append_checked(text, {line, size});
    if (part.size() == bytes_per_line) text += '\n';
  }
  return text;
}

string_view encode_escapes(string_view bytes) {
  std::string& text = result_buffer();
  for (const char byte : bytes) {
    if (byte == 0 || (byte & 0x80) != 0) {
      append_octal_escape(byte, text);
    } else {
      text.append(byte == '\\' ? 2 : 1, byte);
    }
  }
  return text;
}

std::string decode_base64(string_view text) {
  const auto invalid = [](std::string message) {
    return SqlError(SqlState::InvalidParameterValue, std::move(message));
  };
  std::string bytes;
  std::string group;
  while (!text.empty()) {
    const string_view symbol = take_character(text);
    const char c = symbol[0];
    if (ascii::is_space(c)) continue;
    if (c == '=' && group.size() < 2)
      throw invalid("unexpected \"=\" while decoding base64 sequence");
    if (!ascii::is_alphanumeric(c) && c != '+' && c != '/' && c != '=') {
      throw invalid(
          fmt::format("invalid symbol \"{}\" found while decoding base64 sequence", symbol));
    }
    group += c;
    if (group.size() < 4) continue;
    char decoded[3];
    EVP_DecodeBlock(as_unsigned(decoded), as_unsigned(group.data()), 4);
    bytes.append(decoded, std::min(group.find('='), group.size()) - 1);
    group.clear();
  }
  if (group.empty()) return bytes;
  throw invalid("invalid base64 end sequence")
      .with_hint("Input data is missing padding, is truncated, or is otherwise corrupted.");
}

SqlError unknown_encoding(string_view name) {
  return {SqlState::InvalidParameterValue, "unrecognized encoding: \"{}\"", name};
}

string_view encode_bytes(string_view bytes, string_view encoding) {
  if (ascii::equal_ignoring_case(encoding, "hex")) return encode_hex(bytes);
  if (ascii::equal_ignoring_case(encoding, "base64")) return encode_base64(bytes);
  if (ascii::equal_ignoring_case(encoding, "escape")) return encode_escapes(bytes);
  throw unknown_encoding(encoding);
}

std::string decode_text(string_view text, string_view encoding) {
  if (ascii::equal_ignoring_case(encoding, "hex")) return parse_bytea(fmt::format("\\x{}", text));
  if (ascii::equal_ignoring_case(encoding, "base64")) return decode_base64(text);
  if (!ascii::equal_ignoring_case(encoding, "escape")) throw unknown_encoding(encoding);
  if (!text.starts_with("\\x")) return parse_bytea(text);
  throw SqlError(SqlState::InvalidTextRepresentation, "invalid input syntax for type bytea");
}

string_view convert_characters(string_view text, string_view encoding) {
  std::string name = ascii::lowered(encoding);
  std::erase_if(name, [](char c) { return !ascii::is_alphanumeric(c); });
  if (name != "utf8" && name != "unicode" && name != "sqlascii") {
    throw unsupported(fmt::format("character encoding \"{}\"", encoding));
  }
  check_utf8(text);
  return text;
}

// OpenSSL looks an algorithm up by name, so that happens once for a batch.
Vector digest_values(const char* algorithm, const ScalarCall& call) {
  const std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> type(
      EVP_MD_fetch(nullptr, algorithm, nullptr), EVP_MD_free);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(),
                                                                      EVP_MD_CTX_free);
  if (!type || !state) throw unsupported(fmt::format("the digest {} on this system", algorithm));
  VectorBuilder out(call.result, call.size);
  out.add_nulls_of(call.args[0]);
  for (uint32_t row = 0; row < call.size; ++row) {
    check_cancellation(call.context);
    if (call.args[0].is_null(row)) continue;
    const string_view bytes = call.args[0].string_at(row);
    char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    const bool succeeded = EVP_DigestInit_ex2(state.get(), type.get(), nullptr) == 1 &&
                           EVP_DigestUpdate(state.get(), bytes.data(), bytes.size()) == 1 &&
                           EVP_DigestFinal_ex(state.get(), as_unsigned(digest), &size) == 1;
    ASOFDB_CHECK(succeeded);
    const string_view result(digest, size);
    out.set_string(row, call.result.is(TypeId::Text) ? encode_hex(result) : result);
  }
  return out.finish();
}

}  // namespace

void register_encodings(FunctionRegistry& registry) {
  using enum TypeId;
  registry.add_scalar("encode", {{Bytea, Text}, Text}, encode_bytes);
  registry.add_scalar("decode", {{Text, Text}, Bytea}, decode_text);
  registry.add_scalar("convert_from", {{Bytea, Name}, Text}, convert_characters);
  registry.add_scalar("convert_to", {{Text, Name}, Bytea}, convert_characters);
  for (const TypeId input : {Text, Bytea}) {
    registry.add_kernel("md5", {{input}, Text}, std::bind_front(digest_values, "md5"));
  }
  for (const char* name : {"sha224", "sha256", "sha384", "sha512"}) {
    registry.add_kernel(name, {{Bytea}, Bytea}, std::bind_front(digest_values, name));
  }
}

}  // namespace asofdb
