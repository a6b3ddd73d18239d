find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(Protobuf REQUIRED)

pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(brotli REQUIRED IMPORTED_TARGET libbrotlidec)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy libhwy-contrib)
pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-i18n icu-uc)
pkg_check_modules(idn REQUIRED IMPORTED_TARGET libidn)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr gmp)
pkg_check_modules(simdjson REQUIRED IMPORTED_TARGET simdjson)
pkg_check_modules(snappy REQUIRED IMPORTED_TARGET snappy)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)

# Asio 1.22 does not detect coroutine support under clang-19.
add_library(asio INTERFACE)
target_compile_definitions(asio INTERFACE ASIO_HAS_CO_AWAIT ASIO_HAS_STD_COROUTINE)

# The sanitizers bring their own allocator.
add_library(asofdb_allocator INTERFACE)
if(NOT ASOFDB_SANITIZERS)
  find_library(MIMALLOC_LIBRARY mimalloc REQUIRED)
  target_link_libraries(asofdb_allocator INTERFACE
    -Wl,--push-state,--no-as-needed ${MIMALLOC_LIBRARY} -Wl,--pop-state)
endif()

set(ASOFDB_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${ASOFDB_GENERATED_DIR})

# Compiles `root`/`proto` into a library whose header is included as "`proto` less .proto".pb.h.
function(asofdb_proto_library name root proto)
  string(REGEX REPLACE "\\.proto$" "" stem ${proto})
  set(source ${ASOFDB_GENERATED_DIR}/${stem}.pb.cc)
  add_custom_command(
    OUTPUT ${source} ${ASOFDB_GENERATED_DIR}/${stem}.pb.h
    COMMAND protobuf::protoc --proto_path=${root} --cpp_out=${ASOFDB_GENERATED_DIR} ${root}/${proto}
    DEPENDS ${root}/${proto})
  add_library(${name} STATIC ${source})
  target_include_directories(${name} SYSTEM PUBLIC ${ASOFDB_GENERATED_DIR})
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf)
endfunction()

find_library(PG_QUERY_LIBRARY libpg_query.a REQUIRED)
find_path(PG_QUERY_PROTO_DIR pg_query.proto PATH_SUFFIXES pg_query REQUIRED)
asofdb_proto_library(asofdb_parse_tree ${PG_QUERY_PROTO_DIR} pg_query.proto)
target_link_libraries(asofdb_parse_tree PUBLIC ${PG_QUERY_LIBRARY})

# Parquet's metadata. Thrift is linked statically, as Debian's shared library brings Qt with it.
find_program(THRIFT_COMPILER thrift REQUIRED)
find_library(THRIFT_LIBRARY libthrift.a REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/numeric/conversion/cast.hpp REQUIRED) # for Thrift's headers
set(parquet_idl ${PROJECT_SOURCE_DIR}/executor/formats/parquet/metadata.thrift)
set(parquet_dir ${ASOFDB_GENERATED_DIR}/executor/formats/parquet)
file(MAKE_DIRECTORY ${parquet_dir})
add_custom_command(
  OUTPUT ${parquet_dir}/metadata_types.cpp ${parquet_dir}/metadata_types.h
  COMMAND ${THRIFT_COMPILER} --gen cpp:no_default_operators,moveable_types -out ${parquet_dir}
    ${parquet_idl}
  DEPENDS ${parquet_idl})
# The Arrow schema within that metadata.
find_program(FLATBUFFERS_COMPILER flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
set(arrow_idl ${PROJECT_SOURCE_DIR}/executor/formats/parquet/arrow_message.fbs)
add_custom_command(
  OUTPUT ${parquet_dir}/arrow_message_generated.h
  COMMAND ${FLATBUFFERS_COMPILER} --cpp --scoped-enums -o ${parquet_dir} ${arrow_idl}
  DEPENDS ${arrow_idl})
add_library(asofdb_parquet_metadata STATIC
  ${parquet_dir}/metadata_types.cpp ${parquet_dir}/arrow_message_generated.h)
target_include_directories(asofdb_parquet_metadata SYSTEM PUBLIC ${ASOFDB_GENERATED_DIR})
target_link_libraries(asofdb_parquet_metadata PUBLIC ${THRIFT_LIBRARY})
