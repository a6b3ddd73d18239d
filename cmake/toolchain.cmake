if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR
    "g++ 12 and older destroy temporaries twice inside co_await expressions. "
    "Build with clang-19: run scripts/build, or cmake --preset release.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS ON) # so that the standard library's traits know __int128

# Vectors are moved by width rather than by type, hence no strict aliasing. Fused multiply-add
# would round differently from PostgreSQL.
add_compile_options(-fno-strict-aliasing -ffp-contract=off)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-march=x86-64-v2) # Highway picks wider instructions at run time
endif()

# Keeps the checkout's path out of the binary, which also lets checkouts share ccache's entries.
add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)

# libstdc++ 12 calls a deprecated function of its own in std::stable_sort, which clang-19 reports.
set(ASOFDB_WARNINGS
  -Wall -Wextra -Werror -Wimplicit-fallthrough -Wnon-virtual-dtor -Wno-missing-field-initializers
  -Wno-deprecated-declarations)

set(ASOFDB_SANITIZERS "" CACHE STRING "Value for -fsanitize=")
if(ASOFDB_SANITIZERS)
  add_compile_options(-fsanitize=${ASOFDB_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${ASOFDB_SANITIZERS})
  add_compile_definitions(ASOFDB_SANITIZED)
endif()
