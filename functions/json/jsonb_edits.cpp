#include <algorithm>

#include "common/types/nested/array.h"
#include "common/types/nested/jsonb.h"
#include "functions/json/json_form.h"
#include "functions/json/json_groups.h"
#include "functions/registry/function_registry.h"

// The functions that make a changed copy of a jsonb value.
namespace asofdb {
namespace {

using std::string_view;
using Members = std::vector<std::pair<std::string, std::string>>;

void add_members(Jsonb object, Members& members) {
  for (uint32_t i = 0; i < object.size(); ++i)
    members.emplace_back(object.key_at(i), object.at(i).bytes());
}

// Anything but an array counts as one element.
void add_elements(Jsonb value, std::vector<std::string>& elements) {
  if (!value.is(JsonKind::Array)) return elements.push_back(std::string(value.bytes()));
  for (uint32_t i = 0; i < value.size(); ++i) elements.emplace_back(value.at(i).bytes());
}

Jsonb require_container(string_view bytes, const char* action) {
  if (Jsonb(bytes).is_container()) return Jsonb(bytes);
  throw SqlError(SqlState::InvalidParameterValue, "cannot {} scalar", action);
}

std::string concatenate_jsonb(string_view left, string_view right) {
  if (Jsonb(left).is(JsonKind::Object) && Jsonb(right).is(JsonKind::Object)) {
    Members members;
    for (const string_view side : {left, right}) add_members(Jsonb(side), members);
    return jsonb_object(std::move(members));
  }
  std::vector<std::string> elements;
  for (const string_view side : {left, right}) add_elements(Jsonb(side), elements);
  return jsonb_array(elements);
}

std::string delete_key(string_view bytes, string_view key) {
  const Jsonb value = require_container(bytes, "delete from");
  if (value.is(JsonKind::Object)) {
    Members members;
    add_members(value, members);
    std::erase_if(members, [&](const auto& member) { return member.first == key; });
    return jsonb_object(std::move(members));
  }
  std::vector<std::string> elements;
  add_elements(value, elements);
  std::erase(elements, jsonb_string(key));
  return jsonb_array(elements);
}

std::string delete_keys(string_view bytes, string_view key_array) {
  std::string result(require_container(bytes, "delete from").bytes());
  const ArrayReader keys(key_array, TypeId::Text);
  for (uint32_t i = 0; i < keys.size(); ++i) {
    if (!keys.is_null(i)) result = delete_key(result, keys.string_at(i));
  }
  return result;
}

// One change at the end of a path. A path that leads nowhere changes nothing.
struct PathEdit {
  enum class Action : uint8_t { Delete, Replace, ReplaceOrAdd, InsertBefore, InsertAfter };

  Action action;
  ArrayReader path;
  string_view replacement;

  bool adds() const { return action >= Action::ReplaceOrAdd; }
  bool inserts() const { return action >= Action::InsertBefore; }

  std::string apply(Jsonb value, uint32_t depth = 0) const {
    const bool has_nothing_to_change = depth == 0 && value.size() == 0 && !adds();
    if (depth == path.size() || has_nothing_to_change) return std::string(value.bytes());
    if (path.is_null(depth)) {
      throw SqlError(SqlState::NullValueNotAllowed, "path element at position {} is null",
                     depth + 1);
    }
    if (!value.is_container()) return std::string(value.bytes());
    return value.is(JsonKind::Object) ? apply_to_object(value, depth)
                                      : apply_to_array(value, depth);
  }

  std::string apply_to_object(Jsonb object, uint32_t depth) const {
    const string_view key = path.string_at(depth);
    const std::optional<Jsonb> found = object.find(key);
    Members members;
    add_members(object, members);
    if (depth + 1 < path.size()) {
      if (found) members.emplace_back(key, apply(*found, depth + 1));
    } else if (action == Action::Delete) {
      return delete_key(object.bytes(), key);
    } else if (found && inserts()) {
      throw SqlError(SqlState::InvalidParameterValue, "cannot replace existing key")
          .with_hint("Try using the function jsonb_set to replace key value.");
    } else if (found || adds()) {
      members.emplace_back(key, replacement);
    }
    return jsonb_object(std::move(members));
  }

