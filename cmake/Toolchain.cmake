set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
                    -fno-semantic-interposition -pipe)
# GCC 12 reports overlaps and overflows inside std::string that cannot happen (GCC bug 105329).
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-stringop-overflow;-Wno-stringop-overread>")

set(CORELANE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(CORELANE_SANITIZE)
    add_compile_options(-fsanitize=${CORELANE_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
    add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/sanitizer-ignores.txt>)
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=${CORELANE_SANITIZE})
endif()

find_program(CCACHE ccache)
if(CCACHE)
    # These settings let precompiled headers be cached, and checkouts in different folders share entries.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_DEPEND=1 CCACHE_NOHASHDIR=1
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

find_program(MOLD mold)
if(MOLD)
    add_link_options(-fuse-ld=mold)
endif()
add_link_options(-Wl,--as-needed)

# moc's stamps do not depend on the list of sources, so it would pass over a file that a glob has just found.
file(GLOB stamps ${PROJECT_BINARY_DIR}/*/*_autogen/timestamp)
if(stamps)
    file(REMOVE ${stamps})
endif()

# Sets `variable` to the sources and headers in the folders given and below them.
function(corelane_sources variable)
    set(patterns "")
    foreach(folder ${ARGN})
        list(APPEND patterns ${folder}/*.cpp ${folder}/*.c ${folder}/*.h)
    endforeach()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
    set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# At -O2, GCC 12 leaves the loops of these sources unvectorised. In a sanitized build, -O3 crashes it.
function(corelane_vectorise)
    if(NOT CORELANE_SANITIZE)
        set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O3)
    endif()
endfunction()

# Compiles each folder of the targets as one unit, which instantiates and instruments the libraries' templates once.
function(corelane_compile_by_folder)
    set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    foreach(target ${ARGN})
        get_target_property(sources ${target} SOURCES)
        list(FILTER sources INCLUDE REGEX "^/.*\\.cpp$")
        foreach(source ${sources})
            cmake_path(GET source PARENT_PATH folder)
            cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
            string(MAKE_C_IDENTIFIER ${folder} group)
            set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
        endforeach()
    endforeach()
endfunction()

# Nothing refers to a registered format, table or panel by name, so the linker must keep every object.
function(corelane_link_whole target)
    list(JOIN ARGN "," libraries)
    target_link_libraries(${target} PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${libraries}>")
    set_property(TARGET ${target} PROPERTY LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,${libraries}")
endfunction()

set(CORELANE_STANDARD_HEADERS <algorithm> <array> <filesystem> <functional> <map> <memory> <optional> <span>
    <stop_token> <string> <unordered_map> <utility> <variant> <vector> <fmt/format.h>)
list(TRANSFORM CORELANE_STANDARD_HEADERS REPLACE "<(.*)>" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
