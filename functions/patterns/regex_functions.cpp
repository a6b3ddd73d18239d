#include <algorithm>

#include "common/types/nested/array.h"
#include "functions/arrays/array_rows.h"
#include "functions/patterns/pattern_groups.h"
#include "functions/patterns/regex_options.h"
#include "functions/regex/regex.h"
#include "functions/registry/function_registry.h"
#include "functions/resolve/expr_collation.h"
#include "functions/strings/characters.h"

namespace asofdb {
namespace {

using std::string_view;

Regex& regex_without_global(const ScalarCall& call, const char* function, string_view pattern,
                            string_view letters) {
  const RegexOptions options(call, letters);
  if (options.is_global) {
    throw SqlError(SqlState::InvalidParameterValue, "{}() does not support the \"global\" option",
                   function);
  }
  return Regex::get(pattern, options.flags);
}

void check_parameter(const char* name, int32_t value, bool is_valid) {
  if (is_valid) return;
  throw SqlError(SqlState::InvalidParameterValue, "invalid value for parameter \"{}\": {}", name,
                 value);
}

void start_at_character(const ScalarCall& call, Regex& regex, string_view text, int32_t start) {
  check_parameter("start", start, start > 0);
  const bool is_past_end = start > 1 && std::cmp_greater(start - 1, count_characters(text));
  regex.start(text, call.context,
              is_past_end ? text.size() + 1 : bytes_of_characters(text, start - 1));
}

size_t offset_in(string_view text, string_view part) {
  return part.data() - text.data();
}

// \1 to \9 stand for groups, \& for the match and \\ for a backslash.
void append_replacement(Regex& regex, string_view replacement, std::string& out) {
  for (size_t i = 0; i < replacement.size(); ++i) {
    const char next = replacement[i] == '\\' && i + 1 < replacement.size() ? replacement[i + 1] : 0;
    if (next == '&' || (next >= '1' && next <= '9')) {
      append_checked(out, regex.group(next == '&' ? 0 : next - '0').value_or(""));
      ++i;
    } else {
      out += replacement[next == '\\' ? ++i : i];
    }
  }
}

// Replaces the match numbered `occurrence`, or all for 0.
string_view replace_matches(const ScalarCall& call, string_view text, Regex& regex,
                            string_view replacement, int32_t start, int32_t occurrence) {
  start_at_character(call, regex, text, start);
  std::string& result = result_buffer();
  size_t copied = 0;
  for (int64_t number = 1; regex.next_match(); ++number) {
    if (number < occurrence) continue;
    const string_view match = regex.group(0).value();
    append_checked(result, text.substr(copied, offset_in(text, match) - copied));
    append_replacement(regex, replacement, result);
    copied = offset_in(text, match) + match.size();
    if (occurrence != 0) break;
  }
  return result += text.substr(copied);
}

string_view replace_by_flags(const ScalarCall& call, string_view text, string_view pattern,
                             string_view replacement, string_view letters) {
  const RegexOptions options(call, letters);
  return replace_matches(call, text, Regex::get(pattern, options.flags), replacement, 1,
                         options.is_global ? 0 : 1);
}

string_view replace_by_number(const ScalarCall& call, string_view text, string_view pattern,
                              string_view replacement, int32_t start, int32_t occurrence,
                              string_view letters) {
  check_parameter("n", occurrence, occurrence >= 0);
  return replace_matches(call, text, Regex::get(pattern, RegexOptions(call, letters).flags),
                         replacement, start, occurrence);
}

int32_t count_matches(const ScalarCall& call, string_view text, string_view pattern, int32_t start,
                      string_view letters) {
  Regex& regex = regex_without_global(call, "regexp_count", pattern, letters);
  start_at_character(call, regex, text, start);
  int32_t count = 0;
  while (regex.next_match()) ++count;
  return count;
}

std::optional<string_view> find_occurrence(Regex& regex, int32_t occurrence, int32_t group) {
  check_parameter("n", occurrence, occurrence > 0);
  check_parameter("subexpr", group, group >= 0);
  for (; occurrence > 0; --occurrence) {
    if (!regex.next_match()) return std::nullopt;
  }
  return regex.group(group == 1 && regex.group_count() == 0 ? 0 : group);
}

std::optional<string_view> matched_text(const ScalarCall& call, string_view text,
                                        string_view pattern, int32_t start, int32_t occurrence,
                                        string_view letters, int32_t group) {
  Regex& regex = regex_without_global(call, "regexp_substr", pattern, letters);
  start_at_character(call, regex, text, start);
  return find_occurrence(regex, occurrence, group);
}

int32_t matched_position(const ScalarCall& call, string_view text, string_view pattern,
                         int32_t start, int32_t occurrence, int32_t of_end, string_view letters,
                         int32_t group) {
  check_parameter("endoption", of_end, of_end == 0 || of_end == 1);
  Regex& regex = regex_without_global(call, "regexp_instr", pattern, letters);
  start_at_character(call, regex, text, start);
  const std::optional<string_view> found = find_occurrence(regex, occurrence, group);
  if (!found) return 0;
  return count_characters(text.substr(0, offset_in(text, *found) + of_end * found->size())) + 1;
}

// The groups of the last match, or the match itself if the pattern has none.
string_view groups_as_array(Regex& regex, ArrayWriter& writer) {
  for (size_t i = regex.group_count() > 0 ? 1 : 0; i <= regex.group_count(); ++i) {
    const std::optional<string_view> group = regex.group(i);
    group ? writer.add_string(*group) : writer.add_null();
  }
  return writer.finish();
}

std::optional<std::string> first_match(const ScalarCall& call, string_view text,
                                       string_view pattern, string_view letters) {
  Regex& regex = regex_without_global(call, "regexp_match", pattern, letters);
  regex.start(text, call.context);
  if (!regex.next_match()) return std::nullopt;
  ArrayWriter writer(TypeId::Text);
  return std::string(groups_as_array(regex, writer));
}

Vector all_matches(const ScalarCall& call) {
  const RegexOptions options(call, call.args[2].string_at(0));
  Regex& regex = Regex::get(call.args[1].string_at(0), options.flags);
  regex.start(call.args[0].string_at(0), call.context);
  ArrayWriter writer(TypeId::Text);
  // Packed into one array, which bounds their total size.
  ArrayWriter matches(TypeId::Bytea);
  while ((options.is_global || matches.size() == 0) && regex.next_match()) {
    matches.add_string(groups_as_array(regex, writer));
  }
  return ArrayReader(matches.finish(), TypeId::Bytea).elements().retyped(call.result);
}

void bind_all_matches(BoundCall& call, SetFunction& function) {
  computed_rows([kernel = collated_kernel(call, all_matches)](const ScalarCall& one) -> Batch {
    const Vector rows = kernel(one);
    return {{rows}, rows.size()};
  })(call, function);
}

std::string split_at_matches(const ScalarCall& call, string_view text, string_view pattern,
                             string_view letters) {
  Regex& regex = regex_without_global(call, "regexp_split_to_array", pattern, letters);
  regex.start(text, call.context);
  ArrayWriter parts(TypeId::Text);
  size_t part_start = 0;
  while (regex.next_match()) {
    const string_view match = regex.group(0).value();
    const size_t at = offset_in(text, match);
    // An empty match splits only between two characters of a part.
    if (match.empty() && (at == part_start || at == text.size())) continue;
    parts.add_string(text.substr(part_start, at - part_start));
    part_start = at + match.size();
  }
  parts.add_string(text.substr(part_start));
  return std::string(parts.finish());
}

void add_match_operator(FunctionRegistry& registry, string_view symbol) {
  const bool ignores_case = symbol.ends_with('*');
  const bool is_negated = symbol.starts_with('!');
  for (const TypeId type : {TypeId::Text, TypeId::Bpchar}) {
    registry
        .add_operator(
            symbol, {{type, TypeId::Text}, TypeId::Bool},
            [=](const ScalarCall& call, string_view text, string_view pattern) {
              const RegexFlags flags{.ctype = call.context.ctype, .ignores_case = ignores_case};
              return Regex::get(pattern, flags).occurs_in(text, call.context) != is_negated;
            })
        .on_bind(use_collation);
  }
}

}  // namespace

void register_regex_functions(FunctionRegistry& registry) {
  using enum TypeId;
  for (const char* symbol : {"~", "~*", "!~", "!~*"}) add_match_operator(registry, symbol);
  const Value zero = Value::int4(0);
  const Value one = Value::int4(1);
  const Value no_flags = Value::text("");
  registry
      .add_scalar(
          "regexp_like",
          [](const ScalarCall& call, string_view text, string_view pattern, string_view letters) {
            return regex_without_global(call, "regexp_like", pattern, letters)
                .occurs_in(text, call.context);
          })
      .with_defaults({no_flags})
      .on_bind(use_collation);
  registry.add_scalar("regexp_replace", replace_by_flags)
      .with_defaults({no_flags})
      .on_bind(use_collation);
  registry.add_scalar("regexp_replace", replace_by_number)
      .with_defaults({one, no_flags})
      .on_bind(use_collation);
  registry.add_scalar("regexp_count", count_matches)
      .with_defaults({one, no_flags})
      .on_bind(use_collation);
  registry.add_scalar("regexp_substr", matched_text)
      .with_defaults({one, one, no_flags, zero})
      .on_bind(use_collation);
  registry.add_scalar("regexp_instr", matched_position)
      .with_defaults({one, one, zero, no_flags, zero})
      .on_bind(use_collation);

  const Signature to_array{
      .params = {Text, Text, Text}, .result = Type(Text).array_of(), .defaults = {no_flags}};
  registry.add_scalar("regexp_match", to_array, first_match).on_bind(use_collation);
  registry.add_scalar("regexp_split_to_array", to_array, split_at_matches).on_bind(use_collation);
  add_unnested_form(registry, "regexp_split_to_table", "regexp_split_to_array");
  registry.add_set_function("regexp_matches", {to_array, bind_all_matches});
}

}  // namespace asofdb
