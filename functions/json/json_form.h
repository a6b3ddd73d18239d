#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/type.h"
#include "common/types/nested/json.h"

namespace asofdb {

// Reads the values of json, or of jsonb, so that one function can serve both. Parts are views of
// the value that they come from, and are values of the same form.
class JsonForm {
 public:
  virtual ~JsonForm() = default;

  virtual TypeId type() const = 0;
  // "json" or "jsonb", with which the names of functions begin.
  std::string name() const { return Type(type()).name(); }

  virtual JsonKind kind(std::string_view value) const = 0;
  // Of an array, and of an object.
  virtual std::vector<std::string_view> elements(std::string_view array) const = 0;
  virtual std::vector<JsonMember> members(std::string_view object) const = 0;
  // Empty if the value is of another kind, or has no such part. A negative index counts from the
  // end.
  virtual std::optional<std::string_view> field(std::string_view value,
                                                std::string_view key) const = 0;
  virtual std::optional<std::string_view> element(std::string_view value, int64_t index) const = 0;
  // A string without its quotes, nothing for null, and anything else as JSON.
  virtual std::optional<std::string> as_text(std::string_view value) const = 0;
  // From valid JSON.
  virtual std::string from_json(std::string json) const = 0;
};

const JsonForm& json_text_form();
const JsonForm& json_binary_form();

// The index that a step of a path spells, if it is one.
std::optional<int32_t> path_index(std::string_view step);

}  // namespace asofdb
