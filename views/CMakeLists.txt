corelane_sources(sources .)
add_library(corelane_views STATIC ${sources})
set_target_properties(corelane_views PROPERTIES AUTOMOC ON)
target_link_libraries(corelane_views PUBLIC corelane_models Qt6::Widgets Qt6::Svg QCustomPlotQt6::QCustomPlotQt6)
target_precompile_headers(corelane_views PRIVATE ${CORELANE_STANDARD_HEADERS} <QtWidgets>)

corelane_vectorise(timeline/canvas.cpp timeline/lanepainter.cpp timeline/coresums.cpp)
