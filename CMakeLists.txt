cmake_minimum_required(VERSION 3.25)
project(Corelane VERSION 0.2.0 DESCRIPTION "Shows what ran on each core, and why the cores were not busy" LANGUAGES C CXX)

include(CTest)
include(GNUInstallDirs)
include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

# The fuzzer's build needs Clang, and holds nothing but the fuzzer.
if(CORELANE_FUZZ)
    add_subdirectory(tests/fuzz)
    return()
endif()

add_subdirectory(core)
add_subdirectory(models)
add_subdirectory(views)
add_subdirectory(app)
add_subdirectory(packaging)
corelane_compile_by_folder(corelane_core corelane_models corelane_views corelane_window corelane_cli
    corelane_cli_drawing)
if(BUILD_TESTING)
    add_subdirectory(tests)
    add_subdirectory(tests/fuzz)
    corelane_compile_by_folder(corelane_test_support core_tests gui_tests corelane_bench corelane_fuzz_targets)
endif()
