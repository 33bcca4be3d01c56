codims_module(web USES codims_standard nlohmann_json::nlohmann_json
              PRIVATE codims_page sodium ${CMAKE_DL_LIBS})
add_dependencies(codims_web codims_http)
