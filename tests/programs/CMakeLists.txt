# Programs for the library that logs waits. They have their own flags, whatever the rest is built with.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-O2;-g;-fno-optimize-sibling-calls;-Wall;-Wextra" LINK_OPTIONS "")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_compile_definitions(_GNU_SOURCE)

function(corelane_test_program target)
    target_compile_options(${target} PRIVATE ${ARGN})
    target_link_options(${target} PRIVATE ${ARGN})
    add_dependencies(core_tests ${target})
endfunction()

foreach(variant plain address thread allocator)
    add_executable(waitprobe_${variant} waitprobe.c)
endforeach()
corelane_test_program(waitprobe_plain)
corelane_test_program(waitprobe_address -fsanitize=address)
corelane_test_program(waitprobe_thread -fsanitize=thread)
corelane_test_program(waitprobe_allocator -DOWN_ALLOCATOR)

add_library(waitplugin MODULE waitplugin.c)
corelane_test_program(waitplugin -fopenmp)

# The library itself under ThreadSanitizer.
get_target_property(sources corelane_waits SOURCES)
add_library(waits_thread MODULE ${sources})
set_target_properties(waits_thread PROPERTIES C_VISIBILITY_PRESET hidden)
corelane_test_program(waits_thread -fsanitize=thread -U_FORTIFY_SOURCE $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)

add_executable(lockloop lockloop.c)
add_dependencies(corelane_bench lockloop)
