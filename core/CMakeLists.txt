corelane_sources(sources .)
list(FILTER sources EXCLUDE REGEX "core/(\\./)?(tracer|record/launcher)/")
add_library(corelane_core STATIC ${sources})
target_include_directories(corelane_core PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(corelane_core PUBLIC QT_NO_KEYWORDS)
target_link_libraries(corelane_core PUBLIC Qt6::Core fmt::fmt Threads::Threads PkgConfig::CoreLibraries ${IBERTY_LIBRARY})
target_precompile_headers(corelane_core PRIVATE ${CORELANE_STANDARD_HEADERS})

add_executable(corelane-launcher record/launcher/main.cpp)
set_target_properties(corelane-launcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/corelane)

add_subdirectory(tracer)
add_subdirectory(tracer/waits)
