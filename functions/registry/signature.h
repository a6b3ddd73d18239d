#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "common/vector/value.h"

namespace asofdb {

// Parameter and result types that stand for more than one type, as PostgreSQL's pseudo-types do.
enum class Pseudo : uint8_t {
  None,
  Any,                 // any type, each argument its own; an unknown literal arrives as text
  AnyElement,          // one type throughout a call
  AnyNonArray,         // the same, but no array
  AnyEnum,             // the same, and an enum
  AnyArray,            // an array of that type
  AnyCompatible,       // the common type of all such arguments
  AnyCompatibleArray,  // an array of that type
  // A numeric that stays fixed if it is, where TypeId::Numeric would get values that carry their
  // own scale. An integer arrives as a fixed numeric. For definitions with a bind hook.
  AnyNumeric,
};

struct ParamType {
  Type type;
  Pseudo pseudo = Pseudo::None;

  ParamType(TypeId id) : type(id) {}
  ParamType(Type exact) : type(exact) {}
  ParamType(Pseudo kind)
      : type(kind == Pseudo::AnyNumeric ? TypeId::Numeric : TypeId::Unknown), pseudo(kind) {}

  bool is_polymorphic() const { return pseudo != Pseudo::None && pseudo != Pseudo::AnyNumeric; }
  // As in pg_proc.
  Oid oid() const;
};

// Written {{TypeId::Text, TypeId::Int4}, TypeId::Text}.
struct Signature {
  std::vector<ParamType> params;
  ParamType result = TypeId::Void;
  // The last parameter takes one or more arguments, which are passed one by one.
  bool is_variadic = false;
  // Of all the parameters, if a call may name them.
  std::vector<std::string> names;
  // Of the last parameters, which a call may then leave out.
  std::vector<Value> defaults;
  // The result is a record whose columns each call supplies, in ResolveContext::result_columns.
  bool has_open_result = false;

  // Such an overload needs a counterpart in microseconds, through which overload resolution finds
  // it.
  bool takes_nanoseconds() const {
    return std::ranges::any_of(params, [](const ParamType& p) { return p.type.has_nanoseconds(); });
  }
};

}  // namespace asofdb
