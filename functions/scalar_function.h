#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/vector/vector.h"
#include "functions/function_context.h"

namespace asofdb {

enum class Volatility : uint8_t {
  Immutable,
  Stable,  // the same throughout a statement
  Volatile,
};

// Something outside its arguments through which one call can affect another.
enum class SharedState : uint8_t { None, Sequences, Settings, Clock, Sessions, Random };

struct ScalarCall {
  std::span<const Vector> args;  // of any shape, each with `size` rows
  uint32_t size;
  Type result;
  const FunctionContext& context;
};

// Thread-safe. Deals with NULL arguments itself.
using ScalarKernel = std::function<Vector(const ScalarCall&)>;

// A function, operator or cast, resolved for the exact types of its arguments.
struct ScalarFunction {
  std::string name;  // an operator's is its symbol
  bool is_operator = false;
  Volatility volatility = Volatility::Immutable;
  bool is_strict = true;  // NULL whenever an argument is
  bool can_fail = true;   // for some values of its arguments
  SharedState state = SharedState::None;
  bool changes_state = false;  // rather than only reads it
  ScalarKernel kernel;
  // Tells apart functions whose name, arguments and type are the same but whose results are not.
  std::string variant;

  // The variant whose last argument is an array that was marked VARIADIC.
  static constexpr const char* variadic = "variadic";
};

using ScalarFunctionPtr = std::shared_ptr<const ScalarFunction>;

}  // namespace asofdb
