#pragma once

#include <string>
#include <string_view>

#include "common/types/bytes.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/value.h"

// A value that is not NULL as it lies within an array or a record: a string's bytes, or a slot's.
namespace asofdb {

inline std::string bytes_of_value(const Value& value) {
  if (value.type().layout() == Layout::String) return value.bytes();
  const auto slot = value.as<Int128>();
  return {reinterpret_cast<const char*>(&slot), value.type().width()};
}

inline Value value_from_bytes(Type type, std::string_view bytes) {
  if (type.layout() == Layout::String) return Value::of_bytes(type, std::string(bytes));
  return dispatch_width(type.layout(),
                        [&]<typename T>(T) { return Value::of(type, unaligned::load<T>(bytes)); });
}

}  // namespace asofdb
