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
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-stringop-overflow;-Wno-stringop-overread;-Wno-array-bounds>")
# GCC takes a source that a folder's unit includes for a header, and then warns of its anonymous namespace.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>")

set(CORELANE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(CORELANE_SANITIZE)
    add_compile_options(-fsanitize=${CORELANE_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
    add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/sanitizer-ignores.txt>)
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
    # Clang does not say so itself, as GCC does.
    if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CORELANE_SANITIZE MATCHES "address")
        add_compile_definitions(__SANITIZE_ADDRESS__)
    endif()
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
    if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT CORELANE_SANITIZE)
        set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O3)
    endif()
endfunction()

# Compiles each folder of the targets as one unit, which instantiates the libraries' templates once and takes a third
# of the time. CMake's own unity files hold absolute paths, which would keep checkouts from sharing ccache entries.
function(corelane_compile_by_folder)
    foreach(target ${ARGN})
        get_target_property(sources ${target} SOURCES)
        list(FILTER sources INCLUDE REGEX "^/.*\\.cpp$")
        set(units "")
        foreach(source ${sources})
            get_source_file_property(options ${source} TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
            get_source_file_property(alone ${source} TARGET_DIRECTORY ${target} SKIP_UNITY_BUILD_INCLUSION)
            if(options OR alone)
                continue()
            endif()
            set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES HEADER_FILE_ONLY ON)
            file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
            cmake_path(GET path PARENT_PATH folder)
            string(MAKE_C_IDENTIFIER ${folder} unit)
            list(APPEND units ${unit})
            string(APPEND ${target}_${unit} "#include \"${path}\"\n")
        endforeach()
        list(REMOVE_DUPLICATES units)
        foreach(unit ${units})
            set(file ${PROJECT_BINARY_DIR}/units/${unit}.cpp)
            file(CONFIGURE OUTPUT ${file} CONTENT "${${target}_${unit}}")
            target_sources(${target} PRIVATE ${file})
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