  std::string apply_to_array(Jsonb array, uint32_t depth) const {
    const std::optional<int32_t> step = path_index(path.string_at(depth));
    if (!step) {
      throw SqlError(SqlState::InvalidTextRepresentation,
                     "path element at position {} is not an integer: \"{}\"", depth + 1,
                     path.string_at(depth));
    }
    const int64_t size = array.size();
    const int64_t index = *step < 0 ? size + *step : *step;
    const bool exists = index >= 0 && index < size;
    std::vector<std::string> elements;
    add_elements(array, elements);
    if (depth + 1 < path.size()) {
      if (exists) elements[index] = apply(array.at(index), depth + 1);
    } else if (exists && action == Action::Delete) {
      elements.erase(elements.begin() + index);
    } else if (exists && !inserts()) {
      elements[index] = replacement;
    } else if (adds()) {
      const int64_t position = index + (action == Action::InsertAfter ? 1 : 0);
      elements.emplace(elements.begin() + std::clamp<int64_t>(position, 0, size), replacement);
    }
    return jsonb_array(elements);
  }
};

std::string edit_path(PathEdit::Action action, string_view bytes, string_view path,
                      string_view replacement = {}) {
  const char* verb = action == PathEdit::Action::Delete ? "delete path in" : "set path in";
  return PathEdit{action, {path, TypeId::Text}, replacement}.apply(require_container(bytes, verb));
}

std::string delete_index(string_view bytes, int32_t index) {
  if (require_container(bytes, "delete from").is(JsonKind::Object)) {
    throw SqlError(SqlState::InvalidParameterValue,
                   "cannot delete from object using integer index");
  }
  ArrayWriter path(TypeId::Text);
  path.add_string(std::to_string(index));
  return edit_path(PathEdit::Action::Delete, bytes, path.finish());
}

std::string indented_jsonb(string_view bytes) {
  std::string text;
  Jsonb(bytes).print_indented(text);
  return text;
}

}  // namespace

void register_jsonb_edits(FunctionRegistry& registry) {
  using enum PathEdit::Action;
  const Type jsonb = TypeId::Jsonb;
  const Type texts = Type(TypeId::Text).array_of();
  registry.add_operator("||", {{jsonb, jsonb}, jsonb}, concatenate_jsonb);
  registry.add_operator("-", {{jsonb, TypeId::Text}, jsonb}, delete_key);
  registry.add_operator("-", {{jsonb, texts}, jsonb}, delete_keys);
  registry.add_operator("-", {{jsonb, TypeId::Int4}, jsonb}, delete_index);
  registry.add_operator("#-", {{jsonb, texts}, jsonb}, [](string_view bytes, string_view path) {
    return edit_path(Delete, bytes, path);
  });
  const Signature sets_path{{jsonb, texts, jsonb, TypeId::Bool}, jsonb};
  registry
      .add_scalar("jsonb_set", sets_path,
                  [](string_view bytes, string_view path, string_view value, bool adds) {
                    return edit_path(adds ? ReplaceOrAdd : Replace, bytes, path, value);
                  })
      .with_names({"jsonb_in", "path", "replacement", "create_if_missing"})
      .with_defaults({Value::boolean(true)});
  registry
      .add_scalar("jsonb_insert", sets_path,
                  [](string_view bytes, string_view path, string_view value, bool after) {
                    return edit_path(after ? InsertAfter : InsertBefore, bytes, path, value);
                  })
      .with_names({"jsonb_in", "path", "replacement", "insert_after"})
      .with_defaults({Value::boolean(false)});
  registry.add_scalar("jsonb_pretty", {{jsonb}, TypeId::Text}, indented_jsonb);
}

}  // namespace asofdb
