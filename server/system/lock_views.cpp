#include "server/system/lock_views.h"

#include "catalog/system/system_table.h"
#include "server/session/session_context.h"
#include "transaction/locks/lock_manager.h"

namespace asofdb {
namespace {

struct OwningSession {
  int32_t process_id;
  Oid database;
};

std::map<LockOwner, OwningSession> sessions_by_owner(Engine& engine) {
  std::map<LockOwner, OwningSession> sessions;
  engine.activities().for_each([&](Activity& activity) {
    const ActivityStatus status = activity.status();
    sessions[status.lock_owner] = {activity.key().process_id, status.database};
  });
  return sessions;
}

// In PostgreSQL, whoever needs another's row or key waits for that transaction's id. A table that
// is not in the catalog is one that its owner has yet to commit.
std::string_view lock_type(const LockTag& tag, const Catalog& catalog) {
  using enum LockTag::Kind;
  if (tag.kind == Row || tag.kind == KeyOwner) return "transactionid";
  if (tag.kind == Advisory || tag.kind == AdvisoryPair) return "advisory";
  if (tag.kind != Object) return "object";
  const ObjectPtr object = catalog.find(tag.scope);
  return !object || object_cast<RelationDefinition>(object) ? "relation" : "object";
}

void describe_locked(const LockTag& tag, std::string_view type, SystemRows& rows) {
  using enum LockTag::Kind;
  if (type == "advisory") {
    rows.set("classid", static_cast<Oid>(tag.key >> 32));
    rows.set("objid", static_cast<Oid>(tag.key));
    rows.set("objsubid", tag.kind == Advisory ? 1 : 2);
  } else if (type == "relation" || tag.kind == Row) {
    rows.set("relation", tag.scope);
  } else if (tag.kind == KeyOwner) {
    rows.set("transactionid", static_cast<Oid>(tag.key));
  } else {
    rows.set("objid", tag.scope);
  }
}

void fill_locks(const FunctionContext& context, SystemRows& rows) {
  Engine& engine = context.session->engine();
  const std::vector<LockStatus> locks = engine.instance().locks().statuses();
  const std::map<LockOwner, OwningSession> sessions = sessions_by_owner(engine);
  const std::shared_ptr<const Catalog> catalog = engine.instance().catalog();
  for (const LockStatus& lock : locks) {
    const auto owner = sessions.find(lock.owner);
    if (owner == sessions.end()) continue;
    const std::string_view type = lock_type(lock.tag, *catalog);
    const bool is_granted = lock.wait_start == 0;
    const LockMode mode = type != "transactionid" ? lock.mode
                          : is_granted            ? LockMode::ExclusiveOfWriters
                                                  : LockMode::Share;
    rows.add_cells(std::vector<RowCell>(rows.column_count()));
    rows.set("locktype", type);
    rows.set("database", owner->second.database);
    describe_locked(lock.tag, type, rows);
    rows.set("virtualtransaction", fmt::format("{}/0", owner->second.process_id));
    rows.set("pid", owner->second.process_id);
    rows.set("mode", lock_mode_name(mode));
    rows.set("granted", is_granted);
    rows.set("fastpath", false);
    rows.set("waitstart", cell_if(!is_granted, lock.wait_start));
  }
}

}  // namespace

void add_lock_views(VirtualTableRegistry& registry) {
  add_system_table(registry,
                   {12073, "pg_locks",
                    "locktype text, database oid, relation oid, page int4, tuple int2, "
                    "virtualxid text, transactionid xid, classid oid, objid oid, objsubid int2, "
                    "virtualtransaction text, pid int4, mode text, granted bool, fastpath bool, "
                    "waitstart timestamptz",
                    fill_locks});
}

std::map<int32_t, std::string_view> awaited_lock_types(Engine& engine) {
  const std::map<LockOwner, OwningSession> sessions = sessions_by_owner(engine);
  const std::shared_ptr<const Catalog> catalog = engine.instance().catalog();
  std::map<int32_t, std::string_view> types;
  for (const LockStatus& lock : engine.instance().locks().statuses()) {
    const auto owner = sessions.find(lock.owner);
    if (lock.wait_start == 0 || owner == sessions.end()) continue;
    types[owner->second.process_id] = lock_type(lock.tag, *catalog);
  }
  return types;
}

std::vector<int32_t> blocking_processes(Engine& engine, int32_t process_id) {
  LockOwner waiter = 0;
  engine.activities().with_process(
      process_id, [&](Activity& activity) { waiter = activity.status().lock_owner; });
  const std::vector<LockOwner> blockers = engine.instance().locks().blockers_of(waiter);
  if (blockers.empty()) return {};
  const std::map<LockOwner, OwningSession> sessions = sessions_by_owner(engine);
  std::vector<int32_t> processes;
  for (const LockOwner blocker : blockers) {
    const auto found = sessions.find(blocker);
    if (found != sessions.end()) processes.push_back(found->second.process_id);
  }
  return processes;
}

}  // namespace asofdb
