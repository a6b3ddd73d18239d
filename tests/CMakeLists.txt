find_package(GTest REQUIRED)
find_package(PostgreSQL REQUIRED)

# Each folder below unit/ is one program, <folder>_test. It is named for the layer that it tests,
# alone or before an underscore, and links that layer.
file(GLOB unit_folders CONFIGURE_DEPENDS LIST_DIRECTORIES true unit/*)
foreach(folder IN LISTS unit_folders)
  cmake_path(GET folder FILENAME name)
  string(REGEX REPLACE "_.*" "" layer ${name})
  add_executable(${name}_test)
  asofdb_add_sources(${name}_test ${folder})
  target_link_libraries(${name}_test PRIVATE asofdb_${layer} GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
target_link_libraries(planner_sql_test PRIVATE asofdb_transaction) # for a snapshot to bind in

add_executable(end_to_end_test)
asofdb_add_sources(end_to_end_test ${CMAKE_CURRENT_SOURCE_DIR}/end_to_end)
target_link_libraries(end_to_end_test PRIVATE fmt::fmt PostgreSQL::PostgreSQL GTest::gtest_main)
add_dependencies(end_to_end_test asofdb)
add_test(NAME end_to_end COMMAND end_to_end_test --gtest_brief=1
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
# Its servers have two threads, and take a query that is starved of them for an idle one.
set_tests_properties(end_to_end PROPERTIES PROCESSORS 2
  ENVIRONMENT ASOFDB_BINARY=$<TARGET_FILE:asofdb>)

add_subdirectory(fuzz)

# Debian's Python, which sees Debian's packages.
set(python /usr/bin/python3 -B)
function(asofdb_script_test name)
  add_test(NAME ${name} COMMAND ${python} ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

asofdb_script_test(sql_default tests/sql/run_cases.py --binary $<TARGET_FILE:asofdb>)
foreach(mode no-optimizer tiny-batches one-thread many-threads spill restart cached-plans)
  asofdb_script_test(sql_${mode} tests/sql/run_cases.py --binary $<TARGET_FILE:asofdb> --mode ${mode})
  set_tests_properties(sql_${mode} PROPERTIES LABELS repeat)
endforeach()
asofdb_script_test(sql_on_postgres tests/sql/run_cases.py --verify)
set_tests_properties(sql_on_postgres PROPERTIES LABELS repeat)
asofdb_script_test(asof_property tests/sql/asof_property.py --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(asof_layouts_property tests/sql/asof_layouts_property.py
  --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(buckets_property tests/sql/buckets_property.py --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(rejected_rows_property tests/sql/rejected_rows_property.py
  --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(nanoseconds_property tests/sql/nanoseconds_property.py
  --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(spill_property tests/sql/spill_property.py --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(series_property tests/sql/series_property.py --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(gap_filling_property tests/sql/gap_filling_property.py
  --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(access_property tests/sql/access_property.py --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(keys_property tests/sql/keys_property.py --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(partitioned_property tests/sql/partitioned_property.py
  --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(time_column_property tests/sql/time_column_property.py
  --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(live_table_property tests/sql/live_table_property.py
  --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(incremental_views_property tests/sql/incremental_views_property.py
  --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(retention tests/sql/test_retention.py --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(time_joins_property tests/sql/time_joins_property.py
  --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(ordered_reads_property tests/sql/ordered_reads_property.py
  --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(ordered_reads_blocks tests/sql/ordered_reads_blocks.py
  --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(foreign_key_sessions tests/sql/foreign_key_sessions.py
  --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(ties_property tests/sql/ties_property.py --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(random_queries tests/random_queries/run_random.py --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(random_queries_cached tests/random_queries/run_random.py
  --binary $<TARGET_FILE:asofdb> --mode cached-plans --count 200)
set_tests_properties(random_queries_cached PROPERTIES LABELS repeat)
asofdb_script_test(random_queries_large tests/random_queries/run_random.py
  --binary $<TARGET_FILE:asofdb> --rows 9000 --count 60)
asofdb_script_test(pattern_property tests/sql/pattern_property.py --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(random_numerics tests/random_queries/run_numerics.py --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(files -m unittest discover --start-directory tests/files)
asofdb_script_test(moving_in -m unittest discover --start-directory tests/moving_in)
set_tests_properties(files moving_in PROPERTIES ENVIRONMENT ASOFDB_BINARY=$<TARGET_FILE:asofdb>)
asofdb_script_test(entrypoint tests/deployment/test_entrypoint.py $<TARGET_FILE:asofdb>)
asofdb_script_test(install tests/deployment/test_install.py ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
asofdb_script_test(soak tests/soak/run_soak.py --binary $<TARGET_FILE:asofdb>
  --seconds 3 --idle 20 --busy 12 --ignore-growth)
asofdb_script_test(sessions tests/sessions/run_sessions.py --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(sessions_on_postgres tests/sessions/run_sessions.py)
set_tests_properties(sessions_on_postgres PROPERTIES LABELS repeat)
asofdb_script_test(plans tests/plans/run_plans.py --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(clients tests/clients/run_clients.py --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(shards examples/shards/compare.py postgres_fdw --binary $<TARGET_FILE:asofdb>)
asofdb_script_test(docs tests/docs/check_docs.py --binary $<TARGET_FILE:asofdb>)
