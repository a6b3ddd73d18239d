#include <limits>
#include <optional>

#include "common/types/ascii.h"
#include "common/types/text_form.h"
#include "functions/check_cancellation.h"
#include "functions/registry/function_registry.h"
#include "functions/strings/characters.h"
#include "functions/strings/printed_arguments.h"
#include "functions/strings/quoting.h"
#include "functions/strings/string_groups.h"

// ||, concat, concat_ws and format.
namespace asofdb {
namespace {

Vector concatenate_values(bool has_separator, const ScalarCall& call) {
  const std::span<const Vector> values = call.args.subspan(has_separator ? 1 : 0);
  std::vector<TextPrinter> printers;
  for (const Vector& value : values) printers.push_back(text_printer(value.type()));
  VectorBuilder out(call.result, call.size);
  if (has_separator) out.add_nulls_of(call.args[0]);
  std::string text;
  for (uint32_t row = 0; row < call.size; ++row) {
    check_cancellation(call.context);
    if (has_separator && call.args[0].is_null(row)) continue;
    text.clear();
    std::string_view separator;
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i].is_null(row)) continue;
      append_checked(text, separator);
      printers[i](values[i], row, call.context.settings, text);
      if (has_separator) separator = call.args[0].string_at(row);
    }
    out.set_string(row, text);
  }
  return out.finish();
}

SqlError bad_format(std::string message) {
  return {SqlState::InvalidParameterValue, std::move(message)};
}

// One row of format(). A specifier is %[position$][-][width | * | *position$]type.
class Formatter {
 public:
  Formatter(const ScalarCall& call, uint32_t row)
      : call_(call), row_(row), rest_(call.args[0].string_at(row)) {}

  std::string run() {
    std::string result;
    while (true) {
      result += ascii::take_while(rest_, [](char c) { return c != '%'; });
      if (!ascii::take(rest_, '%')) return result;
      append_checked(result, ascii::take(rest_, '%') ? "%" : expand_specifier());
    }
  }

 private:
  int64_t read_number() {
    constexpr long too_large = long{std::numeric_limits<int32_t>::max()} + 1;
    const long number = ascii::saturated_number(ascii::take_digits(rest_), too_large);
    if (number == too_large)
      throw SqlError(SqlState::NumericValueOutOfRange, "number is out of range");
    return number;
  }

  // Zero if the next argument is meant.
  size_t read_position() {
    const size_t digits = rest_.find_first_not_of("0123456789");
    if (digits == 0 || digits == std::string_view::npos || rest_[digits] != '$') return 0;
    const int64_t position = read_number();
    rest_.remove_prefix(1);
    if (position == 0)
      throw bad_format("format specifies argument 0, but arguments are numbered from 1");
    return position;
  }

  std::optional<std::string> take_argument(size_t position) {
    last_used_ = position == 0 ? last_used_ + 1 : position;
    if (last_used_ >= call_.args.size()) throw bad_format("too few arguments for format()");
    const Vector& values = call_.args[last_used_];
    if (values.is_null(row_)) return std::nullopt;
    std::string text;
    text_printer(values.type())(values, row_, call_.context.settings, text);
    return text;
  }

  std::string expand_specifier() {
    const size_t position = read_position();
    const bool on_left = !ascii::take_while(rest_, [](char c) { return c == '-'; }).empty();
    const bool takes_width = ascii::take(rest_, '*');
    int64_t width = takes_width ? read_position() : read_number();
    const char type = read_type();
    if (takes_width) {
      const std::string text = take_argument(width).value_or("0");
      width = parse_value(text, TypeId::Int4, call_.context.settings).as<int32_t>();
    }
    std::string text = converted(type, take_argument(position));
    const int64_t missing = std::abs(width) - static_cast<int64_t>(count_characters(text));
    if (missing <= 0) return text;
    check_result_size(text.size() + missing);
    return text.insert(on_left || width < 0 ? text.size() : 0, missing, ' ');
  }

  char read_type() {
    const std::string_view type = rest_.empty() ? rest_ : take_character(rest_);
    if (type == "s" || type == "I" || type == "L") return type[0];
    throw bad_format(type.empty()
                         ? "unterminated format() type specifier"
                         : fmt::format("unrecognized format() type specifier \"{}\"", type))
        .with_hint("For a single \"%\" use \"%%\".");
  }

  static std::string converted(char type, const std::optional<std::string>& text) {
    if (type == 's') return text.value_or("");
    if (type == 'L') return text ? quote_literal(*text) : "NULL";
    if (text) return quote_identifier(*text);
    throw SqlError(SqlState::NullValueNotAllowed,
                   "null values cannot be formatted as an SQL identifier");
  }

  const ScalarCall& call_;
  uint32_t row_;
  std::string_view rest_;
  size_t last_used_ = 0;
};

void set_formatted(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  call.args[0].is_null(row) ? out.set_null(row) : out.set_string(row, Formatter(call, row).run());
}

}  // namespace

void register_concatenation(FunctionRegistry& registry) {
  using enum TypeId;
  const ScalarKernel join =
      row_kernel([](std::string_view a, std::string_view b) -> std::string_view {
        check_result_size(a.size() + b.size());
        return result_buffer().append(a).append(b);
      });
  registry.add_operator_kernel("||", {{Text, Text}, Text}, join);
  registry.add_operator_kernel("||", {{Bytea, Bytea}, Bytea}, join);
  registry.add_operator_kernel("||", {{Text, Pseudo::AnyNonArray}, Text}, join)
      .on_bind(cast_arguments_to_text);
  registry.add_operator_kernel("||", {{Pseudo::AnyNonArray, Text}, Text}, join)
      .on_bind(cast_arguments_to_text);

  const auto add_printing = [&](const char* name, Signature signature,
                                ScalarKernel kernel) -> ScalarDefinition& {
    return registry.add_kernel(name, std::move(signature), std::move(kernel))
        .stable()
        .accepts_nulls()
        .on_bind(name_catalog_arguments);
  };
  const Signature text_and_values{{Text, Pseudo::Any}, Text, true};
  add_printing("concat", {{Pseudo::Any}, Text, true}, std::bind_front(concatenate_values, false));
  add_printing("concat_ws", text_and_values, std::bind_front(concatenate_values, true));
  add_printing("format", text_and_values, generic_kernel(set_formatted)).spreads_null_array = true;
  add_printing("format", {{Text}, Text}, generic_kernel(set_formatted));
}

}  // namespace asofdb
