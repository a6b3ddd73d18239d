#pragma once

// The parts of register_json_functions.
namespace asofdb {

class FunctionRegistry;
class JsonForm;

void register_json_access(FunctionRegistry& registry, const JsonForm& form);
void register_json_construction(FunctionRegistry& registry, const JsonForm& form);
void register_json_records(FunctionRegistry& registry, const JsonForm& form);
void register_jsonb_predicates(FunctionRegistry& registry);
void register_json_path_functions(FunctionRegistry& registry);
void register_jsonb_edits(FunctionRegistry& registry);

}  // namespace asofdb
