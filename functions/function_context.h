#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "common/async/cancellation.h"
#include "common/async/clock.h"
#include "common/settings.h"
#include "functions/locale/character_type.h"

namespace asofdb {

// The catalog and the session, as the functions that the catalog and server layers register see
// them. Those layers define these classes.
class CatalogContext;
class SessionContext;

class PendingSleep;

// What a function may know of the statement that calls it. Workers share one.
struct FunctionContext {
  const Settings& settings;
  // As timestamptz values.
  int64_t transaction_start = 0;
  int64_t statement_start = 0;
  // Null where there is no statement, as in a unit test.
  Cancellation* cancellation = nullptr;
  CatalogContext* catalog = nullptr;
  SessionContext* session = nullptr;
  // The database's, or that of the call's collation for a function that is bound by use_collation.
  Ctype ctype = Ctype::Ascii;
  // How many errors ExprKind::Prefilter and ExprKind::OrNull have set aside. Copies share it.
  std::shared_ptr<std::atomic<uint64_t>> postponed_errors =
      std::make_shared<std::atomic<uint64_t>>(0);
  Clock* clock = &system_clock();
  // Null outside a running query.
  PendingSleep* sleep = nullptr;
};

}  // namespace asofdb
