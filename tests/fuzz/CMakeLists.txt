corelane_sources(targets .)

# An ordinary build only compiles the targets, so that its warnings and clang-tidy cover them.
if(NOT CORELANE_FUZZ)
    add_library(corelane_fuzz_targets OBJECT ${targets})
    target_link_libraries(corelane_fuzz_targets PRIVATE corelane_core)
    target_compile_options(corelane_fuzz_targets PRIVATE -O0)
    target_precompile_headers(corelane_fuzz_targets PRIVATE ${CORELANE_STANDARD_HEADERS})
    return()
endif()

set(root ${PROJECT_SOURCE_DIR})
corelane_sources(fuzzed ${root}/core)
list(FILTER fuzzed EXCLUDE REGEX "/core/(tracer|record|analysis/charts)/")
list(APPEND fuzzed ${root}/models/document/savedview.cpp)
add_library(corelane_fuzzed STATIC ${fuzzed})
target_include_directories(corelane_fuzzed PUBLIC ${root})
target_compile_definitions(corelane_fuzzed PUBLIC QT_NO_KEYWORDS)
target_link_libraries(corelane_fuzzed PUBLIC Qt6::Core fmt::fmt Threads::Threads PkgConfig::CoreLibraries ${IBERTY_LIBRARY})
target_compile_options(corelane_fuzzed PRIVATE -fsanitize=fuzzer-no-link)

set(builders drmemtracebuilder dumpedprogram ftracetext fxtbytes loggedprogram otf2archive perfettobytes perfwriter
    probeprogram profilefiles randomdrmemtrace randomschedule scratch tracedat)
list(TRANSFORM builders REPLACE "(.+)" "${root}/tests/support/\\1.cpp")
list(FILTER targets EXCLUDE REGEX "/fuzzer\\.cpp$")
add_library(corelane_fuzz_targets STATIC ${targets} ${builders})
target_link_libraries(corelane_fuzz_targets PRIVATE corelane_fuzzed PkgConfig::TestLibraries)
target_compile_options(corelane_fuzz_targets PRIVATE -O0)

corelane_compile_by_folder(corelane_fuzzed corelane_fuzz_targets)

add_executable(corelane_fuzz fuzzer.cpp)
corelane_link_whole(corelane_fuzz corelane_fuzzed corelane_fuzz_targets)
target_link_options(corelane_fuzz PRIVATE -fsanitize=fuzzer)
