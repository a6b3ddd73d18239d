#pragma once

#include <string_view>
#include <utility>

#include "common/type.h"

// The roles that every data directory has, with PostgreSQL's oids. Membership is all that they
// are for.
namespace asofdb::predefined_role {

constexpr Oid monitor = 3373;
constexpr Oid read_all_settings = 3374;
constexpr Oid read_all_stats = 3375;
constexpr Oid stat_scan_tables = 3377;
constexpr Oid signal_backend = 4200;
constexpr Oid checkpoint = 4544;
constexpr Oid read_server_files = 4569;
constexpr Oid write_server_files = 4570;
constexpr Oid execute_server_program = 4571;
constexpr Oid read_all_data = 6181;
constexpr Oid write_all_data = 6182;

constexpr std::pair<Oid, std::string_view> names[] = {
    {monitor, "pg_monitor"},
    {read_all_settings, "pg_read_all_settings"},
    {read_all_stats, "pg_read_all_stats"},
    {stat_scan_tables, "pg_stat_scan_tables"},
    {signal_backend, "pg_signal_backend"},
    {checkpoint, "pg_checkpoint"},
    {read_server_files, "pg_read_server_files"},
    {write_server_files, "pg_write_server_files"},
    {execute_server_program, "pg_execute_server_program"},
    {read_all_data, "pg_read_all_data"},
    {write_all_data, "pg_write_all_data"}};

}  // namespace asofdb::predefined_role
