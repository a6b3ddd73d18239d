#pragma once

#include <memory>
#include <string>
#include <vector>

#include "catalog/schema/routine_definition.h"
#include "common/async/abandonable.h"
#include "server/engine/engine.h"
#include "server/session/pending_notices.h"
#include "server/session/portals.h"
#include "server/session/seeded_random.h"
#include "server/session/session.h"
#include "server/session/transaction_control.h"

namespace asofdb {

// Everything that a session holds, for the commands that it runs. Functions and system views reach
// it from the workers, and may use only what is marked thread-safe.
class SessionContext {
 public:
  // The handling of one message, during which it can be cancelled.
  class Step {
   public:
    explicit Step(SessionContext& session);
    ~Step() { session_.work_ = nullptr; }

   private:
    SessionContext& session_;
    Activity::Work work_;
  };

  SessionContext(Engine& engine, Activity& activity, Client& client, const Login& login);

  // These are thread-safe, as is what they return.
  Engine& engine() const { return engine_; }
  Activity& activity() const { return activity_; }
  SessionSettings& settings() { return settings_; }
  SeededRandom& random() { return random_; }
  std::vector<RoutinePtr>& refused_routines() { return refused_routines_; }
  Oid login_role() const { return catalog_session_.login_role(); }
  // Keeps a notice, or a warning, for `send_pending_notices`.
  void post_notice(const SqlError& notice) { pending_notices_.add(notice); }

  Client& client() const { return client_; }
  CatalogSession& catalog_session() { return catalog_session_; }
  TransactionControl& transactions() { return transactions_; }
  Portals& portals() { return portals_; }
  AbandonableCalls& long_parses() { return long_parses_; }
  NamedObjects<const PreparedStatement>& statements() { return statements_; }
  // Throws 26000.
  std::shared_ptr<const PreparedStatement> statement(std::string_view name) const;
  // Throws 42P05 if the name is taken. Both throw 53200 if sessions keep too many that have names.
  void add_statement(std::string_view name, std::shared_ptr<PreparedStatement> statement);
  void add_portal(std::string_view name, std::shared_ptr<Portal> portal);

  // The rest is for use during a Step.
  Cancellation& cancellation() const { return work_->cancellation(); }
  YieldPoint yield_point() const { return {{engine_.scheduler()}}; }
  // Shows the session as working on this text, in a transaction.
  void begin_work(std::shared_ptr<const std::string> sql);
  void restart_statement_timeout();
  int64_t statement_start() const { return statement_start_; }
  const std::shared_ptr<const std::string>& current_sql() const { return sql_; }
  // For between messages, so that an idle session is not charged for its last text.
  void forget_sql() { sql_.reset(); }

  // Takes the statement's snapshot.
  StatementScope begin_statement();
  // For the transaction's catalog as it now is, without taking a snapshot.
  StatementScope current_scope();
  BindContext bind_context(const StatementScope& scope);
  // The settings with which values of these types are read from, or printed for, the client.
  SessionValuesPtr settings_for(std::span<const Type> types);
  SessionValuesPtr settings_for(std::span<const Field> fields);
  // The current ones, with the enums of the current catalog.
  SessionValuesPtr settings_with_enums();
  LockWait lock_wait();
  // Which files the current role may name.
  const FileAccess& files(FileUse use);

  // Sends a notice, unless client_min_messages holds it back.
  void notify(Severity severity, const SqlError& notice);
  // Sends what the workers of queries have had to say since the last call.
  void send_pending_notices();

 private:
  Engine& engine_;
  Activity& activity_;
  Client& client_;
  CatalogSession catalog_session_;
  SessionSettings settings_;
  SeededRandom random_;
  std::vector<RoutinePtr> refused_routines_;
  // The last result of settings_with_enums, and the settings that it is a copy of.
  SessionValuesPtr with_enums_;
  SessionValuesPtr without_enums_;
  bool are_plans_seeded_ = false;
  NamedObjects<const PreparedStatement> statements_;
  PendingNotices pending_notices_;  // outlives the portals, whose workers add to it
  Portals portals_;
  TransactionControl transactions_{*this};
  AbandonableCalls long_parses_{engine_.scheduler()};

  Activity::Work* work_ = nullptr;
  std::shared_ptr<const std::string> sql_;
  int64_t statement_start_ = 0;
};

}  // namespace asofdb
