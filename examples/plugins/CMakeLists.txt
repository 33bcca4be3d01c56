cmake_minimum_required(VERSION 3.25)
project(codims_examples LANGUAGES CXX)

if(NOT TARGET codims::core)
  find_package(codims REQUIRED)
endif()

foreach(name speed rms ring obj nearest close_to square inertial)
  codims_add_plugin(${name} ${name}.cpp)
endforeach()
