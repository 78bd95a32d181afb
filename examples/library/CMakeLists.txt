cmake_minimum_required(VERSION 4.4)
project(moderate LANGUAGES CXX)

find_package(comity REQUIRED)
add_executable(moderate moderate.cpp)
target_link_libraries(moderate PRIVATE comity::comity)
