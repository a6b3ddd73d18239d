#pragma once

#include <string_view>

#include "common/types/nested/json.h"

namespace asofdb {

// Told of each part of a JSON text in turn.
class JsonVisitor {
 public:
  virtual ~JsonVisitor() = default;
  // Keys come as strings. The text is a string's characters, a number, "true", "false" or "null".
  virtual void scalar(JsonKind kind, std::string_view text) = 0;
  virtual void begin_container() = 0;
  virtual void end_container(JsonKind kind) = 0;
};

// Throws 22P02, or 54001 past max_json_depth. With a visitor, strings must also be valid text:
// \u0000 is 22P05.
void read_json(std::string_view text, JsonVisitor* visitor);

[[noreturn]] void throw_json_too_deep();

}  // namespace asofdb
