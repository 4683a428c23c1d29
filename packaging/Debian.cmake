if(NOT CPACK_PACKAGE_CONTACT)
    execute_process(COMMAND git config --default Corelane user.name OUTPUT_VARIABLE name
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_STRIP_TRAILING_WHITESPACE)
    execute_process(COMMAND git config --default root@localhost user.email OUTPUT_VARIABLE address
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(CPACK_PACKAGE_CONTACT "${name} <${address}>")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME corelane)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "viewer for what ran on each core, and why cores were idle")
set(CPACK_PACKAGE_DESCRIPTION
"Corelane shows a trace as one lane for each core, and accounts for the time in
which cores were free. It records with perf, and opens DynamoRIO, perf, ftrace,
Perfetto, Fuchsia, Chrome and OTF traces as well as CPU and heap profiles.

The package includes ppamltracer, a C library for marking a program's phases.")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For the phase library. CPack's own way to ask for ldconfig warns that the drawing module has no version.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/triggers)
# What is loaded at run time, which dpkg-shlibdeps cannot see.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdebuginfod1, bzip2, linux-perf")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "qt6-wayland, bash-completion")
include(CPack)
