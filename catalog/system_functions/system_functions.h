#pragma once

namespace asofdb {

class FunctionRegistry;

// The functions that go with pg_catalog. Some look functions up in `registry`, which must not move.
void add_system_functions(FunctionRegistry& registry);

// Its parts.
void add_object_name_functions(FunctionRegistry& registry);
void add_definition_functions(FunctionRegistry& registry);
void add_privilege_functions(FunctionRegistry& registry);
void add_row_security_functions(FunctionRegistry& registry);
void add_partition_functions(FunctionRegistry& registry);
void add_information_functions(FunctionRegistry& registry);
void add_standard_functions(FunctionRegistry& registry);

}  // namespace asofdb
