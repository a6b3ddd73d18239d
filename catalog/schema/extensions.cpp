#include "catalog/schema/extensions.h"

#include <algorithm>

namespace asofdb {
namespace {

constexpr BuiltInExtension known_extensions[] = {
    {"btree_gin", "1.3", "support for indexing common datatypes in GIN"},
    {"btree_gist", "1.7", "support for indexing common datatypes in GiST"},
    {plpgsql_extension, "1.0", "PL/pgSQL procedural language"},
    {"uuid-ossp", "1.1", "generate universally unique identifiers (UUIDs)"},
};

constexpr std::string_view uuid_ossp_functions[] = {
    "uuid_generate_v1", "uuid_generate_v1mc", "uuid_generate_v3", "uuid_generate_v4",
    "uuid_generate_v5", "uuid_nil",           "uuid_ns_dns",      "uuid_ns_oid",
    "uuid_ns_url",      "uuid_ns_x500"};

}  // namespace

std::span<const BuiltInExtension> built_in_extensions() {
  return known_extensions;
}

const BuiltInExtension* find_built_in_extension(std::string_view name) {
  const auto* found = std::ranges::find(known_extensions, name, &BuiltInExtension::name);
  return found == std::end(known_extensions) ? nullptr : found;
}

std::string_view extension_of_function(std::string_view function) {
  return std::ranges::count(uuid_ossp_functions, function) > 0 ? "uuid-ossp" : "";
}

std::vector<ExtensionPtr> extensions_in(const Catalog& catalog, Oid database) {
  std::vector<ExtensionPtr> found;
  for (const ObjectPtr& child : catalog.children(database)) {
    if (ExtensionPtr extension = object_cast<ExtensionDefinition>(child)) {
      found.push_back(std::move(extension));
    }
  }
  return found;
}

ExtensionPtr find_extension(const Catalog& catalog, Oid database, std::string_view name) {
  for (const ExtensionPtr& extension : extensions_in(catalog, database)) {
    if (extension->name == name) return extension;
  }
  return nullptr;
}

}  // namespace asofdb
