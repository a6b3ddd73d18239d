#include "planner/binder/domains.h"

#include <algorithm>

#include "catalog/context/type_lookup.h"
#include "common/types/nested/array.h"
#include "functions/check_cancellation.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "functions/resolve/expr_collation.h"
#include "planner/binder/modify.h"
#include "planner/binder/sql_notes.h"

namespace asofdb {
namespace {

// What the values of a domain must satisfy, with its base domains. A test fails if it is false.
struct DomainTests {
  ColumnId input;
  ExprList tests;
  std::vector<SqlError> violations;  // one for each test

  void run(Evaluator& evaluator, const Vector& values) const {
    const std::vector<Vector> outcomes = evaluator.evaluate({{values}, values.size()});
    for (uint32_t row = 0; row < values.size(); ++row) {
      for (size_t i = 0; i < outcomes.size(); ++i) {
        const bool fails = !outcomes[i].is_null(row) && outcomes[i].at<int8_t>(row) == 0;
        if (fails) throw SqlError(violations[i]);
      }
    }
  }
};

// A later test is evaluated only for the values that the earlier ones admit, as it may fail itself.
void add_test(DomainTests& all, ExprPtr test, SqlError violation) {
  ExprList branches;
  for (const ExprPtr& earlier : can_fail(*test) ? all.tests : ExprList()) {
    branches.insert(branches.end(), {make_not(earlier), make_bool(true)});
  }
  branches.push_back(test);
  all.tests.push_back(branches.size() == 1 ? test : make_case(std::move(branches)));
  all.violations.push_back(std::move(violation));
}

void add_tests_of(Binding& binding, const TypeDefinition& named, const TypeDefinition& domain,
                  DomainTests& all) {
  const DepthGuard guard(binding);
  const Catalog& catalog = binding.catalog().catalog();
  const std::string name = visible_type_name(binding.catalog(), named);
  ErrorSubject subject{.schema = catalog.find(named.parent)->name, .data_type = named.name};
  const ExprPtr value = binding.columns.ref(all.input);
  if (domain.value.not_null) {
    add_test(all, make_is_not_null(value),
             SqlError(SqlState::NotNullViolation, "domain {} does not allow null values", name)
                 .about(subject));
  }
  if (const DomainUse base = domain.value.domain; base.oid != 0 && !base.is_array) {
    add_tests_of(binding, named, *catalog.find<TypeDefinition>(base.oid), all);
  }
  for (const CheckConstraint& check : domain.checks) {
    subject.constraint = check.name;
    add_test(all,
             bind_row_expression(binding, check.condition.sql, domain.as_relation(), {all.input}),
             SqlError(SqlState::CheckViolation,
                      "value for domain {} violates check constraint \"{}\"", name, check.name)
                 .about(subject));
  }
}

// The domain of the elements, for a domain over an array.
DomainUse elements_domain(const Catalog& catalog, DomainUse use) {
  do {
    use = catalog.find<TypeDefinition>(use.oid)->value.domain;
  } while (use.oid != 0 && !use.is_array);
  return use;
}

Vector test_domain(const DomainTests& all, bool are_elements, const ScalarCall& call) {
  Evaluator evaluator(all.tests, {&all.input, 1}, call.context);
  const Vector& values = call.args[0];
  if (!are_elements) all.run(evaluator, values);
  for (uint32_t row = 0; are_elements && row < call.size; ++row) {
    check_cancellation(call.context);
    if (values.is_null(row)) continue;
    if (const ArrayReader array(values, row); array.size() > 0)
      all.run(evaluator, array.elements());
  }
  return values;
}

ExprPtr with_domain_tests(Binding& binding, ExprPtr value, DomainUse use) {
  const Catalog& catalog = binding.catalog().catalog();
  if (const DomainUse inner = elements_domain(catalog, use); inner.oid != 0) {
    value = with_domain_tests(binding, std::move(value), inner);
  }
  const TypePtr domain = catalog.find<TypeDefinition>(use.oid);
  const Type type = value->type;
  DomainTests all{binding.columns.add(use.is_array ? type.element() : type, "value", {},
                                      DerivedCollation::of_column(domain->value.collation))};
  add_tests_of(binding, *domain, *domain, all);
  if (all.tests.empty()) return value;

  ScalarFunction function{.name = domain->name, .is_strict = use.is_array};
  function.variant = fmt::format("domain {}", use.type_oid());
  for (const ExprPtr& test : all.tests) {
    any_part(*test, [&](const Expr& part) {
      if (part.function)
        function.volatility = std::max(function.volatility, part.function->volatility);
      return false;
    });
  }
  function.kernel = std::bind_front(test_domain, std::move(all), use.is_array);
  return make_call(std::make_shared<const ScalarFunction>(std::move(function)), type,
                   {std::move(value)});
}

}  // namespace

DeclaredType bind_type_name(Binding& binding, const pg::TypeName& name) {
  const CatalogContext* literals = binding.literal_context.catalog;
  const DeclaredType type = resolve_type_name(name, literals ? *literals : binding.catalog());
  const TypePtr named = find_user_type(binding.catalog().catalog(), type.oid());
  if (named && binding.notes) binding.notes->type_names.push_back({&name, named->oid});
  return type;
}

ExprPtr enter_domain(Binding& binding, ExprPtr value, DomainUse domain) {
  if (binding.domain_of(*value) == domain) return value;
  if (domain.oid != 0) {
    value = with_domain_tests(binding, std::move(value), domain);
    const Collation own =
        binding.catalog().catalog().find<TypeDefinition>(domain.oid)->value.collation;
    if (own != Collation::Default)
      value = with_collation(std::move(value), DerivedCollation::of_column(own));
  }
  return binding.with_domain(*value, domain);
}

}  // namespace asofdb
