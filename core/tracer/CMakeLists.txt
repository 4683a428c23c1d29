# The phase tracer needs nothing else of Corelane, so this folder also builds by itself.
if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
    cmake_minimum_required(VERSION 3.20)
    project(ppamltracer VERSION 0.2.0 LANGUAGES C)
    include(GNUInstallDirs)
    find_package(Threads REQUIRED)
endif()

add_library(ppamltracer SHARED tracer.c ppaml/tracer.h ppaml/tracer.hpp)
set_target_properties(ppamltracer PROPERTIES C_STANDARD 11 VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(ppamltracer PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(ppamltracer PRIVATE Threads::Threads)

# Both package files find the rest from their own place, so an installation can be moved.
file(RELATIVE_PATH includesFromLibraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(ppamltracer.pc.in ppamltracer.pc @ONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(ppamltracerConfigVersion.cmake COMPATIBILITY SameMajorVersion)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME tracer)
set(packageFolder ${CMAKE_INSTALL_LIBDIR}/cmake/ppamltracer)
install(TARGETS ppamltracer EXPORT ppamltracer)
install(EXPORT ppamltracer NAMESPACE ppamltracer:: FILE ppamltracerConfig.cmake DESTINATION ${packageFolder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ppamltracerConfigVersion.cmake DESTINATION ${packageFolder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ppamltracer.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY ppaml TYPE INCLUDE)
install(FILES LICENSE example/phases.c DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/ppamltracer)
