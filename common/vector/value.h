#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "common/type.h"

namespace asofdb {

// One value that owns its bytes, for constants and statistics rather than for rows in bulk.
class Value {
 public:
  Value() = default;

  static Value null(Type type) { return Value(type, true); }
  // `raw` has the C++ type of the type's layout.
  template <typename T>
  static Value of(Type type, T raw) {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(Int128));
    Value value(type, false);
    std::memcpy(&value.fixed_, &raw, sizeof(T));
    return value;
  }
  // For any integer layout.
  static Value of_integer(Type type, Int128 raw);
  // For the string layout.
  static Value of_bytes(Type type, std::string bytes);
  static Value boolean(bool raw) { return of<int8_t>(TypeId::Bool, raw ? 1 : 0); }
  static Value int4(int32_t raw) { return of(TypeId::Int4, raw); }
  static Value int8(int64_t raw) { return of(TypeId::Int8, raw); }
  static Value float8(double raw) { return of(TypeId::Float8, raw); }
  static Value text(std::string raw) { return of_bytes(TypeId::Text, std::move(raw)); }

  Type type() const { return type_; }
  bool is_null() const { return is_null_; }
  template <typename T>
  T as() const {
    T raw;
    std::memcpy(&raw, &fixed_, sizeof(T));
    return raw;
  }
  Int128 as_integer() const;
  bool is_true() const { return !is_null_ && as<int8_t>() != 0; }
  const std::string& bytes() const { return bytes_; }

  // The same bits under another type of the same layout.
  Value retyped(Type type) const;

  // Identity, not SQL equality: NULL is NULL, and 1.0 is not 1.00.
  friend bool operator==(const Value&, const Value&) = default;
  uint64_t hash() const;

 private:
  Value(Type type, bool is_null) : type_(type), is_null_(is_null) {}

  Type type_;
  bool is_null_ = true;
  Int128 fixed_ = 0;
  std::string bytes_;
};

}  // namespace asofdb
