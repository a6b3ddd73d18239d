#pragma once

#include "server/session/command.h"

namespace asofdb {

Task<Outcome> run_create_role(Invocation call);
Task<Outcome> run_alter_role(Invocation call);
Task<Outcome> run_rename_role(Invocation call);
Task<Outcome> run_drop_role(Invocation call);
Task<Outcome> run_grant_role(Invocation call);

Task<Outcome> run_alter_role_set(Invocation call);
Task<Outcome> run_alter_database_set(Invocation call);

Task<Outcome> run_grant(Invocation call);
Task<Outcome> run_alter_default_privileges(Invocation call);

Task<Outcome> run_reassign_owned(Invocation call);
Task<Outcome> run_drop_owned(Invocation call);

}  // namespace asofdb
