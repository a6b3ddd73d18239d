find_package(benchmark REQUIRED)

add_executable(micro_benchmarks)
asofdb_add_sources(micro_benchmarks ${CMAKE_CURRENT_SOURCE_DIR}/micro)
target_link_libraries(micro_benchmarks
  PRIVATE asofdb_storage asofdb_allocator benchmark::benchmark_main)
