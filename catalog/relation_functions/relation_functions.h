#pragma once

namespace asofdb {

class FunctionRegistry;

// The casts between regclass and text, to_regclass, the sequence functions and the sizes of tables.
void add_relation_functions(FunctionRegistry& registry);

}  // namespace asofdb
