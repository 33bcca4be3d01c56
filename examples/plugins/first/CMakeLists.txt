cmake_minimum_required(VERSION 3.25)
project(mirror LANGUAGES CXX)
find_package(codims REQUIRED)
codims_add_plugin(mirror mirror.cpp)
