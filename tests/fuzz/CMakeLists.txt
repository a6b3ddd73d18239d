add_library(fuzz_harness STATIC)
asofdb_add_sources(fuzz_harness ${CMAKE_CURRENT_SOURCE_DIR}/harness)
target_link_libraries(fuzz_harness PUBLIC asofdb_common)

# The hooks are compiled in every build, and libFuzzer's main takes the place of ours.
add_library(fuzz_main OBJECT libfuzzer_hooks.cpp)
target_compile_options(fuzz_main PUBLIC ${ASOFDB_WARNINGS})
target_link_libraries(fuzz_main PUBLIC fuzz_harness)
if(ASOFDB_SANITIZERS MATCHES fuzzer)
  target_link_options(fuzz_main PUBLIC -fsanitize=fuzzer)
  # Generated code, which is not ours to test and would take minutes to instrument.
  target_compile_options(asofdb_parse_tree PRIVATE -O0 -fno-sanitize=all)
else()
  target_sources(fuzz_main PRIVATE replay_main.cpp)
endif()

# Makes the program fuzz_`name` from targets/`name`.cpp and the files in `helpers`, which are
# borrowed from the unit tests. Its test runs the seeds and the inputs in findings/`name`.
function(asofdb_fuzz_target name layer)
  list(TRANSFORM ARGN PREPEND ../unit/ OUTPUT_VARIABLE helpers)
  add_executable(fuzz_${name} targets/${name}.cpp ${helpers})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_main asofdb_${layer})
  file(GLOB findings CONFIGURE_DEPENDS findings/${name}/*)
  if(NOT ASOFDB_SANITIZERS MATCHES fuzzer)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${findings}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endfunction()

asofdb_fuzz_target(asof_syntax planner)
asofdb_fuzz_target(block storage storage_encoding/sample_columns.cpp common_types/random_values.cpp)
asofdb_fuzz_target(csv executor executor_formats/harness.cpp common_types/random_values.cpp)
asofdb_fuzz_target(footer storage)
asofdb_fuzz_target(json executor executor_formats/harness.cpp)
asofdb_fuzz_target(index_page storage)
asofdb_fuzz_target(log transaction transaction_store/test_store.cpp
  transaction_store/orderly_scheduler.cpp)
asofdb_fuzz_target(parquet executor executor_formats/harness.cpp
  executor_formats/crafted_parquet.cpp common_types/random_values.cpp)
asofdb_fuzz_target(regex functions)
asofdb_fuzz_target(value_input functions common_types/random_values.cpp)
asofdb_fuzz_target(wire server)
