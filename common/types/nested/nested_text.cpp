#include "common/types/nested/nested_text.h"

#include <optional>
#include <vector>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/nested/array.h"
#include "common/types/nested/record.h"
#include "common/types/scalars/number_text.h"
#include "common/types/text_form.h"

namespace asofdb {
namespace {

struct ArrayLiteral {
  int32_t lower_bound = 1;
  std::vector<std::optional<std::string>> elements;
};

class ArrayLiteralReader {
 public:
  explicit ArrayLiteralReader(std::string_view text) : text_(text), rest_(text) {}

  ArrayLiteral read() {
    ArrayLiteral literal;
    std::optional<int64_t> size;
    if (take('[')) {
      int32_t upper_bound = read_bound();
      if (take(':')) literal.lower_bound = std::exchange(upper_bound, read_bound());
      if (!take(']')) fail("Missing \"]\" after array dimensions.");
      if (take('[')) throw unsupported("an array of more than one dimension");
      if (!take('=')) fail("Missing \"=\" after array dimensions.");
      size = int64_t{upper_bound} - literal.lower_bound + 1;
      if (*size < 1) {
        throw SqlError(SqlState::ArraySubscriptError,
                       "upper bound cannot be less than lower bound");
      }
    }
    if (!take('{')) fail("Array value must start with \"{\" or dimension information.");
    if (take('{')) throw unsupported("an array of more than one dimension");
    if (!take('}')) {
      do literal.elements.push_back(read_element());
      while (take(','));
      if (!take('}')) fail_unexpected();
    }
    if (!ascii::trimmed(rest_).empty()) fail("Junk after closing right brace.");
    if (size && *size != std::ssize(literal.elements)) {
      fail("Specified array dimensions do not match array contents.");
    }
    return literal;
  }

 private:
  [[noreturn]] void fail(std::string detail) const {
    throw SqlError(SqlState::InvalidTextRepresentation, "malformed array literal: \"{}\"", text_)
        .with_detail(std::move(detail));
  }

  [[noreturn]] void fail_unexpected() const {
    if (rest_.empty()) fail("Unexpected end of input.");
    if (std::string_view("{},").find(rest_[0]) == std::string_view::npos) {
      fail("Unexpected array element.");
    }
    fail(fmt::format("Unexpected \"{}\" character.", rest_[0]));
  }

  // Skips white space first.
  bool take(char c) {
    ascii::take_while(rest_, ascii::is_space);
    return ascii::take(rest_, c);
  }

  int32_t read_bound() {
    const std::string_view number =
        ascii::take_while(rest_, [](char c) { return ascii::is_digit(c) || c == '-' || c == '+'; });
    if (number.empty()) fail("Missing array dimension value.");
    return parse_integer<int32_t>(number);
  }

  // Returns whether the character was escaped.
  bool move_character_to(std::string& element) {
    const bool is_escaped = ascii::take(rest_, '\\');
    if (rest_.empty()) fail_unexpected();
    element += rest_[0];
    rest_.remove_prefix(1);
    return is_escaped;
  }

  std::optional<std::string> read_element() {
    std::string element;
    if (take('"')) {
      while (!ascii::take(rest_, '"')) move_character_to(element);
      return element;
    }
    size_t significant_size = 0;
    bool has_escape = false;
    while (!rest_.empty() && std::string_view("{},\"").find(rest_[0]) == std::string_view::npos) {
      const bool is_escaped = move_character_to(element);
      has_escape |= is_escaped;
      if (is_escaped || !ascii::is_space(element.back())) significant_size = element.size();
    }
    if (significant_size == 0) fail_unexpected();
    element.resize(significant_size);
    if (!has_escape && ascii::equal_ignoring_case(element, "null")) return std::nullopt;
    return element;
  }

  std::string_view text_;
  std::string_view rest_;
};

// int2vector and oidvector are numbers between blanks.
ArrayLiteral read_vector_literal(std::string_view text) {
  ArrayLiteral literal{.lower_bound = 0};
  while (!(text = ascii::trimmed(text)).empty()) {
    literal.elements.emplace_back(
        ascii::take_while(text, [](char c) { return !ascii::is_space(c); }));
  }
  return literal;
}

bool needs_quotes(std::string_view text, std::string_view punctuation) {
  return text.empty() || text.find_first_of(punctuation) != std::string_view::npos ||
         std::ranges::any_of(text, ascii::is_space);
}

// An array puts a backslash before a quote or backslash, and a record doubles them.
void append_quoted(std::string_view text, bool doubles, std::string& out) {
  // Each level of nesting doubles the quotes within it.
  if (out.size() + text.size() > max_value_bytes / 2) {
    throw SqlError(SqlState::ProgramLimitExceeded, "value is too long to print");
  }
  out += '"';
  for (char c : text) {
    if (c == '"' || c == '\\') out += doubles ? c : '\\';
    out += c;
  }
  out += '"';
}

}  // namespace

std::string parse_array(std::string_view text, Type type, const Settings& settings) {
  const ArrayLiteral literal =
      type.is_array ? ArrayLiteralReader(text).read() : read_vector_literal(text);
  const auto size = static_cast<uint32_t>(literal.elements.size());
  const TextParser parse = text_parser(type.element());
  VectorBuilder builder(type.element(), size);
  for (uint32_t i = 0; i < size; ++i) {
    literal.elements[i] ? parse(*literal.elements[i], settings, builder, i) : builder.set_null(i);
  }
  const Vector elements = builder.finish();
  ArrayWriter writer(type.element());
  for (uint32_t i = 0; i < size; ++i) writer.add(elements, i);
  return std::string(writer.finish(literal.lower_bound));
}

void append_array(std::string_view array, Type type, const Settings& settings, std::string& out) {
  const ArrayReader reader(array, type.element());
  const Vector elements = reader.elements();
  const TextPrinter print = text_printer(elements.type());
  if (type.is_array && reader.lower_bound() != 1) {
    out += fmt::format("[{}:{}]=", reader.lower_bound(),
                       int64_t{reader.lower_bound()} + reader.size() - 1);
  }
  if (type.is_array) out += '{';
  std::string text;
  for (uint32_t i = 0; i < reader.size(); ++i) {
    if (i > 0) out += type.is_array ? ',' : ' ';
    if (elements.is_null(i)) {
      out += "NULL";
      continue;
    }
    text.clear();
    print(elements, i, settings, text);
    if (needs_quotes(text, "{},\"\\") || ascii::equal_ignoring_case(text, "null")) {
      append_quoted(text, false, out);
    } else {
      out += text;
    }
  }
  if (type.is_array) out += '}';
}

void append_record(std::string_view record, const Settings& settings, std::string& out) {
  out += '(';
  const char* separator = "";
  for (const RecordField& field : read_record(record)) {
    out += std::exchange(separator, ",");
    if (field.value.is_null()) continue;
    const std::string text = print_value(field.value, settings);
    if (needs_quotes(text, "(),\"\\")) {
      append_quoted(text, true, out);
    } else {
      out += text;
    }
  }
  out += ')';
}

}  // namespace asofdb
