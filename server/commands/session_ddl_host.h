#pragma once

#include <deque>

#include "executor/references/enforce.h"
#include "executor/views/view_refresher.h"
#include "planner/binder/incremental_views.h"
#include "server/commands/planning.h"
#include "server/ddl/ddl.h"
#include "server/session/owner_scope.h"
#include "server/session/session_context.h"

namespace asofdb {

// For one statement.
class SessionDdlHost final : public DdlHost {
 public:
  explicit SessionDdlHost(SessionContext& session)
      : session_(session), settings_(session.settings_with_enums()) {}

  Transaction& transaction() override { return session_.transactions().writing_transaction(); }
  const Settings& settings() const override { return *settings_; }
  LockWait lock_wait() override { return session_.lock_wait(); }
  Scheduler& scheduler() override { return session_.engine().scheduler(); }
  const FileAccess& files() override { return session_.files(FileUse::Write); }
  bool is_in_transaction_block() const override { return session_.transactions().is_shared(); }

  BindContext bind_context() override {
    return session_.bind_context(scopes_.emplace_back(session_.current_scope()));
  }

  void check_uses(std::span<const RelationUse> uses) override {
    check_relation_uses(session_.current_scope(), uses);
  }

  Task<uint64_t> run(Plan plan, ScannedRows rows) override {
    return run_to_end(session_, finish_planning(session_, {std::move(plan)}, std::move(rows),
                                                session_.current_scope()));
  }

  Task<void> as_owner_of(TablePtr view, std::function<Task<void>()> work) override {
    {
      const OwnerScope scope(session_, *view);
      transaction().renew_scope(*session_.settings().current());
      co_await work();
    }
    transaction().renew_scope(*settings_);
  }

  ViewRefresher view_refresher() override {
    const StatementScope& scope = scopes_.emplace_back(session_.current_scope());
    return {query_environment(session_, {}, true), scope.functions, lock_wait(),
            [this](const TablePtr& view) {
              const BoundView bound = bind_incremental_view(view, bind_context());
              check_uses(bound.uses);
              return bound.view;
            }};
  }

  Task<void> validate(const Reference& reference) override {
    const StatementScope scope = session_.current_scope();
    co_await validate_foreign_key(reference, query_environment(session_, {}, true),
                                  scope.functions);
  }

  bool has_deferred_checks(Oid table) override {
    return session_.transactions().key_queue().has_deferred(table);
  }

  std::vector<RoutinePtr>& refused_routines() override { return session_.refused_routines(); }

  void notify(NoticeLevel level, const SqlError& notice) override {
    session_.notify(level == NoticeLevel::Notice ? Severity::Notice : Severity::Warning, notice);
  }

 private:
  SessionContext& session_;
  const SessionValuesPtr settings_;
  std::deque<StatementScope> scopes_;  // which the contexts handed out refer to
};

}  // namespace asofdb
