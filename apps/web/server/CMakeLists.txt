codims_module(web USES codims_standard nlohmann_json::nlohmann_json
              PRIVATE codims_page sodium)
