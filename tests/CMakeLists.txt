corelane_sources(sources support)
add_library(corelane_test_support STATIC ${sources})
target_link_libraries(corelane_test_support PUBLIC corelane_core Qt6::Test PkgConfig::TestLibraries)
target_precompile_headers(corelane_test_support PRIVATE ${CORELANE_STANDARD_HEADERS} <QtCore> <QTest>)

# Each tst_NAME.cpp below `FOLDERS` is one CTest test; one executable holds them all, to link once.
function(corelane_add_tests target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "MAIN" "FOLDERS;LIBRARIES;HEADERS")
    corelane_sources(sources ${arg_FOLDERS})
    add_executable(${target} ${arg_MAIN} ${sources})
    set_target_properties(${target} PROPERTIES AUTOMOC ON)
    corelane_link_whole(${target} ${arg_LIBRARIES})
    target_link_libraries(${target} PRIVATE corelane_test_support)
    target_compile_options(${target} PRIVATE -O0)
    target_precompile_headers(${target} PRIVATE ${CORELANE_STANDARD_HEADERS} ${arg_HEADERS})
    list(FILTER sources INCLUDE REGEX "/tst_[^/]*\\.cpp$")
    foreach(source ${sources})
        cmake_path(GET source STEM suite)
        add_test(NAME ${suite} COMMAND ${target} ${suite})
        set_tests_properties(${suite} PROPERTIES TIMEOUT 600)
    endforeach()
endfunction()

corelane_add_tests(core_tests MAIN coremain.cpp FOLDERS core LIBRARIES corelane_core HEADERS <QtCore> <QTest>)
corelane_add_tests(gui_tests MAIN guimain.cpp FOLDERS models views app HEADERS <QtWidgets> <QtTest>
    LIBRARIES corelane_window corelane_views corelane_models corelane_core)
add_dependencies(core_tests corelane)
add_dependencies(gui_tests corelane)

corelane_sources(sources bench)
add_executable(corelane_bench ${sources})
corelane_link_whole(corelane_bench corelane_window corelane_views corelane_models corelane_core)
target_link_libraries(corelane_bench PRIVATE corelane_test_support)
target_precompile_headers(corelane_bench PRIVATE ${CORELANE_STANDARD_HEADERS})
add_dependencies(corelane_bench corelane)

add_subdirectory(programs)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME includes COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/includes.py ${PROJECT_SOURCE_DIR})
add_test(NAME sql_recipes COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/recipes.py $<TARGET_FILE:corelane>
    ${PROJECT_SOURCE_DIR}/docs/sql.md)

add_subdirectory(tracer)
