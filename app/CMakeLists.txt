corelane_sources(sources window)
add_library(corelane_window STATIC ${sources} ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
set_target_properties(corelane_window PROPERTIES AUTOMOC ON AUTORCC ON)
target_link_libraries(corelane_window PUBLIC corelane_views)
target_precompile_headers(corelane_window REUSE_FROM corelane_views)

corelane_sources(sources cli)
list(FILTER sources EXCLUDE REGEX "/cli/drawing/")
add_library(corelane_cli OBJECT main.cpp ${sources})
target_link_libraries(corelane_cli PRIVATE corelane_models)

corelane_sources(sources cli/drawing)
add_library(corelane_cli_drawing OBJECT ${sources})
target_link_libraries(corelane_cli_drawing PRIVATE corelane_window)

foreach(target corelane_cli corelane_cli_drawing)
    target_link_libraries(${target} PRIVATE CLI11::CLI11)
    target_compile_definitions(${target} PRIVATE
        CORELANE_VERSION="${PROJECT_VERSION}" CORELANE_DRAWING_MODULE="libcorelane_drawing.so")
    # Argument parsing is not worth the minutes that optimising CLI11 takes.
    target_compile_options(${target} PRIVATE -O0)
endforeach()
target_precompile_headers(corelane_cli PRIVATE ${CORELANE_STANDARD_HEADERS} <CLI/CLI.hpp>)

# The program is core and the commands that draw nothing. All that needs Qt's GUI libraries is a module, which it loads
# on demand and which calls back into it. In both, the unoptimised objects come last, because the linker keeps the
# first copy of a template.
add_executable(corelane $<TARGET_OBJECTS:corelane_core> $<TARGET_OBJECTS:corelane_cli>)
target_link_libraries(corelane PRIVATE corelane_models ${CMAKE_DL_LIBS})
set_target_properties(corelane PROPERTIES ENABLE_EXPORTS ON)

add_library(corelane_drawing MODULE
    $<TARGET_OBJECTS:corelane_models> $<TARGET_OBJECTS:corelane_views> $<TARGET_OBJECTS:corelane_window>
    $<TARGET_OBJECTS:corelane_cli_drawing>)
target_link_libraries(corelane_drawing PRIVATE Qt6::Widgets Qt6::Svg QCustomPlotQt6::QCustomPlotQt6 fmt::fmt)
target_link_options(corelane_drawing PRIVATE -Wl,-Bsymbolic-functions)
set_target_properties(corelane_drawing PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/corelane)
add_dependencies(corelane corelane_drawing)
add_dependencies(corelane corelane-launcher)

# The build tree has the layout of an install, so that the program finds its module and sample in one way.
file(COPY ${PROJECT_SOURCE_DIR}/resources/sample DESTINATION ${PROJECT_BINARY_DIR}/share/corelane)
