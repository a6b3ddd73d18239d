#include "server/system/lock_functions.h"

#include "catalog/system/system_table.h"
#include "common/types/nested/array.h"
#include "functions/arrays/array_rows.h"
#include "functions/pending_sleep.h"
#include "functions/registry/function_registry.h"
#include "server/session/session_context.h"
#include "server/system/lock_views.h"
#include "transaction/locks/advisory_locks.h"
#include "transaction/notify/channels.h"

namespace asofdb {
namespace {

CatalogSession& calling_session(const ScalarCall& call) {
  return call.context.session->catalog_session();
}

AdvisoryLock advisory_lock_at(const ScalarCall& call, uint32_t row, LockMode mode) {
  const Oid database = calling_session(call).database();
  if (call.args.size() == 1) {
    return {{LockTag::Kind::Advisory, database, call.args[0].at<uint64_t>(row)}, mode};
  }
  const uint64_t high = call.args[0].at<uint32_t>(row);
  return {{LockTag::Kind::AdvisoryPair, database, high << 32 | call.args[1].at<uint32_t>(row)},
          mode};
}

// Once one row has to wait, so do those after it, so that locks are taken in the rows' order.
void take_advisory_lock(const ScalarCall& call, AdvisoryLock lock, LockSpan span) {
  AdvisoryLocks& locks = calling_session(call).advisory_locks();
  const FunctionContext& context = call.context;
  const bool is_behind = context.sleep != nullptr && context.sleep->is_pending();
  if (!is_behind && locks.try_lock(lock, span)) return;
  const int64_t timeout_ms = context.settings.lock_timeout_ms;
  wait_before_going_on(context, [&locks, lock, span, timeout_ms](Cancellation* cancellation) {
    return locks.lock(lock, span, {cancellation, timeout_ms});
  });
}

bool free_advisory_lock(const ScalarCall& call, AdvisoryLock lock) {
  if (calling_session(call).advisory_locks().unlock(lock)) return true;
  call.context.session->post_notice(
      {SqlState::Warning, "you don't own a lock of type {}", lock_mode_name(lock.mode)});
  return false;
}

// Adds the function for both forms of key, and its twin for shared locks. `act` returns the result,
// unless that is void.
template <typename Act>
void add_advisory_function(FunctionRegistry& registry, const std::string& name, Act act) {
  constexpr bool is_void =
      std::is_void_v<std::invoke_result_t<Act, const ScalarCall&, AdvisoryLock>>;
  const Type result = is_void ? TypeId::Void : TypeId::Bool;
  for (const LockMode mode : {LockMode::ExclusiveOfWriters, LockMode::Share}) {
    const auto set_row = [act, mode](const ScalarCall& call, uint32_t row, VectorBuilder& out) {
      if constexpr (is_void) {
        act(call, advisory_lock_at(call, row, mode));
        out.set<int8_t>(row, 0);
      } else {
        out.set_value(row, Value::boolean(act(call, advisory_lock_at(call, row, mode))));
      }
    };
    for (const Signature& signature :
         {Signature{{TypeId::Int8}, result}, Signature{{TypeId::Int4, TypeId::Int4}, result}}) {
      registry
          .add_kernel(mode == LockMode::Share ? name + "_shared" : name, signature,
                      strict_generic_kernel(set_row))
          .changes(SharedState::Sessions);
    }
  }
}

void add_advisory_functions(FunctionRegistry& registry) {
  for (const LockSpan span : {LockSpan::Session, LockSpan::Transaction}) {
    const std::string name = span == LockSpan::Session ? "advisory_lock" : "advisory_xact_lock";
    add_advisory_function(registry, "pg_" + name,
                          [span](const ScalarCall& call, AdvisoryLock lock) {
                            take_advisory_lock(call, lock, span);
                          });
    add_advisory_function(registry, "pg_try_" + name,
                          [span](const ScalarCall& call, AdvisoryLock lock) {
                            return calling_session(call).advisory_locks().try_lock(lock, span);
                          });
  }
  add_advisory_function(registry, "pg_advisory_unlock", free_advisory_lock);
  const auto unlock_all = [](const ScalarCall& call) {
    calling_session(call).advisory_locks().unlock_all();
    return int8_t{0};
  };
  registry.add_scalar("pg_advisory_unlock_all", {{}, TypeId::Void}, unlock_all)
      .changes(SharedState::Sessions);
}

void send_notification(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  const auto text = [&](const Vector& argument) {
    return argument.is_null(row) ? std::string_view() : argument.string_at(row);
  };
  calling_session(call).channels().notify(call.context.session->activity().key().process_id,
                                          text(call.args[0]), text(call.args[1]));
  out.set<int8_t>(row, 0);
}

Batch listened_channels(const ScalarCall& call) {
  RowCollector rows({TypeId::Text});
  for (const std::string& channel : calling_session(call).channels().listened()) {
    rows.add({channel});
  }
  return rows.batch();
}

void add_notification_functions(FunctionRegistry& registry) {
  using enum TypeId;
  registry.add_kernel("pg_notify", {{Text, Text}, Void}, generic_kernel(send_notification))
      .accepts_nulls()
      .changes(SharedState::Sessions);
  const auto usage = [](const ScalarCall& call) {
    return calling_session(call).channels().hub().usage();
  };
  registry.add_scalar("pg_notification_queue_usage", usage).volatile_per_row();
  const auto bind = [rows = computed_rows(listened_channels)](BoundCall& call,
                                                              SetFunction& function) {
    rows(call, function);
    function.volatility = Volatility::Volatile;
  };
  registry.add_set_function("pg_listening_channels", {{{}, Text}, bind});
}

std::string blocking_pids(const ScalarCall& call, int32_t process_id) {
  ArrayWriter blockers(TypeId::Int4);
  for (const int32_t blocker : blocking_processes(call.context.session->engine(), process_id)) {
    blockers.add(Value::int4(blocker));
  }
  return std::string(blockers.finish());
}

}  // namespace

void add_lock_functions(FunctionRegistry& registry) {
  add_advisory_functions(registry);
  add_notification_functions(registry);
  registry
      .add_scalar("pg_blocking_pids", {{TypeId::Int4}, Type(TypeId::Int4).array_of()},
                  blocking_pids)
      .volatile_per_row();
  const auto export_snapshot = [](const ScalarCall& call) {
    return call.context.session->transactions().export_snapshot();
  };
  registry.add_scalar("pg_export_snapshot", export_snapshot).changes(SharedState::Sessions);
}

}  // namespace asofdb
