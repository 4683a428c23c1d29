#!/usr/bin/env bash
# usage: install.sh TRACER_FOLDER
# Builds and installs the tracer by itself, moves it, and builds programs against it with pkg-config and with CMake.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cmake -S "$1" -B build -G Ninja -DCMAKE_INSTALL_PREFIX="$work/first" -DCMAKE_INSTALL_LIBDIR=lib
cmake --build build --target install
mv first moved
rm -r build

read -r -a flags < <(PKG_CONFIG_PATH=moved/lib/pkgconfig pkg-config --cflags --libs ppamltracer)
cc -std=c99 -pedantic-errors moved/share/doc/ppamltracer/phases.c "${flags[@]}" -o phases
LD_LIBRARY_PATH=moved/lib ./phases
[[ $(grep -c '^E' phases.1.events) == 15 ]]

mkdir user
cat >user/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(User CXX)
set(CMAKE_CXX_STANDARD 11)
find_package(ppamltracer 0.1 REQUIRED)
add_executable(user user.cpp)
target_link_libraries(user ppamltracer::ppamltracer)
END
cat >user/user.cpp <<'END'
#include <ppaml/tracer.hpp>
int main()
{
    ppaml::Tracer tracer("user");
    ppaml::Phase phase(tracer, "all");
    ppaml::ScopedTimer timer(phase);
}
END
cmake -S user -B user/build -G Ninja -DCMAKE_PREFIX_PATH="$work/moved"
cmake --build user/build
user/build/user
grep -qx L1 user.1.events
