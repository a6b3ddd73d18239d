#include "catalog/system/procedures.h"
#include "catalog/system/routine_rows.h"
#include "catalog/system/system_catalogs.h"
#include "catalog/system/system_oids.h"
#include "catalog/system/system_table.h"
#include "common/types/datetime/calendar.h"
#include "common/types/datetime/time_zone.h"

// The catalogs of what the program itself provides, which no statement changes.
namespace asofdb {
namespace {

void fill_procedures(const FunctionRegistry& functions, const FunctionContext& context,
                     SystemRows& rows) {
  constexpr char volatility_letters[] = {'i', 's', 'v'};
  for (const ProcedureEntry& entry : list_procedures(functions)) {
    const Signature& signature = *entry.signature;
    std::vector<RowCell> types;
    types.reserve(signature.params.size());
    for (const ParamType& param : signature.params) types.emplace_back(param.oid());
    rows.add_named(
        {{"oid", entry.oid},
         {"proname", entry.name},
         {"provariadic", signature.is_variadic ? signature.params.back().oid() : 0},
         {"prokind", letter_cell(entry.kind)},
         {"proisstrict", entry.is_strict},
         {"proretset", entry.returns_set},
         {"provolatile", letter_cell(volatility_letters[static_cast<int>(entry.volatility)])},
         {"pronargs", types.size()},
         {"pronargdefaults", signature.defaults.size()},
         {"prorettype", signature.result.oid()},
         {"proargtypes", array_cell(TypeId::OidVector, types)},
         {"proargnames", cell_if(!signature.names.empty(),
                                 array_cell_of(Type(TypeId::Text).array_of(), signature.names))},
         {"prosrc", entry.name}});
  }
  add_routine_rows(*context.catalog, rows);
}

void fill_languages(const FunctionContext&, SystemRows& rows) {
  rows.add_named({{"oid", 12}, {"lanname", "internal"}});
  rows.add_named({{"oid", sql_language_oid}, {"lanname", "sql"}, {"lanpltrusted", true}});
}

void fill_access_methods(const FunctionContext&, SystemRows& rows) {
  rows.add({system_oid::heap_method, "heap", 0, letter_cell('t')});
  for (const auto& [oid, name] : system_oid::index_methods)
    rows.add({oid, name, 0, letter_cell('i')});
}

// That of the unknown type serves for arrays and expressions.
void fill_operator_classes(const FunctionContext&, SystemRows& rows) {
  for (const TypeInfo& info : all_types()) {
    rows.add_named({{"oid", system_oid::operator_class(info.id)},
                    {"opcname", fmt::format("{}_ops", info.name)},
                    {"opcintype", info.oid}});
  }
}

void fill_collations(const FunctionContext&, SystemRows& rows) {
  constexpr int utf8_encoding = 6;
  for (const CollationInfo& collation : all_collations()) {
    const bool is_libc = collation.provider == CollationProvider::Libc;
    const bool is_of_icu = collation.provider == CollationProvider::Icu;
    rows.add_named({{"oid", collation.oid},
                    {"collname", collation.name},
                    {"collprovider", letter_cell(static_cast<char>(collation.provider))},
                    {"collencoding", collation.needs_utf8 ? utf8_encoding : -1},
                    {"collcollate", cell_if(is_libc, collation.locale)},
                    {"collctype", cell_if(is_libc, collation.locale)},
                    {"colliculocale", cell_if(is_of_icu, collation.locale)}});
  }
}

void fill_single_row(const FunctionContext&, SystemRows& rows) {
  rows.add_named({});
}

RowCell offset_cell(int32_t seconds) {
  return Value::of(TypeId::Interval, Interval{seconds * micros_per_second, 0, 0});
}

void fill_zone_names(const FunctionContext& context, SystemRows& rows) {
  for (const std::string& name : time_zone_names()) {
    const TimeZonePtr zone = find_time_zone(name);
    if (!zone) continue;
    const TimeZone::Period now = zone->period_at(context.transaction_start);
    rows.add({name, now.abbreviation, offset_cell(now.offset), now.is_daylight_saving});
  }
}

void fill_zone_abbreviations(const FunctionContext& context, SystemRows& rows) {
  for (const ZoneAbbreviation& abbreviation : zone_abbreviations()) {
    const TimeZonePtr zone = abbreviation.meaning();
    if (!zone) continue;
    const TimeZone::Period now = zone->period_at(context.transaction_start);
    rows.add({abbreviation.name, offset_cell(now.offset),
              abbreviation.is_daylight_saving || now.is_daylight_saving});
  }
}

}  // namespace

void add_builtin_catalogs(VirtualTableRegistry& registry, const FunctionRegistry& functions) {
  const SystemTableShape shapes[] = {
      {1255, "pg_proc",
       "oid oid, proname name, pronamespace oid=11, proowner oid=10, prolang oid=12, "
       "procost float4=1, prorows float4, provariadic oid, prosupport regproc, prokind char, "
       "prosecdef bool, proleakproof bool, proisstrict bool, proretset bool, provolatile char, "
       "proparallel char=s, pronargs int2, pronargdefaults int2, prorettype oid, "
       "proargtypes oidvector, proallargtypes _oid, proargmodes _char, proargnames _text, "
       "proargdefaults pg_node_tree, protrftypes _oid, prosrc text, probin text, "
       "prosqlbody pg_node_tree, proconfig _text, proacl _aclitem",
       std::bind_front(fill_procedures, std::cref(functions))},
      {2601, "pg_am", "oid oid, amname name, amhandler regproc, amtype char", fill_access_methods},
      {2616, "pg_opclass",
       "oid oid, opcmethod oid=403, opcname name, opcnamespace oid=11, opcowner oid=10, "
       "opcfamily oid, opcintype oid, opcdefault bool=t, opckeytype oid",
       fill_operator_classes},
      {3456, "pg_collation",
       "oid oid, collname name, collnamespace oid=11, collowner oid=10, collprovider char=c, "
       "collisdeterministic bool=t, collencoding int4=-1, collcollate text, collctype text, "
       "colliculocale text, collversion text",
       fill_collations},
      {2612, "pg_language",
       "oid oid, lanname name, lanowner oid=10, lanispl bool, lanpltrusted bool, "
       "lanplcallfoid oid, laninline oid, lanvalidator oid, lanacl _aclitem",
       fill_languages},
      {1213, "pg_tablespace",
       "oid oid=1663, spcname name=pg_default, spcowner oid=10, spcacl _aclitem, spcoptions _text",
       fill_single_row},
      {12126, "pg_timezone_names", "name text, abbrev text, utc_offset interval, is_dst bool",
       fill_zone_names},
      {12122, "pg_timezone_abbrevs", "abbrev text, utc_offset interval, is_dst bool",
       fill_zone_abbreviations},
  };
  for (const SystemTableShape& shape : shapes) add_system_table(registry, shape);
}

}  // namespace asofdb
