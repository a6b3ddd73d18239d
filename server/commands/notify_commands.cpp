#include "pg_query.pb.h"
#include "server/commands/commands.h"
#include "server/session/session_context.h"
#include "transaction/notify/channels.h"

namespace asofdb {

namespace {

// It is the catalog's transaction that commits or undoes what is done to them.
Channels& channels_in_transaction(SessionContext& session) {
  return session.transactions().transaction().session().channels();
}

}  // namespace

Task<Outcome> run_listen(Invocation call) {
  channels_in_transaction(call.session).listen(call.statement.tree().listen_stmt().conditionname());
  co_return Outcome{"LISTEN"};
}

Task<Outcome> run_unlisten(Invocation call) {
  channels_in_transaction(call.session)
      .unlisten(call.statement.tree().unlisten_stmt().conditionname());
  co_return Outcome{"UNLISTEN"};
}

Task<Outcome> run_notify(Invocation call) {
  const pg_query::NotifyStmt& notify = call.statement.tree().notify_stmt();
  channels_in_transaction(call.session)
      .notify(call.session.activity().key().process_id, notify.conditionname(), notify.payload());
  co_return Outcome{"NOTIFY"};
}

}  // namespace asofdb
