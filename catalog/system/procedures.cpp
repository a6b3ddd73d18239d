#include "catalog/system/procedures.h"

#include <algorithm>

namespace asofdb {
namespace {

constexpr Oid first_type_function_oid = 6500;
constexpr Oid first_registered_oid = 7000;
constexpr std::string_view type_function_suffixes[] = {"in", "out", "recv", "send"};

// Drivers know types by these names, and PostgreSQL's newer types put an underscore in them.
std::string type_function_stem(Type type) {
  using enum TypeId;
  if (type.is_array) return "array_";
  if (type.is_range()) return "range_";
  const bool is_newer = type.id == Numeric || (type.id >= Date && type.id <= Jsonb) ||
                        type.id == PgNodeTree || type.id == Record || type.id == Void ||
                        (type.id >= Inet && type.id <= PgLsn) ||
                        (type.id >= MacAddr && type.id <= TimeTz) || type.id == Enum;
  return type.name() + (is_newer ? "_" : "");
}

void add_type_functions(Type type, std::vector<ProcedureEntry>& entries) {
  static const Signature opaque{{Pseudo::Any}, Pseudo::Any};
  for (size_t i = 0; i < std::size(type_function_suffixes); ++i) {
    entries.push_back({type_function_oid(type, static_cast<TypeFunction>(i)),
                       type_function_stem(type).append(type_function_suffixes[i]), &opaque});
  }
}

}  // namespace

Oid type_function_oid(Type type, TypeFunction function) {
  const TypeId owner = type.is_range() ? TypeId::Int4Range : type.id;  // ranges share theirs
  const Oid position = type.is_array ? 0 : static_cast<Oid>(owner) + 1;
  return first_type_function_oid + position * std::size(type_function_suffixes) +
         static_cast<Oid>(function);
}

std::vector<ProcedureEntry> list_procedures(const FunctionRegistry& functions) {
  std::vector<ProcedureEntry> entries;
  add_type_functions(Type(TypeId::Text).array_of(), entries);
  for (const TypeInfo& info : all_types()) {
    if (!Type(info.id).is_range() || info.id == TypeId::Int4Range)
      add_type_functions(info.id, entries);
  }
  add_type_functions(TypeId::Enum, entries);
  Oid oid = first_registered_oid;
  const auto add_all = [&](const auto& overloads, char kind, bool returns_set) {
    for (const auto& [name, definitions] : overloads) {
      if (returns_set && functions.scalars().contains(name)) continue;  // its form for FROM
      for (const auto& definition : definitions) {
        // A nanosecond overload has the same type oids as its microsecond one, so it is not listed.
        if (definition.signature.takes_nanoseconds()) continue;
        entries.push_back({oid++, name, &definition.signature, kind, returns_set});
        if constexpr (requires { definition.function; }) {
          entries.back().is_strict = definition.function.is_strict;
          entries.back().volatility = definition.function.volatility;
        }
      }
    }
  };
  add_all(functions.scalars(), 'f', false);
  add_all(functions.set_functions(), 'f', true);
  add_all(functions.aggregates(), 'a', false);
  add_all(functions.ordered_set_aggregates(), 'a', false);
  return entries;
}

std::optional<ProcedureEntry> find_procedure(const FunctionRegistry& functions, Oid oid) {
  const std::vector<ProcedureEntry> entries = list_procedures(functions);
  const auto found = std::ranges::find(entries, oid, &ProcedureEntry::oid);
  return found == entries.end() ? std::nullopt : std::optional(*found);
}

}  // namespace asofdb
