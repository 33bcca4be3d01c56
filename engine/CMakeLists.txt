find_package(nlohmann_json REQUIRED)
codims_module(engine USES codims_metadata codims_optimizer codims_operators
              PRIVATE nlohmann_json::nlohmann_json sodium deflate ${CMAKE_DL_LIBS})
