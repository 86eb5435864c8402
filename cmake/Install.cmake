# What `cmake --install` and the .deb hold. python/CMakeLists.txt has the rules for a wheel.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS ${programs})
install(TARGETS tosafuzz_shared EXPORT tosafuzz)
install(DIRECTORY include/tosafuzz TYPE INCLUDE)
set(configuration ${CMAKE_INSTALL_LIBDIR}/cmake/tosafuzz)
install(EXPORT tosafuzz NAMESPACE tosafuzz:: FILE tosafuzzConfig.cmake DESTINATION ${configuration})
# A program that was written for one release compiles with every later one.
write_basic_package_version_file(tosafuzzConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tosafuzzConfigVersion.cmake DESTINATION ${configuration})

install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples ci TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(DIRECTORY corpora DESTINATION ${CMAKE_INSTALL_DATADIR}/tosafuzz PATTERN libfuzzer EXCLUDE
        PATTERN tables.py EXCLUDE)
install(FILES targets/evidence/tosafuzz_evidence.c DESTINATION ${CMAKE_INSTALL_DATADIR}/tosafuzz)
tosafuzz_install_licences(DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tosafuzz maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
string(CONCAT CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Generates valid TOSA graphs, runs them through a compiler or interpreter and\n"
    "reduces each wrong result to a small case. It has its own TOSA interpreter\n"
    "and a simulator for Ethos-U55, U65 and U85 command streams.")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "${libzip_package}, libsqlite3-0 (>= 3.31)")  # These two are loaded on demand.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
