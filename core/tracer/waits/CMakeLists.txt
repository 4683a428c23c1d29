# The library that `corelane record` preloads. It is never instrumented, since it must load into any program.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
file(GLOB sources CONFIGURE_DEPENDS *.c *.h)
add_library(corelane_waits MODULE ${sources})
set_target_properties(corelane_waits PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/corelane)
target_compile_definitions(corelane_waits PRIVATE _GNU_SOURCE)
# Without sibling calls, each stand-in keeps its frame, which names the call in a stack.
target_compile_options(corelane_waits PRIVATE -O2 -Wall -Wextra -Wshadow -Wconversion -U_FORTIFY_SOURCE
    -fasynchronous-unwind-tables -fno-optimize-sibling-calls -fno-plt -fno-strict-aliasing)
target_link_options(corelane_waits PRIVATE -static-libgcc -Wl,-z,now -Wl,-z,nodelete -Wl,--exclude-libs,ALL)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_link_options(corelane_waits PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/x86_64.map)
endif()
