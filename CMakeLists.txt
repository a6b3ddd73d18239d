cmake_minimum_required(VERSION 3.25)
project(asofdb VERSION 0.1.0 LANGUAGES CXX)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

asofdb_layer(common
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE absl::time PkgConfig::hwy PkgConfig::mpfr PkgConfig::xxhash PkgConfig::utf8proc)
# Only for scripts/memcheck: a debug build then tells valgrind which buffers are fresh.
find_path(VALGRIND_INCLUDE_DIR valgrind/memcheck.h)
if(VALGRIND_INCLUDE_DIR)
  target_compile_definitions(asofdb_common PRIVATE ASOFDB_HAS_VALGRIND)
endif()
asofdb_layer(functions
  PUBLIC asofdb_common
  PRIVATE PkgConfig::icu PkgConfig::utf8proc PkgConfig::hwy OpenSSL::Crypto)
asofdb_layer(storage
  PUBLIC asofdb_common protobuf::libprotobuf spdlog::spdlog
  PRIVATE PkgConfig::hwy PkgConfig::xxhash PkgConfig::lz4 PkgConfig::zstd)
asofdb_layer(catalog PUBLIC asofdb_storage asofdb_functions)
asofdb_layer(transaction PUBLIC asofdb_catalog)
asofdb_layer(planner PUBLIC asofdb_catalog asofdb_parse_tree)
asofdb_layer(executor
  PUBLIC asofdb_planner asofdb_transaction
  PRIVATE PkgConfig::hwy PkgConfig::xxhash PkgConfig::lz4 PkgConfig::snappy PkgConfig::zlib
    PkgConfig::zstd PkgConfig::archive PkgConfig::simdjson PkgConfig::brotli absl::strings
    asofdb_parquet_metadata)
asofdb_layer(protocol PUBLIC asofdb_common PRIVATE OpenSSL::Crypto PkgConfig::idn)
asofdb_layer(server
  PUBLIC asofdb_executor asofdb_protocol
  PRIVATE asio OpenSSL::SSL PkgConfig::toml PkgConfig::utf8proc)
target_compile_definitions(asofdb_server PRIVATE ASOFDB_VERSION="${PROJECT_VERSION}")

add_executable(asofdb server/main.cpp)
target_link_libraries(asofdb PRIVATE asofdb_server asofdb_allocator)

include(packaging/install.cmake)
include(packaging/deb.cmake)

option(ASOFDB_BUILD_TESTS "Build the tests" OFF)
if(ASOFDB_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

option(ASOFDB_BUILD_BENCHMARKS "Build the microbenchmarks, which need libbenchmark-dev" OFF)
if(ASOFDB_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
