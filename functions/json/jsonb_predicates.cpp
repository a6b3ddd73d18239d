#include "common/types/nested/array.h"
#include "common/types/nested/jsonb.h"
#include "functions/json/json_groups.h"
#include "functions/registry/function_registry.h"

// Containment and existence.
namespace asofdb {
namespace {

bool equal_scalars(Jsonb a, Jsonb b) {
  if (a.bytes() == b.bytes()) return true;
  if (!a.is(JsonKind::Number) || !b.is(JsonKind::Number)) return false;
  std::string keys[2];
  a.append_sort_key(keys[0]);
  b.append_sort_key(keys[1]);
  return keys[0] == keys[1];
}

bool contains_alike(Jsonb outer, Jsonb inner);

bool has_element_containing(Jsonb array, Jsonb inner) {
  for (uint32_t i = 0; i < array.size(); ++i) {
    if (contains_alike(array.at(i), inner)) return true;
  }
  return false;
}

bool contains_alike(Jsonb outer, Jsonb inner) {
  if (outer.kind() != inner.kind()) return false;
  if (!inner.is_container()) return equal_scalars(outer, inner);
  for (uint32_t i = 0; i < inner.size(); ++i) {
    if (inner.is(JsonKind::Array)) {
      if (!has_element_containing(outer, inner.at(i))) return false;
    } else if (const std::optional<Jsonb> value = outer.find(inner.key_at(i));
               !value || !contains_alike(*value, inner.at(i))) {
      return false;
    }
  }
  return true;
}

// Only at the top may an array contain a bare scalar.
bool jsonb_contains(std::string_view outer_bytes, std::string_view inner_bytes) {
  const Jsonb outer(outer_bytes);
  const Jsonb inner(inner_bytes);
  return outer.is(JsonKind::Array) && !inner.is_container() ? has_element_containing(outer, inner)
                                                            : contains_alike(outer, inner);
}

bool jsonb_exists(std::string_view bytes, std::string_view key) {
  const Jsonb value(bytes);
  return value.is(JsonKind::Object) ? value.find(key).has_value()
                                    : jsonb_contains(bytes, jsonb_string(key));
}

template <bool NeedsAll>
bool jsonb_exist(std::string_view bytes, std::string_view key_array) {
  const ArrayReader keys(key_array, TypeId::Text);
  for (uint32_t i = 0; i < keys.size(); ++i) {
    if (!keys.is_null(i) && jsonb_exists(bytes, keys.string_at(i)) != NeedsAll) return !NeedsAll;
  }
  return NeedsAll;
}

}  // namespace

void register_jsonb_predicates(FunctionRegistry& registry) {
  using enum TypeId;
  const auto add = [&](const char* symbol, const char* name, Type right,
                       bool (*test)(std::string_view, std::string_view)) {
    registry.add_operator(symbol, {{Jsonb, right}, Bool}, test).never_fails();
    registry.add_scalar(name, {{Jsonb, right}, Bool}, test).never_fails();
  };
  add("@>", "jsonb_contains", Jsonb, jsonb_contains);
  add("<@", "jsonb_contained", Jsonb,
      [](std::string_view inner, std::string_view outer) { return jsonb_contains(outer, inner); });
  add("?", "jsonb_exists", Text, jsonb_exists);
  add("?|", "jsonb_exists_any", Type(Text).array_of(), jsonb_exist<false>);
  add("?&", "jsonb_exists_all", Type(Text).array_of(), jsonb_exist<true>);
}

}  // namespace asofdb
