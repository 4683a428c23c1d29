find_library(OTF_LIBRARY open-trace-format REQUIRED)

add_executable(tracer_sleep sleep.c)
set_target_properties(tracer_sleep PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
target_compile_options(tracer_sleep PRIVATE -pedantic-errors)
target_link_libraries(tracer_sleep PRIVATE ppamltracer)

target_sources(core_tests PRIVATE tst_tracer.cpp)
target_link_libraries(core_tests PRIVATE $<LINK_ONLY:ppamltracer> ${OTF_LIBRARY})
add_dependencies(core_tests tracer_sleep)
add_test(NAME tst_tracer COMMAND core_tests tst_tracer)
add_test(NAME tracer_install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${PROJECT_SOURCE_DIR}/core/tracer)

target_link_libraries(corelane_bench PRIVATE $<LINK_ONLY:ppamltracer>)
