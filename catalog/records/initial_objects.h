#pragma once

#include <memory>
#include <string>
#include <vector>

#include "catalog/schema/catalog.h"
#include "storage/records/store_state.h"

// What a data directory has before any statement has run.
namespace asofdb {

// One that everybody may use, and only the first role may create in.
std::shared_ptr<SchemaDefinition> make_initial_schema(Oid oid, Oid database, std::string name);
// The schema that a new database starts with.
std::shared_ptr<SchemaDefinition> make_public_schema(Oid oid, Oid database);

// Those of a new data directory.
std::vector<RecordChange> first_records();
// The predefined roles and template databases that the catalog lacks, as one from an older release
// does. A database that has taken a template's name serves in its place.
std::vector<RecordChange> missing_predefined_records(const Catalog& catalog);

}  // namespace asofdb
