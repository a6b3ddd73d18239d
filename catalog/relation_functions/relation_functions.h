#pragma once

namespace asofdb {

class FunctionRegistry;

// The sequence functions and the sizes of tables.
void add_relation_functions(FunctionRegistry& registry);

}  // namespace asofdb
