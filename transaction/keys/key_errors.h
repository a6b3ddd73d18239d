#pragma once

#include "catalog/context/catalog_context.h"
#include "common/settings.h"
#include "storage/table/key_blocks.h"

namespace asofdb {

// Builds the unique-violation errors (23505) of one table. Key values are shown only to a role that
// may read them. Thread-safe.
class KeyErrors {
 public:
  // The settings must outlive it.
  KeyErrors(std::shared_ptr<const CatalogContext> context, TablePtr table, const Settings& settings)
      : context_(std::move(context)), table_(std::move(table)), settings_(settings) {}

  // `index` is a position among the table's.
  SqlError key_is_taken(uint32_t index, const KeyValues& key) const;
  SqlError key_is_duplicated(uint32_t index, const KeyValues& key) const;

 private:
  std::string describe(uint32_t index, const KeyValues& key, std::string_view problem) const;

  std::shared_ptr<const CatalogContext> context_;
  TablePtr table_;
  const Settings& settings_;
};

}  // namespace asofdb
