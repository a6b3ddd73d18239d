#pragma once

// The parts of register_array_functions.
namespace asofdb {

class FunctionRegistry;

void register_array_shapes(FunctionRegistry& registry);
void register_array_searches(FunctionRegistry& registry);
void register_array_text(FunctionRegistry& registry);
void register_array_rows(FunctionRegistry& registry);

}  // namespace asofdb
