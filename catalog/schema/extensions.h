#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "catalog/schema/catalog.h"

namespace asofdb {

// An extension of PostgreSQL's whose work is built in. CREATE EXTENSION only records that a
// database uses it, so that a dump says so too.
struct BuiltInExtension {
  std::string_view name;
  std::string_view version;
  std::string_view comment;
};

// Every database has this one from the start, though only as a name.
constexpr std::string_view plpgsql_extension = "plpgsql";

std::span<const BuiltInExtension> built_in_extensions();
// Null if there is none.
const BuiltInExtension* find_built_in_extension(std::string_view name);
// The extension that a database needs in order to call the function. Empty for most.
std::string_view extension_of_function(std::string_view function);

using ExtensionPtr = std::shared_ptr<const ExtensionDefinition>;

std::vector<ExtensionPtr> extensions_in(const Catalog& catalog, Oid database);
// Null if it has not been created.
ExtensionPtr find_extension(const Catalog& catalog, Oid database, std::string_view name);

}  // namespace asofdb
