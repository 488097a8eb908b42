cmake_minimum_required(VERSION 4.4)
project(embedding CXX)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(primref REQUIRED IMPORTED_TARGET primref)

add_executable(embedding main.cpp)
target_compile_features(embedding PRIVATE cxx_std_23)
target_link_libraries(embedding PRIVATE PkgConfig::primref Threads::Threads)
