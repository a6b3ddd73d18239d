#pragma once

#include <optional>
#include <string>

namespace pg_query {
class DefElem;
class Node;
}  // namespace pg_query

namespace asofdb {

// A string, number or boolean of the grammar, as text. Nothing for any other node.
std::optional<std::string> scalar_node_text(const pg_query::Node& node);

// True for a bare name. Throws 42601 if the value is no boolean.
bool option_truth(const pg_query::DefElem& option);

}  // namespace asofdb
