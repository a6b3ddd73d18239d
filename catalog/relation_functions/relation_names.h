#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/context/catalog_context.h"

// Names inside strings, as regclass has them.
namespace asofdb {

// The identifiers of a dotted name, unquoted or else in lower case. Throws 42602.
std::vector<std::string> split_dotted_name(std::string_view text);
// Also throws 42501 if the role may not use the schema that it names.
RelationName parse_relation_name(const CatalogContext& context, std::string_view text);

// Of a relation or an index.
std::optional<Oid> find_relation_oid(const CatalogContext& context, const RelationName& name);
// Quoted where it must be, and qualified unless the search path finds it. Nothing for an oid that
// is no relation's or index's.
std::optional<std::string> visible_relation_name(const CatalogContext& context, Oid oid);
// A stored default as the catalogs show it. One that only calls nextval names its sequence as
// regclass prints it, since migration tools compare that text to recognize a serial column.
std::string shown_default(const CatalogContext& context, std::string_view sql);

}  // namespace asofdb
