corelane_sources(sources .)
add_library(corelane_views STATIC ${sources})
set_target_properties(corelane_views PROPERTIES AUTOMOC ON)
target_link_libraries(corelane_views PUBLIC corelane_models Qt6::Widgets Qt6::Svg QCustomPlotQt6::QCustomPlotQt6)
target_precompile_headers(corelane_views PRIVATE ${CORELANE_STANDARD_HEADERS} <QtWidgets>)

# At -O2, GCC 12 leaves the pixel loops unvectorised. With sanitizers, -O3 crashes it.
if(NOT CORELANE_SANITIZE)
    set_source_files_properties(timeline/canvas.cpp timeline/lanepainter.cpp timeline/strip.cpp
        PROPERTIES COMPILE_OPTIONS -O3)
endif()
