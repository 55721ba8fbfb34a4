# What `cmake --install` adds to the binary, and the Debian package that `cpack` makes.
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY config deploy docs TYPE DOC PATTERN node_modules EXCLUDE PATTERN secrets EXCLUDE
        PATTERN history-server.yaml EXCLUDE PATTERN debian EXCLUDE PATTERN .gitignore EXCLUDE)

# Only the package has the service, since only it makes the service's user.
install(FILES deploy/systemd/sparkwatch.service DESTINATION lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES config/sparkwatch.yaml DESTINATION /etc/sparkwatch COMPONENT service EXCLUDE_FROM_ALL)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} sparkwatch ALL / ${PROJECT_BINARY_DIR} sparkwatch service /)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The sparkwatch project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "shows where Spark runs lose time and cores, and what to change")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It follows the logs while jobs run, and reports each problem's cause and fix\nto Prometheus and Alertmanager.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, passwd")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS rclone)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/deploy/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
