#pragma once

#include <cstdint>

#include "common/settings.h"
#include "functions/locale/character_type.h"
#include "protocol/fields.h"

namespace asofdb {

// In the order of the choices of the isolation settings.
enum class IsolationChoice : uint8_t {
  Serializable,
  RepeatableRead,
  ReadCommitted,
  ReadUncommitted
};

// In the order of the choices of plan_cache_mode.
enum class PlanCacheMode : uint8_t { Auto, ForceGeneric, ForceCustom };

struct TransactionMode {
  IsolationChoice isolation = IsolationChoice::ReadCommitted;
  bool read_only = false;
  bool deferrable = false;

  friend bool operator==(const TransactionMode&, const TransactionMode&) = default;
};

// The settings that statements see, and those that only the session acts on.
struct SessionValues : Settings {
  Ctype ctype = Ctype::Ascii;
  TransactionMode default_mode;
  TransactionMode mode;
  Severity min_client_severity = Severity::Notice;
  int64_t idle_in_transaction_timeout_ms = 0;
  int64_t idle_session_timeout_ms = 0;
  int64_t transaction_timeout_ms = 0;
  int timestamp_digits = 6;
  bool restricts_views = false;
  PlanCacheMode plan_cache_mode = PlanCacheMode::Auto;
  // Roles are held by id, so that renaming one changes nobody's rights.
  Oid session_user = 0;
  Oid role = 0;  // zero unless SET ROLE is in force
  // While a materialized view's query runs as its owner, who must not become the caller again.
  bool is_role_fixed = false;

  Oid current_user() const { return role != 0 ? role : session_user; }
};

}  // namespace asofdb
