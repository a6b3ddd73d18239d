#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "functions/registry/function_registry.h"

namespace asofdb {

// A row of pg_proc. Its oid holds for one release only.
struct ProcedureEntry {
  Oid oid;
  std::string name;
  const Signature* signature;
  char kind = 'f';  // prokind
  bool returns_set = false;
  bool is_strict = false;
  Volatility volatility = Volatility::Immutable;
};

// The registry's functions, and the input and output functions that pg_type names, which cannot
// be called. In order of oid.
std::vector<ProcedureEntry> list_procedures(const FunctionRegistry& functions);
std::optional<ProcedureEntry> find_procedure(const FunctionRegistry& functions, Oid oid);

enum class TypeFunction : uint8_t { Input, Output, Receive, Send };
Oid type_function_oid(Type type, TypeFunction function);

}  // namespace asofdb
