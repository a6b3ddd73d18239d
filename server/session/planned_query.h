#pragma once

#include <memory>
#include <vector>

#include "catalog/context/catalog_context.h"
#include "executor/query.h"
#include "server/settings/session_settings.h"

namespace asofdb {

// The settings, catalog and times that one statement sees. `functions` refers to the other two.
struct StatementScope {
  SessionValuesPtr settings;
  std::shared_ptr<CatalogContext> catalog;
  FunctionContext functions;
};

// A plan that is ready to run, with all that it needs kept alive.
struct PlannedQuery {
  std::shared_ptr<const Plan> plan;
  StatementScope scope;
  QueryEnvironment environment;
};

QueryEnvironment query_environment(SessionContext& session, ScannedRows rows, bool writes);

std::vector<Field> result_fields(const Plan& plan);

}  // namespace asofdb
