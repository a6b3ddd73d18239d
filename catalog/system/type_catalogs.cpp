#include "catalog/context/catalog_context.h"
#include "catalog/schema/type_definition.h"
#include "catalog/system/acl_text.h"
#include "catalog/system/procedures.h"
#include "catalog/system/pseudo_types.h"
#include "catalog/system/standard_domains.h"
#include "catalog/system/system_catalogs.h"
#include "catalog/system/system_oids.h"
#include "catalog/system/system_table.h"
#include "catalog/system/type_storage.h"
#include "common/types/nested/array.h"
#include "common/types/nested/range.h"

// pg_type, pg_range and pg_enum.
namespace asofdb {
namespace {

void add_type(Type type, SystemRows& rows) {
  const TypeInfo& info = type_info(type.id);
  const TypeStorage storage(type);
  const bool is_pseudo = info.category == 'P' || info.category == 'X';
  const Oid element = type.is(TypeId::Name)    ? Type(TypeId::Char).oid()
                      : type.is(TypeId::Point) ? Type(TypeId::Float8).oid()
                      : has_array_form(type)   ? array_element_type(type).oid()
                                               : 0;
  rows.add_named({{"oid", type.oid()},
                  {"typname", type.name()},
                  {"typlen", storage.length},
                  {"typbyval", storage.is_by_value},
                  {"typtype", letter_cell(is_pseudo         ? 'p'
                                          : type.is_range() ? 'r'
                                                            : 'b')},
                  {"typcategory", letter_cell(type.is_array && !is_pseudo ? 'A' : info.category)},
                  {"typispreferred", !type.is_array && info.preferred},
                  {"typdelim", letter_cell(',')},
                  {"typelem", element},
                  {"typarray", type.is_array ? 0 : info.array_oid},
                  {"typinput", type_function_oid(type, TypeFunction::Input)},
                  {"typoutput", type_function_oid(type, TypeFunction::Output)},
                  {"typreceive", type_function_oid(type, TypeFunction::Receive)},
                  {"typsend", type_function_oid(type, TypeFunction::Send)},
                  {"typalign", letter_cell(storage.alignment)},
                  {"typstorage", letter_cell(storage.strategy)},
                  {"typcollation", system_oid::collation_of(type)}});
}

void add_domain(const StandardDomain& domain, SystemRows& rows) {
  add_type(domain.base, rows);
  rows.set("oid", domain.oid);
  rows.set("typname", domain.name);
  rows.set("typnamespace", information_schema_oid);
  rows.set("typtype", letter_cell('d'));
  rows.set("typispreferred", false);
  rows.set("typelem", 0);
  rows.set("typarray", 0);
  rows.set("typbasetype", domain.base.oid());
  rows.set("typtypmod", domain.base.typmod);
}

// The row that was added last is for a type, or with `is_array` for its arrays.
void place_user_type(const Catalog& catalog, const TypeDefinition& type, bool is_array,
                     SystemRows& rows) {
  rows.set("oid", is_array ? array_oid_of(type.oid) : type.oid);
  rows.set("typname", is_array ? array_type_name(type) : type.name);
  rows.set("typnamespace", type.parent);
  rows.set("typowner", type.owner);
  rows.set("typtype", letter_cell(is_array ? 'b' : type.is_domain() ? 'd' : 'e'));
  rows.set("typispreferred", false);
  rows.set("typelem", is_array ? type.oid : 0);
  rows.set("typarray", is_array ? 0 : array_oid_of(type.oid));
  rows.set("typcollation", system_oid::collation_of(type.declared().type, type.value.collation));
  if (!is_array) rows.set("typacl", acl_cell(catalog, type.acl));
}

void add_user_type(const Catalog& catalog, const TypeDefinition& type, SystemRows& rows) {
  const Type base = type.declared().type;
  add_type(base.array_of(), rows);
  place_user_type(catalog, type, true, rows);
  add_type(base, rows);
  place_user_type(catalog, type, false, rows);
  if (!type.is_domain()) return;
  const ColumnDefinition& value = type.value;
  rows.set("typbasetype", value.declared_type().oid());
  rows.set("typtypmod", value.domain.oid != 0 ? no_typmod : base.declared_typmod());
  rows.set("typndims", value.domain.oid != 0 ? value.domain.is_array : base.is_array);
  rows.set("typnotnull", value.not_null);
  if (!value.default_value) return;
  rows.set("typdefaultbin", value.default_value->sql);
  rows.set("typdefault", value.default_value->sql);
}

void fill_enum_labels(const FunctionContext& context, SystemRows& rows) {
  for (const TypePtr& type : types_in(context.catalog->catalog(), context.catalog->database())) {
    if (type->is_domain()) continue;
    for (const EnumLabel& label : type->labels->in_order()) {
      rows.add({label.oid, type->oid, Value::of(TypeId::Float4, label.sort_order), label.text});
    }
  }
}

void fill_types(const FunctionContext& context, SystemRows& rows) {
  for (const TypeInfo& info : all_types()) {
    add_type(info.id, rows);
    if (info.array_oid != 0) add_type(Type(info.id).array_of(), rows);
  }
  for (const PseudoType& pseudo : pseudo_types) {
    rows.add_named({{"oid", pseudo.oid},
                    {"typname", pseudo.name},
                    {"typlen", pseudo.length},
                    {"typbyval", pseudo.length > 0},
                    {"typdelim", letter_cell(',')}});
  }
  for (const StandardDomain& domain : standard_domains()) add_domain(domain, rows);
  const Catalog& catalog = context.catalog->catalog();
  for (const TypePtr& type : types_in(catalog, context.catalog->database()))
    add_user_type(catalog, *type, rows);
}

void fill_ranges(const FunctionContext&, SystemRows& rows) {
  for (const TypeInfo& info : all_types()) {
    if (!Type(info.id).is_range()) continue;
    const Type subtype = RangeType(info.id).subtype();
    rows.add_named({{"rngtypid", info.oid},
                    {"rngsubtype", subtype.oid()},
                    {"rngsubopc", system_oid::operator_class(subtype.id)}});
  }
}

}  // namespace

void add_type_catalogs(VirtualTableRegistry& registry) {
  const SystemTableShape shapes[] = {
      {system_oid::pg_type, "pg_type",
       "oid oid, typname name, typnamespace oid=11, typowner oid=10, typlen int2=4, typbyval bool, "
       "typtype char=p, typcategory char=P, typispreferred bool, typisdefined bool=t, "
       "typdelim char, typrelid oid, typsubscript regproc, typelem oid, typarray oid, "
       "typinput regproc, typoutput regproc, typreceive regproc, typsend regproc, "
       "typmodin regproc, typmodout regproc, typanalyze regproc, typalign char=i, "
       "typstorage char=p, typnotnull bool, typbasetype oid, typtypmod int4=-1, typndims int4, "
       "typcollation oid, typdefaultbin pg_node_tree, typdefault text, typacl _aclitem",
       fill_types},
      {3541, "pg_range",
       "rngtypid oid, rngsubtype oid, rngmultitypid oid, rngcollation oid, rngsubopc oid, "
       "rngcanonical regproc, rngsubdiff regproc",
       fill_ranges},
      {3501, "pg_enum", "oid oid, enumtypid oid, enumsortorder float4, enumlabel name",
       fill_enum_labels},
  };
  for (const SystemTableShape& shape : shapes) add_system_table(registry, shape);
}

}  // namespace asofdb
