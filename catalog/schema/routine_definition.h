#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/schema/definitions.h"
#include "functions/registry/signature.h"
#include "functions/scalar_function.h"

namespace asofdb {

constexpr size_t max_routine_parameters = 100;

// The type of a parameter or a result, which has no modifier.
struct RoutineType {
  // None unless it is anyelement or the like.
  Pseudo pseudo() const;

  Oid oid = 0;
  Oid relation = 0;  // for a record that is a row of this table or view

  friend bool operator==(const RoutineType&, const RoutineType&) = default;
};

// The letters are those of pg_proc, and are stored.
enum class ParameterMode : char { In = 'i', Out = 'o', InOut = 'b', Variadic = 'v', Table = 't' };

struct RoutineParameter {
  bool is_input() const { return mode != ParameterMode::Out && mode != ParameterMode::Table; }
  bool is_output() const { return mode != ParameterMode::In && mode != ParameterMode::Variadic; }

  std::string name;  // may be empty
  ParameterMode mode = ParameterMode::In;
  RoutineType type;
  std::optional<StoredExpression> default_value;
};

// The numbers are stored.
enum class BodyForm : uint8_t {
  String,  // AS '...', whose names are looked up at each call
  Return,  // RETURN expression, kept as a SELECT of it
  Atomic,  // BEGIN ATOMIC ... END
};

// A function or a procedure in SQL. Its name and the types of its inputs identify it in its schema.
struct RoutineDefinition : CatalogObject {
  RoutineDefinition() : CatalogObject(ObjectKind::Routine) {}

  std::string_view noun() const { return is_procedure ? "procedure" : "function"; }
  // What the body knows as $1, $2 and so on.
  std::vector<const RoutineParameter*> inputs() const;
  std::vector<const RoutineParameter*> outputs() const;
  std::vector<RoutineType> input_types() const;
  bool is_polymorphic() const;
  // Whether calls of the two give the same results.
  bool computes_like(const RoutineDefinition& other) const;
  // Those of its types, its defaults and its body.
  std::vector<Dependency> dependencies() const;

  bool is_procedure = false;
  std::vector<RoutineParameter> parameters;
  // Record for several outputs, and for any of a procedure.
  RoutineType result;
  bool returns_set = false;
  std::vector<Dependency> type_dependencies;  // the enums, domains and relations among its types

  BodyForm form = BodyForm::String;
  // Statements between semicolons. A string is kept as written and depends on nothing. The other
  // forms are schema-qualified.
  StoredExpression body;

  Volatility volatility = Volatility::Volatile;
  bool is_strict = false;
  bool is_security_definer = false;
  std::optional<std::vector<std::string>> search_path;
  // As "name=value", with the search path. The others have no effect, and nor has what follows.
  std::vector<std::string> settings;
  bool is_leakproof = false;
  char parallel = 'u';  // as in pg_proc
  float cost = default_cost;
  float rows = 0;

  static constexpr float default_cost = 100;
  static constexpr float default_set_rows = 1000;
};

using RoutinePtr = std::shared_ptr<const RoutineDefinition>;

// Those for which a parameter may be declared. Nothing for any other name.
std::optional<Oid> polymorphic_type_named(std::string_view name);

}  // namespace asofdb
