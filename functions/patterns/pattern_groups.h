#pragma once

// The parts of register_pattern_functions.
namespace asofdb {

class FunctionRegistry;

void register_like(FunctionRegistry& registry);
void register_similar_to(FunctionRegistry& registry);
void register_regex_functions(FunctionRegistry& registry);

}  // namespace asofdb
