set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME codims)
set(CPACK_PACKAGE_CONTACT "The CoDIMS authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "particle tracing and volume rendering as queries")
set(CPACK_PACKAGE_DESCRIPTION
    "CoDIMS traces particles through CFD meshes and renders volumes, as SQL-like
queries over your own files, on one machine or on a grid of unreliable ones.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, ffmpeg, g++, openssh-client, python3")
include(CPack)
