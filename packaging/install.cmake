# What `cmake --install` copies. It writes nothing outside the prefix, so it cannot replace an
# edited configuration.
include(GNUInstallDirs)

install(TARGETS asofdb)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES config/asofdb.toml DESTINATION ${CMAKE_INSTALL_DOCDIR}/config)

# The unit names the binary, whose place is known only when installing, because of --prefix.
install(CODE "
  set(binary \"${CMAKE_INSTALL_BINDIR}/asofdb\")
  cmake_path(ABSOLUTE_PATH binary BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}/\")
  file(READ \"${PROJECT_SOURCE_DIR}/config/asofdb.service\" unit)
  string(REPLACE /usr/bin/asofdb \"\${binary}\" unit \"\${unit}\")
  file(WRITE \"${PROJECT_BINARY_DIR}/asofdb.service\" \"\${unit}\")")
install(FILES ${PROJECT_BINARY_DIR}/asofdb.service DESTINATION lib/systemd/system)

# Only for the package, where dpkg keeps an edited copy.
install(FILES config/asofdb.toml DESTINATION /etc/asofdb COMPONENT conffiles EXCLUDE_FROM_ALL)
