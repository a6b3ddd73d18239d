#pragma once

#include <optional>
#include <string>
#include <string_view>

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
  // The parts of an array, and of an object, one by one. `position` starts at zero.
  virtual std::optional<std::string_view> next_element(std::string_view array,
                                                       size_t& position) const = 0;
  virtual std::optional<JsonMember> next_member(std::string_view object,
                                                size_t& position) const = 0;
  virtual size_t element_count(std::string_view array) const = 0;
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
