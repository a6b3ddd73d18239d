#pragma once

// The parts of register_string_functions.
namespace asofdb {

class FunctionRegistry;

void register_substrings(FunctionRegistry& registry);
void register_text_edits(FunctionRegistry& registry);
void register_concatenation(FunctionRegistry& registry);
void register_quoting(FunctionRegistry& registry);
void register_encodings(FunctionRegistry& registry);
void register_byte_functions(FunctionRegistry& registry);
void register_text_hash(FunctionRegistry& registry);

}  // namespace asofdb
