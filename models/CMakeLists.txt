corelane_sources(sources .)
add_library(corelane_models STATIC ${sources})
set_target_properties(corelane_models PROPERTIES AUTOMOC ON)
target_link_libraries(corelane_models PUBLIC corelane_core Qt6::Gui)
target_precompile_headers(corelane_models PRIVATE ${CORELANE_STANDARD_HEADERS} <QtCore> <QColor>)

corelane_vectorise(timeline/lane.cpp timeline/sketch.cpp)
# The program itself links this file, and must not get the rest of its folder with it.
set_source_files_properties(document/savedview.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
