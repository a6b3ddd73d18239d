#include "catalog/system/system_catalogs.h"
#include "catalog/system/system_table.h"

// Catalogs that clients read but that have no rows here, nearly all for want of the feature.
namespace asofdb {

namespace {

struct EmptyCatalog {
  Oid oid;
  std::string_view name;
  std::string_view columns;
};

constexpr EmptyCatalog empty_catalogs[] = {
    {2600, "pg_aggregate",
     "aggfnoid regproc, aggkind char, aggnumdirectargs int2, aggtransfn regproc, "
     "aggfinalfn regproc, aggcombinefn regproc, aggserialfn regproc, aggdeserialfn regproc, "
     "aggmtransfn regproc, aggminvtransfn regproc, aggmfinalfn regproc, aggfinalextra bool, "
     "aggmfinalextra bool, aggfinalmodify char, aggmfinalmodify char, aggsortop oid, "
     "aggtranstype oid, aggtransspace int4, aggmtranstype oid, aggmtransspace int4, "
     "agginitval text, aggminitval text"},
    {2602, "pg_amop",
     "oid oid, amopfamily oid, amoplefttype oid, amoprighttype oid, amopstrategy int2, "
     "amoppurpose char, amopopr oid, amopmethod oid, amopsortfamily oid"},
    {2603, "pg_amproc",
     "oid oid, amprocfamily oid, amproclefttype oid, amprocrighttype oid, amprocnum int2, "
     "amproc regproc"},
    {2605, "pg_cast",
     "oid oid, castsource oid, casttarget oid, castfunc oid, castcontext char, castmethod char"},
    {2607, "pg_conversion",
     "oid oid, conname name, connamespace oid, conowner oid, conforencoding int4, "
     "contoencoding int4, conproc regproc, condefault bool"},
    {3466, "pg_event_trigger",
     "oid oid, evtname name, evtevent name, evtowner oid, evtfoid oid, evtenabled char, "
     "evttags _text"},
    {2328, "pg_foreign_data_wrapper",
     "oid oid, fdwname name, fdwowner oid, fdwhandler oid, fdwvalidator oid, fdwacl _aclitem, "
     "fdwoptions _text"},
    {1417, "pg_foreign_server",
     "oid oid, srvname name, srvowner oid, srvfdw oid, srvtype text, srvversion text, "
     "srvacl _aclitem, srvoptions _text"},
    {3118, "pg_foreign_table", "ftrelid oid, ftserver oid, ftoptions _text"},
    {2613, "pg_largeobject", "loid oid, pageno int4, data bytea"},
    {2995, "pg_largeobject_metadata", "oid oid, lomowner oid, lomacl _aclitem"},
    {2617, "pg_operator",
     "oid oid, oprname name, oprnamespace oid, oprowner oid, oprkind char, oprcanmerge bool, "
     "oprcanhash bool, oprleft oid, oprright oid, oprresult oid, oprcom oid, oprnegate oid, "
     "oprcode regproc, oprrest regproc, oprjoin regproc"},
    {2753, "pg_opfamily", "oid oid, opfmethod oid, opfname name, opfnamespace oid, opfowner oid"},
    {6243, "pg_parameter_acl", "oid oid, parname text, paracl _aclitem"},
    {12090, "pg_prepared_xacts",
     "transaction xid, gid text, prepared timestamptz, owner name, database name"},
    {6104, "pg_publication",
     "oid oid, pubname name, pubowner oid, puballtables bool, pubinsert bool, pubupdate bool, "
     "pubdelete bool, pubtruncate bool, pubviaroot bool"},
    {6237, "pg_publication_namespace", "oid oid, pnpubid oid, pnnspid oid"},
    {6106, "pg_publication_rel",
     "oid oid, prpubid oid, prrelid oid, prqual pg_node_tree, prattrs int2vector"},
    {12068, "pg_publication_tables",
     "pubname name, schemaname name, tablename name, attnames _name, rowfilter text"},
    {6000, "pg_replication_origin", "roident oid, roname text"},
    {12023, "pg_rules", "schemaname name, tablename name, rulename name, definition text"},
    {3596, "pg_seclabel", "objoid oid, classoid oid, objsubid int4, provider text, label text"},
    {12099, "pg_seclabels",
     "objoid oid, classoid oid, objsubid int4, objtype text, objnamespace oid, objname text, "
     "provider text, label text"},
    {1214, "pg_shdepend",
     "dbid oid, classid oid, objid oid, objsubid int4, refclassid oid, refobjid oid, "
     "deptype char"},
    {3592, "pg_shseclabel", "objoid oid, classoid oid, provider text, label text"},
    {2619, "pg_statistic",
     "starelid oid, staattnum int2, stainherit bool, stanullfrac float4, stawidth int4, "
     "stadistinct float4, stakind1 int2, stakind2 int2, stakind3 int2, stakind4 int2, "
     "stakind5 int2, staop1 oid, staop2 oid, staop3 oid, staop4 oid, staop5 oid, stacoll1 oid, "
     "stacoll2 oid, stacoll3 oid, stacoll4 oid, stacoll5 oid, stanumbers1 _float4, "
     "stanumbers2 _float4, stanumbers3 _float4, stanumbers4 _float4, stanumbers5 _float4, "
     "stavalues1 _text, stavalues2 _text, stavalues3 _text, stavalues4 _text, stavalues5 _text"},
    {3429, "pg_statistic_ext_data",
     "stxoid oid, stxdinherit bool, stxdndistinct bytea, stxddependencies bytea, stxdmcv bytea, "
     "stxdexpr _text"},
    {3381, "pg_statistic_ext",
     "oid oid, stxrelid oid, stxname name, stxnamespace oid, stxowner oid, stxstattarget int4, "
     "stxkeys int2vector, stxkind _char, stxexprs pg_node_tree"},
    {12053, "pg_stats",
     "schemaname name, tablename name, attname name, inherited bool, null_frac float4, "
     "avg_width int4, n_distinct float4, most_common_vals _text, most_common_freqs _float4, "
     "histogram_bounds _text, correlation float4, most_common_elems _text, "
     "most_common_elem_freqs _float4, elem_count_histogram _float4"},
    {6100, "pg_subscription",
     "oid oid, subdbid oid, subskiplsn pg_lsn, subname name, subowner oid, subenabled bool, "
     "subbinary bool, substream bool, subtwophasestate char, subdisableonerr bool, "
     "subconninfo text, subslotname name, subsynccommit text, subpublications _text"},
    {6102, "pg_subscription_rel", "srsubid oid, srrelid oid, srsubstate char, srsublsn pg_lsn"},
    {3576, "pg_transform",
     "oid oid, trftype oid, trflang oid, trffromsql regproc, trftosql regproc"},
    {2620, "pg_trigger",
     "oid oid, tgrelid oid, tgparentid oid, tgname name, tgfoid oid, tgtype int2, "
     "tgenabled char, tgisinternal bool, tgconstrrelid oid, tgconstrindid oid, tgconstraint oid, "
     "tgdeferrable bool, tginitdeferred bool, tgnargs int2, tgattr int2vector, tgargs bytea, "
     "tgqual pg_node_tree, tgoldtable name, tgnewtable name"},
    {3602, "pg_ts_config", "oid oid, cfgname name, cfgnamespace oid, cfgowner oid, cfgparser oid"},
    {3603, "pg_ts_config_map", "mapcfg oid, maptokentype int4, mapseqno int4, mapdict oid"},
    {3600, "pg_ts_dict",
     "oid oid, dictname name, dictnamespace oid, dictowner oid, dicttemplate oid, "
     "dictinitoption text"},
    {3601, "pg_ts_parser",
     "oid oid, prsname name, prsnamespace oid, prsstart regproc, prstoken regproc, "
     "prsend regproc, prsheadline regproc, prslextype regproc"},
    {3764, "pg_ts_template",
     "oid oid, tmplname name, tmplnamespace oid, tmplinit regproc, tmpllexize regproc"},
    {1418, "pg_user_mapping", "oid oid, umuser oid, umserver oid, umoptions _text"},
    {12327, "pg_user_mappings",
     "umid oid, srvid oid, srvname name, umuser oid, usename name, umoptions _text"},

    // For monitoring tools.
    {12332, "pg_replication_origin_status",
     "local_id oid, external_id text, remote_lsn pg_lsn, local_lsn pg_lsn"},
    {12257, "pg_replication_slots",
     "slot_name name, plugin name, slot_type text, datoid oid, database name, temporary bool, "
     "active bool, active_pid int4, xmin xid, catalog_xmin xid, restart_lsn pg_lsn, "
     "confirmed_flush_lsn pg_lsn, wal_status text, safe_wal_size int8, two_phase bool"},
    {12297, "pg_stat_progress_analyze",
     "pid int4, datid oid, datname name, relid oid, phase text, sample_blks_total int8, "
     "sample_blks_scanned int8, ext_stats_total int8, ext_stats_computed int8, "
     "child_tables_total int8, child_tables_done int8, current_child_table_relid oid"},
    {12317, "pg_stat_progress_basebackup",
     "pid int4, phase text, backup_total int8, backup_streamed int8, tablespaces_total int8, "
     "tablespaces_streamed int8"},
    {12307, "pg_stat_progress_cluster",
     "pid int4, datid oid, datname name, relid oid, command text, phase text, "
     "cluster_index_relid oid, heap_tuples_scanned int8, heap_tuples_written int8, "
     "heap_blks_total int8, heap_blks_scanned int8, index_rebuild_count int8"},
    {12312, "pg_stat_progress_create_index",
     "pid int4, datid oid, datname name, relid oid, index_relid oid, command text, phase text, "
     "lockers_total int8, lockers_done int8, current_locker_pid int8, blocks_total int8, "
     "blocks_done int8, tuples_total int8, tuples_done int8, partitions_total int8, "
     "partitions_done int8"},
    {12302, "pg_stat_progress_vacuum",
     "pid int4, datid oid, datname name, relid oid, phase text, heap_blks_total int8, "
     "heap_blks_scanned int8, heap_blks_vacuumed int8, index_vacuum_count int8, "
     "max_dead_tuples int8, num_dead_tuples int8"},
    {12227, "pg_stat_replication",
     "pid int4, usesysid oid, usename name, application_name text, client_addr inet, "
     "client_hostname text, client_port int4, backend_start timestamptz, backend_xmin xid, "
     "state text, sent_lsn pg_lsn, write_lsn pg_lsn, flush_lsn pg_lsn, replay_lsn pg_lsn, "
     "write_lag interval, flush_lag interval, replay_lag interval, sync_priority int4, "
     "sync_state text, reply_time timestamptz"},
    {12262, "pg_stat_replication_slots",
     "slot_name text, spill_txns int8, spill_count int8, spill_bytes int8, stream_txns int8, "
     "stream_count int8, stream_bytes int8, total_txns int8, total_bytes int8, "
     "stats_reset timestamptz"},
    {12232, "pg_stat_slru",
     "name text, blks_zeroed int8, blks_hit int8, blks_read int8, blks_written int8, "
     "blks_exists int8, flushes int8, truncates int8, stats_reset timestamptz"},
    {12244, "pg_stat_subscription",
     "subid oid, subname name, pid int4, relid oid, received_lsn pg_lsn, "
     "last_msg_send_time timestamptz, last_msg_receipt_time timestamptz, latest_end_lsn pg_lsn, "
     "latest_end_time timestamptz"},
    {12336, "pg_stat_subscription_stats",
     "subid oid, subname name, apply_error_count int8, sync_error_count int8, "
     "stats_reset timestamptz"},
    {12275, "pg_stat_user_functions",
     "funcid oid, schemaname name, funcname name, calls int8, total_time float8, "
     "self_time float8"},
    {12236, "pg_stat_wal_receiver",
     "pid int4, status text, receive_start_lsn pg_lsn, receive_start_tli int4, "
     "written_lsn pg_lsn, flushed_lsn pg_lsn, received_tli int4, last_msg_send_time timestamptz, "
     "last_msg_receipt_time timestamptz, latest_end_lsn pg_lsn, latest_end_time timestamptz, "
     "slot_name text, sender_host text, sender_port int4, conninfo text"},
    {12280, "pg_stat_xact_user_functions",
     "funcid oid, schemaname name, funcname name, calls int8, total_time float8, "
     "self_time float8"},
};

}  // namespace

void add_empty_catalogs(VirtualTableRegistry& registry) {
  for (const auto& [oid, name, columns] : empty_catalogs)
    add_system_table(registry, {oid, name, columns});
}

}  // namespace asofdb
