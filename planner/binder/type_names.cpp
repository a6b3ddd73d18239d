#include <algorithm>

#include "catalog/context/type_lookup.h"
#include "catalog/system/standard_domains.h"
#include "common/types/datetime/precision.h"
#include "planner/binder/binder.h"
#include "planner/binder/syntax.h"

namespace asofdb {
namespace {

// Modifiers that are lengths count the length word of PostgreSQL's storage.
constexpr int32_t length_header = 4;
constexpr int max_declared_length = 10'485'760;
constexpr int max_declared_precision = 1000;

std::vector<int> modifier_numbers(const pg::TypeName& name) {
  std::vector<int> numbers;
  for (const pg::Node& modifier : name.typmods()) {
    if (!modifier.a_const().has_ival()) {
      throw SqlError(SqlState::SyntaxError,
                     "type modifiers must be simple constants or identifiers");
    }
    numbers.push_back(modifier.a_const().ival().ival());
  }
  return numbers;
}

int32_t numeric_modifier(int precision, int scale) {
  if (precision < 1 || precision > max_declared_precision) {
    throw SqlError(SqlState::InvalidParameterValue, "NUMERIC precision {} must be between 1 and {}",
                   precision, max_declared_precision);
  }
  if (scale < -max_declared_precision || scale > max_declared_precision) {
    throw SqlError(SqlState::InvalidParameterValue, "NUMERIC scale {} must be between {} and {}",
                   scale, -max_declared_precision, max_declared_precision);
  }
  return (precision << 16 | (scale & 0x7ff)) + length_header;
}

int32_t length_modifier(int length, std::string_view type) {
  if (length < 1) {
    throw SqlError(SqlState::InvalidParameterValue, "length for type {} must be at least 1", type);
  }
  if (length > max_declared_length) {
    throw SqlError(SqlState::InvalidParameterValue, "length for type {} cannot exceed {}", type,
                   max_declared_length);
  }
  return length + length_header;
}

int32_t second_digits(int precision, int most = Nanos::digits) {
  if (precision < 0) {
    throw SqlError(SqlState::InvalidParameterValue, "precision {} must not be negative", precision);
  }
  return std::min(precision, most);
}

// The first number has a bit for each field.
int32_t interval_modifier(const std::vector<int>& numbers) {
  constexpr int all_fields = 0x7fff;
  constexpr int full_precision = 0xffff;
  if (numbers.size() == 1 && numbers[0] == all_fields) return no_typmod;
  return (numbers[0] & all_fields) << 16 |
         (numbers.size() == 2 ? second_digits(numbers[1]) : full_precision);
}

int32_t type_modifier(Type type, const std::vector<int>& numbers) {
  if (numbers.empty()) return no_typmod;
  const size_t most = type.id == TypeId::Numeric || type.id == TypeId::Interval ? 2 : 1;
  if (numbers.size() > most) {
    throw SqlError(SqlState::InvalidParameterValue, "invalid type modifier");
  }
  switch (type.id) {
    case TypeId::Numeric: return numeric_modifier(numbers[0], numbers.size() == 2 ? numbers[1] : 0);
    case TypeId::Varchar: return length_modifier(numbers[0], "varchar");
    case TypeId::Bpchar: return length_modifier(numbers[0], "char");
    case TypeId::Time:
    case TypeId::TimeTz: return second_digits(numbers[0], Micros::digits);
    case TypeId::Timestamp:
    case TypeId::TimestampTz: return second_digits(numbers[0]);
    case TypeId::Interval: return interval_modifier(numbers);
    default:
      throw SqlError(SqlState::SyntaxError, "type modifier is not allowed for type \"{}\"",
                     type.name());
  }
}

std::optional<DeclaredType> user_type_named(const pg::TypeName& name, const CatalogContext& names) {
  const NodeList& parts = name.names();
  const RelationName written{parts.size() > 1 ? string_of(parts[parts.size() - 2]) : "",
                             string_of(*parts.rbegin())};
  if (!written.schema.empty() && !names.find_schema(written.schema)) {
    throw SqlError(SqlState::InvalidSchemaName, "schema \"{}\" does not exist", written.schema);
  }
  const std::optional<DeclaredType> type = find_declared_type(names, written);
  if (!type) return std::nullopt;
  if (!name.typmods().empty()) {
    throw SqlError(SqlState::SyntaxError, "type modifier is not allowed for type \"{}\"",
                   written.name);
  }
  return name.array_bounds().empty() ? *type : type->array_of();
}

DeclaredType named_type(const pg::TypeName& name, const CatalogContext& names) {
  if (name.setof() || name.pct_type()) throw unsupported(name.setof() ? "SETOF" : "%TYPE");
  const std::string_view bare = builtin_name(name.names());
  if (is_unsupported_type(bare)) {
    throw unsupported(fmt::format("type {}", bare));
  }
  if (name.names_size() == 2 &&
      find_standard_domain(string_of(name.names(0)), string_of(name.names(1)))) {
    throw unsupported("a domain anywhere but in a cast");
  }
  const std::optional<Type> type = Type::from_name(bare);
  if (const auto declared = type ? std::nullopt : user_type_named(name, names)) return *declared;
  const bool has_brackets = !name.array_bounds().empty();
  if (!type || (has_brackets && (type->is_array || type_info(type->id).array_oid == 0))) {
    throw SqlError(SqlState::UndefinedObject, "type \"{}{}\" does not exist",
                   dotted_name(name.names()), has_brackets ? "[]" : "");
  }
  return {Type::declared(type->id, type_modifier(*type, modifier_numbers(name)),
                         type->is_array || has_brackets)};
}

}  // namespace

DeclaredType resolve_type_name(const pg::TypeName& name, const CatalogContext& names) {
  try {
    return named_type(name, names);
  } catch (const SqlError& error) {
    throw error.at(name.location());
  }
}

Collation resolve_collation(const pg::CollateClause& clause, Type type) {
  if (!is_collatable(type) && !type.is(TypeId::Unknown)) {
    throw SqlError(SqlState::DatatypeMismatch, "collations are not supported by type {}",
                   type.sql_name())
        .at(clause.location());
  }
  if (const std::optional<Collation> found = find_collation(builtin_name(clause.collname()))) {
    return *found;
  }
  throw SqlError(SqlState::UndefinedObject, "collation \"{}\" for encoding \"UTF8\" does not exist",
                 dotted_name(clause.collname()))
      .with_hint("The table pg_collation lists the collations.")
      .at(clause.location());
}

}  // namespace asofdb
