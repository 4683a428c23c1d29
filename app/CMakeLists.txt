corelane_sources(sources window)
add_library(corelane_window STATIC ${sources} ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
set_target_properties(corelane_window PROPERTIES AUTOMOC ON AUTORCC ON)
target_link_libraries(corelane_window PUBLIC corelane_views)
target_precompile_headers(corelane_window REUSE_FROM corelane_views)

corelane_sources(sources cli)
add_executable(corelane main.cpp ${sources})
corelane_link_whole(corelane corelane_window corelane_views corelane_models corelane_core)
target_link_libraries(corelane PRIVATE CLI11::CLI11)
target_compile_definitions(corelane PRIVATE CORELANE_VERSION="${PROJECT_VERSION}")
# Argument parsing is not worth the minutes that optimising CLI11 in every command takes.
target_compile_options(corelane PRIVATE -O0)
target_precompile_headers(corelane PRIVATE ${CORELANE_STANDARD_HEADERS} <CLI/CLI.hpp>)

# The build tree has the layout of an install, so that the program finds its sample in one way.
file(COPY ${PROJECT_SOURCE_DIR}/resources/sample DESTINATION ${PROJECT_BINARY_DIR}/share/corelane)
