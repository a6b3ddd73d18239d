#pragma once

#include <string>

#include "catalog/schema/routine_definition.h"
#include "server/ddl/ddl_context.h"

// The statements that define functions and procedures.
namespace asofdb {

// create_routine.cpp
Task<void> create_routine(Ddl& ddl, const pg::CreateFunctionStmt& statement);

// routine_options.cpp
// Those of CREATE or ALTER, but for AS and LANGUAGE.
void apply_routine_options(const Ddl& ddl, const NodeList& options, RoutineDefinition& routine);

// alter_routine.cpp
// The tag of an ALTER, DROP or COMMENT of a routine. Empty for any other statement.
std::string routine_command_tag(const pg::Node& statement);
Task<void> run_routine_command(Ddl& ddl);
// Locks the name, and returns the routine that has it and these inputs, if any does.
Task<RoutinePtr> claim_routine_name(Ddl& ddl, Oid schema, std::string name,
                                    std::vector<RoutineType> inputs);
// Throws 0A000 if an index or an incremental view holds what the routine has computed.
void require_no_stored_results(const Catalog& catalog, const RoutineDefinition& routine);

}  // namespace asofdb
