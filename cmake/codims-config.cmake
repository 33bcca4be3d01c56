include(${CMAKE_CURRENT_LIST_DIR}/codims-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/codims-plugin.cmake)
