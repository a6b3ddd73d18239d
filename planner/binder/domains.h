#pragma once

#include "planner/binder/binding.h"

// A value of a domain has the domain's base type. The binder adds the checks wherever a value
// enters a domain, and remembers which expressions have passed them: see Binding::domain_of.
namespace asofdb {

// resolve_type_name, noting the name if the text is to be stored.
DeclaredType bind_type_name(Binding& binding, const pg_query::TypeName& name);

// `value` has the base type. The result fails with 23502 or 23514 unless the domain admits it.
// With no domain, it is `value`, which then counts as being of none.
ExprPtr enter_domain(Binding& binding, ExprPtr value, DomainUse domain);

}  // namespace asofdb
