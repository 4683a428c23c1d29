find_package(Qt6 6.4 REQUIRED COMPONENTS Core Concurrent Gui Widgets Svg PrintSupport Test)
find_package(QCustomPlotQt6 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CoreLibraries REQUIRED IMPORTED_TARGET
    libisal libzstd liblz4 snappy libxxhash libdw libelf otf2 libtracecmd libtraceevent libseccomp sqlite3 libarchive)
if(BUILD_TESTING)
    pkg_check_modules(TestLibraries REQUIRED IMPORTED_TARGET libzip)
endif()
find_library(IBERTY_LIBRARY iberty REQUIRED)

# Qt Test defines the source and build folders in every file, which would keep checkouts from sharing ccache entries.
set_property(TARGET Qt6::Test PROPERTY INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB)
