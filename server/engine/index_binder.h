#pragma once

#include <memory>

#include "catalog/schema/bound_index.h"

namespace asofdb {

class FunctionRegistry;

// Binds outside any session, since background jobs compute keys too. It throws 42P17 for an
// expression that is not immutable. The registry must outlive it.
std::shared_ptr<IndexBinder> make_index_binder(const FunctionRegistry& functions);

}  // namespace asofdb
