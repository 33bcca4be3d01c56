find_package(nlohmann_json REQUIRED)
codims_module(engine USES codims_metadata codims_optimizer codims_operators
              codims_scheduler codims_wrappers
              PRIVATE nlohmann_json::nlohmann_json seccomp sodium crypto deflate
                      ${CMAKE_DL_LIBS})
codims_late_library(zmq codims_engine engine/transport/zmq_calls.hpp ZmqCalls)
set_source_files_properties(node/node.cpp jobs/protocol.cpp PROPERTIES
                            COMPILE_DEFINITIONS CODIMS_VERSION="${PROJECT_VERSION}")
