# Adds the .cpp files below `folder` to `target`, one translation unit per subfolder. Parsing the
# standard, Protobuf and Asio headers costs more than most of our files, for the compiler and for
# clang-tidy alike. Highway's *_simd.cpp files include themselves, so they stay apart.
function(asofdb_add_sources target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "^main\\.cpp$")
  foreach(source IN LISTS sources)
    target_sources(${target} PRIVATE ${folder}/${source})
    if(NOT source MATCHES "_simd\\.cpp$")
      cmake_path(GET source PARENT_PATH subfolder)
      string(MAKE_C_IDENTIFIER "${target}_${subfolder}" group)
      set_source_files_properties(${folder}/${source} PROPERTIES UNITY_GROUP ${group})
    elseif(ASOFDB_SANITIZERS)
      # Unoptimized, a kernel passes 64-byte vectors on the stack, which AddressSanitizer leaves
      # misaligned once its fake stack is full. Optimizing inlines those calls.
      set_source_files_properties(${folder}/${source} PROPERTIES COMPILE_OPTIONS -O1)
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE ${ASOFDB_WARNINGS})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
endfunction()

# Makes the library asofdb_`name` from the folder `name`, with the .proto files in it.
# The remaining arguments go to target_link_libraries.
function(asofdb_layer name)
  add_library(asofdb_${name} STATIC)
  asofdb_add_sources(asofdb_${name} ${PROJECT_SOURCE_DIR}/${name})
  target_link_libraries(asofdb_${name} ${ARGN})
  file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${name}/*.proto)
  foreach(proto IN LISTS protos)
    string(MAKE_C_IDENTIFIER ${proto} library)
    asofdb_proto_library(${library} ${PROJECT_SOURCE_DIR} ${proto})
    target_link_libraries(asofdb_${name} PUBLIC ${library})
  endforeach()
endfunction()
