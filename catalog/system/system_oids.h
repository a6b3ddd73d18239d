#pragma once

#include <string_view>

#include "common/type.h"
#include "functions/locale/collation.h"

// The oids that rows of pg_catalog refer to, which are PostgreSQL's wherever it fixes them.
namespace asofdb::system_oid {

constexpr Oid pg_attrdef = 2604;
constexpr Oid pg_authid = 1260;
constexpr Oid pg_class = 1259;
constexpr Oid pg_constraint = 2606;
constexpr Oid pg_database = 1262;
constexpr Oid pg_extension = 3079;
constexpr Oid pg_namespace = 2615;
constexpr Oid pg_policy = 3256;
constexpr Oid pg_proc = 1255;
constexpr Oid pg_rewrite = 2618;
constexpr Oid pg_type = 1247;
// Relations of pg_catalog from here on are views in PostgreSQL.
constexpr Oid first_view = 12000;

constexpr Oid heap_method = 2;

struct IndexMethod {
  Oid oid;
  std::string_view name;
};
constexpr IndexMethod index_methods[] = {{403, "btree"}, {405, "hash"},  {783, "gist"},
                                         {2742, "gin"},  {3580, "brin"}, {4000, "spgist"}};

constexpr Oid operator_class(TypeId type) {
  return 10'000 + static_cast<Oid>(type);
}

inline Oid collation_of(Type type, Collation declared = Collation::Default) {
  if (!is_collatable(type)) return 0;
  return collation_info(declared == Collation::Default ? collation_of_type(type) : declared).oid;
}

}  // namespace asofdb::system_oid
