#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "catalog/context/catalog_context.h"
#include "common/settings.h"

namespace asofdb {

class FunctionRegistry;

// The names of reg* values in one catalog. Thread-safe. What it is given must outlive it.
class CatalogNames : public ObjectNames {
 public:
  CatalogNames(const CatalogContext& context, const FunctionRegistry& functions)
      : context_(context), functions_(functions) {}

  std::string name_of(TypeId type, Oid oid) const override;
  Oid oid_of(TypeId type, std::string_view text) const override;
  // Takes names only.
  std::optional<Oid> find(TypeId type, std::string_view name) const;

 private:
  std::optional<std::string> known_name(TypeId type, Oid oid) const;
  std::optional<Oid> find_function(std::string_view name, bool with_arguments) const;

  const CatalogContext& context_;
  const FunctionRegistry& functions_;
};

// The same, holding on to the catalog.
std::shared_ptr<const ObjectNames> lasting_catalog_names(std::shared_ptr<const Catalog> catalog,
                                                         NameScope scope,
                                                         const FunctionRegistry& functions);

// As format_type spells it. Without a modifier, not even no_typmod, char is "character".
std::optional<std::string> type_spelling(Oid type, std::optional<int32_t> typmod = std::nullopt);

// The same, also for enums and domains.
std::optional<std::string> type_spelling(const CatalogContext& context, Oid type,
                                         std::optional<int32_t> typmod = std::nullopt);

struct Signature;
// The types, separated by `separator`.
std::string spell_parameters(const Signature& signature, std::string_view separator);

}  // namespace asofdb
