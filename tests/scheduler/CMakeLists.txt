# Apart from the tests, which are built unoptimized.
add_library(codims_simulation STATIC simulation/scenarios.cpp simulation/simulation.cpp
                                     simulation/speed_profile.cpp simulation/timeline_picture.cpp)
target_link_libraries(codims_simulation PUBLIC codims_scheduler)

codims_unit_tests(scheduler codims_simulation)

add_executable(scheduler_benchmark benchmark/main.cpp)
target_link_libraries(scheduler_benchmark PRIVATE codims_simulation)
