# No installed file names the prefix, so an installation can be moved.
set(applicationId local.corelane.Corelane)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# The program finds its module and helpers at ../lib/corelane, and its sample at ../share/corelane.
install(TARGETS corelane DESTINATION bin)
install(TARGETS corelane_drawing corelane-launcher corelane_waits DESTINATION lib/corelane)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/resources/sample slurm DESTINATION share/corelane USE_SOURCE_PERMISSIONS)
# Whoever has built the program can then install.
add_dependencies(corelane ppamltracer corelane_waits)

file(STRINGS desktop/corelane.xml mimeTypes REGEX "<mime-type ")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS desktop/corelane.xml)
list(TRANSFORM mimeTypes REPLACE ".*\"(.*)\".*" "\\1")
list(TRANSFORM mimeTypes REPLACE ".+" "\n    <mediatype>\\0</mediatype>" OUTPUT_VARIABLE mediaTypeElements)
list(JOIN mediaTypeElements "" mediaTypeElements)
set(desktopEntry ${CMAKE_CURRENT_BINARY_DIR}/corelane.desktop)
set(metainfo ${CMAKE_CURRENT_BINARY_DIR}/${applicationId}.metainfo.xml)
configure_file(desktop/corelane.desktop.in ${desktopEntry} @ONLY)
configure_file(desktop/metainfo.xml.in ${metainfo} @ONLY)
install(FILES ${desktopEntry} DESTINATION share/applications)
install(FILES ${metainfo} DESTINATION share/metainfo)
install(FILES desktop/corelane.xml DESTINATION share/mime/packages)
install(FILES ${PROJECT_SOURCE_DIR}/resources/icons/corelane.svg DESTINATION share/icons/hicolor/scalable/apps)

set(manPage ${CMAKE_CURRENT_BINARY_DIR}/corelane.1.gz)
# An earlier `sudo cmake --install` may have left one that belongs to root.
install(CODE "file(REMOVE \"${manPage}\")")
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
    \"${Python3_EXECUTABLE}\" \"${CMAKE_CURRENT_SOURCE_DIR}/manpage.py\" \"$<TARGET_FILE:corelane>\" \"${manPage}\")")
install(FILES ${manPage} DESTINATION share/man/man1)
install(FILES shell/corelane.bash DESTINATION share/bash-completion/completions RENAME corelane)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/corelane)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/corelane)
# The manual links to these.
foreach(file LICENSE core/tracer/LICENSE core/tracer/example/phases.c resources/sample/thumbnails.c)
    cmake_path(GET file PARENT_PATH folder)
    install(FILES ${PROJECT_SOURCE_DIR}/${file} DESTINATION share/doc/corelane/${folder})
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/corelane RENAME copyright)

include(Debian.cmake)

if(BUILD_TESTING)
    configure_file(slurm/corelane-index.sbatch ${PROJECT_BINARY_DIR}/share/corelane/slurm/corelane-index.sbatch COPYONLY)
    add_test(NAME desktop_entry COMMAND desktop-file-validate ${desktopEntry})
    add_test(NAME appstream COMMAND appstreamcli validate --no-net ${metainfo})
    add_test(NAME moved_install
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-install.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
endif()
